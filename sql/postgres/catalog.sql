-- What the wrapper asks about a database, in this engine's own terms.

-- name: columns()
SELECT current_schema() AS schema_name, relname AS table_name, attname AS column_name
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN pg_attribute ON attrelid = pg_class.oid
WHERE nspname = current_schema()
  AND relname IN (
    {{inspect/lookups.telling_tables()}}
  )

-- name: routines()
-- Each routine, written back as its migration ends. One that was restored into a renamed schema
-- keeps its text, but looks for its tables in the old one.
SELECT
  proname AS name,
  CASE WHEN 'search_path=' || current_setting('search_path') = ANY (proconfig)
    THEN 'AS $$' || prosrc || '$$;'
    ELSE 'of another schema'
  END AS definition,
  has_function_privilege(pg_proc.oid, 'EXECUTE') AS callable
FROM pg_proc
JOIN pg_namespace ON pg_namespace.oid = pronamespace
WHERE nspname = current_schema() AND starts_with(proname, 'asset_link_')

-- name: catchup()
-- Only the serialized Dag knows. Some releases leave the key out when it is false.
SELECT data -> 'dag' ->> 'catchup' AS catchup, encode(data_compressed, 'hex') AS compressed
FROM serialized_dag
WHERE dag_id = :dag_id
ORDER BY created_at DESC
LIMIT 1
