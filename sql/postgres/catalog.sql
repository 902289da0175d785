-- What the clients ask about a database, in this engine's own terms.

-- name: columns(tables)
SELECT current_schema() AS schema_name, relname AS table_name, attname AS column_name,
  has_table_privilege(pg_class.oid, 'SELECT') AS readable
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN pg_attribute ON attrelid = pg_class.oid
WHERE nspname = current_schema()
  AND relname IN (
    {{tables}}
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

-- name: settings()
-- Only the serialized Dag knows its catchup, and whether a run takes several events. Either key may be left out.
/* if has_serialized_dags */
SELECT data -> 'dag' ->> 'catchup' AS written_catchup,
  data -> 'dag' -> 'timetable' -> '__var' ->> 'batch_asset_events' AS written_batching,
  encode(data_compressed, 'hex') AS compressed
FROM serialized_dag
WHERE dag_id = :dag_id
ORDER BY created_at DESC
LIMIT 1
/* end has_serialized_dags */
