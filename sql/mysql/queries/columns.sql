SELECT DATABASE() AS schema_name, table_name AS table_name, column_name AS column_name
FROM information_schema.columns
WHERE table_schema = DATABASE()
  AND table_name IN (
    {{> fragments/telling_tables}}
  )
