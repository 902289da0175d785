-- name: routine()
-- Says which assets have news for which Dags, in place of a row for each queued event.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_sample()
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{rules/queue.require_schema()}}

  {{rules/queue.sample()}};
END
