-- Only the serialized Dag knows. Some releases leave the key out when it is false.
SELECT json_type(data, '$.dag.catchup') AS catchup, hex(data_compressed) AS compressed
FROM serialized_dag
WHERE dag_id = :dag_id
ORDER BY created_at DESC
LIMIT 1
