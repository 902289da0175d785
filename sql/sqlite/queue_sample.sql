-- name: routine()
-- Says which assets have news for which Dags, in place of a row for each queued event.
-- Writes nothing and locks nothing. Airflow 3.4.
{{rules/queue.require_schema()}}

{{rules/queue.sample()}};
