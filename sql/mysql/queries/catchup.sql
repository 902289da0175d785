-- Only the serialized Dag knows. Some releases leave the key out when it is false.
WITH versions AS (
  SELECT data, data_compressed, created_at
  FROM serialized_dag
  -- Unlike every other dag_id, this one ignores case.
  WHERE dag_id = :dag_id AND CAST(dag_id AS BINARY) = CAST(:dag_id AS BINARY)
)
SELECT data ->> '$.dag.catchup' AS catchup, HEX(data_compressed) AS compressed
FROM versions
-- Sorting rows with large JSON would overrun sort_buffer_size.
WHERE created_at = (SELECT MAX(created_at) FROM versions)
LIMIT 1
