SELECT 'main' AS schema_name, tables.name AS table_name, columns.name AS column_name
FROM sqlite_master AS tables
JOIN pragma_table_info(tables.name) AS columns
WHERE tables.name IN (
    {{> fragments/telling_tables}}
  )
