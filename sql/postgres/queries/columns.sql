SELECT current_schema() AS schema_name, relname AS table_name, attname AS column_name
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN pg_attribute ON attrelid = pg_class.oid
WHERE nspname = current_schema()
  AND relname IN (
    {{> fragments/telling_tables}}
  )
