-- Only the serialized Dag knows. Some releases leave the key out when it is false.
SELECT data -> 'dag' ->> 'catchup' AS catchup, encode(data_compressed, 'hex') AS compressed
FROM serialized_dag
WHERE dag_id = :dag_id
ORDER BY created_at DESC
LIMIT 1
