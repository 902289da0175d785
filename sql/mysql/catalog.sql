-- What the clients ask about a database, in this engine's own terms.

-- name: columns(tables)
-- An aggregate would cut DATABASE() off at 34 characters.
SELECT table_schema AS schema_name, table_name AS table_name, column_name AS column_name,
  FIND_IN_SET('select', privileges) > 0 AS readable
FROM information_schema.columns
WHERE table_schema = DATABASE()
  AND table_name IN (
    {{tables}}
  )

-- name: routines()
-- Each routine, written back as its migration ends. That is NULL for all but the definer and
-- accounts with SHOW_ROUTINE.
SELECT
  routine_name AS name,
  CONCAT('SQL SECURITY ', security_type, ' ', routine_definition, '$$ DELIMITER ;') AS definition
FROM information_schema.routines
WHERE routine_schema = DATABASE() AND routine_type = 'PROCEDURE' AND LEFT(routine_name, 11) = 'asset_link_'

-- name: settings()
-- Only the serialized Dag knows its catchup, and whether a run takes several events. Either key may be left out.
/* if has_serialized_dags */
WITH versions AS (
  SELECT data, data_compressed, created_at
  FROM serialized_dag
  -- Unlike every other dag_id, this one ignores case.
  WHERE dag_id = :dag_id AND CAST(dag_id AS BINARY) = CAST(:dag_id AS BINARY)
)
SELECT data ->> '$.dag.catchup' AS written_catchup,
  data ->> '$.dag.timetable.__var.batch_asset_events' AS written_batching,
  HEX(data_compressed) AS compressed
FROM versions
-- Sorting rows with large JSON would overrun sort_buffer_size.
WHERE created_at = (SELECT MAX(created_at) FROM versions)
LIMIT 1
/* end has_serialized_dags */
