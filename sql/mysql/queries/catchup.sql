-- Only the serialized Dag knows. Some releases leave the key out when it is false.
SELECT data ->> '$.dag.catchup' AS catchup, HEX(data_compressed) AS compressed
FROM serialized_dag
-- Sorting rows with large JSON overruns sort_buffer_size.
WHERE dag_id = :dag_id AND created_at = (SELECT MAX(created_at) FROM serialized_dag WHERE dag_id = :dag_id)
LIMIT 1
