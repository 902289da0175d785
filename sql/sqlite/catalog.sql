-- What the clients ask about a database, in this engine's own terms.

-- name: columns(tables)
SELECT 'main' AS schema_name, tables.name AS table_name, columns.name AS column_name, TRUE AS readable
FROM sqlite_master AS tables
JOIN pragma_table_info(tables.name) AS columns
WHERE tables.name IN (
    {{tables}}
  )

-- name: routines()
-- Each routine, written back as its migration ends.
SELECT routine AS name, 'VALUES ' || group_concat(step_row, ', ') || ';' AS definition
FROM (
  SELECT routine, '(' || quote(routine) || ', ' || step || ', ' || quote(sql) || ')' AS step_row
  FROM asset_link_statement
  ORDER BY routine, step
)
GROUP BY routine

-- name: settings()
-- Only the serialized Dag knows its catchup, and whether a run takes several events. Either key may be left out.
/* if has_serialized_dags */
SELECT json_type(data, '$.dag.catchup') AS written_catchup,
  json_type(data, '$.dag.timetable.__var.batch_asset_events') AS written_batching,
  hex(data_compressed) AS compressed
FROM serialized_dag
WHERE dag_id = :dag_id
ORDER BY created_at DESC
LIMIT 1
/* end has_serialized_dags */
