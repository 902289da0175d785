-- name: routine()
-- Says which assets have news for which Dags, in place of a row for each queued event.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_sample(INOUT sample text DEFAULT NULL)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
BEGIN
  {{rules/queue.require_schema()}}

  {{rules/queue.sample()}}
  INTO sample;
END
$$;
