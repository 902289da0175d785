-- name: routine()
-- As asset_link_queue_sample, but from no more than the newest p_most_rows of each Dag.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE OR REPLACE PROCEDURE asset_link_queue_glance(p_most_rows bigint, INOUT sample text DEFAULT NULL)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
BEGIN
  {{guards.require_count(argument="most_rows")}}
  {{rules/queue.require_schema()}}

  IF {{rules/queue_capped.is_long(most_rows="p_most_rows")}} THEN
    {{rules/queue_capped.glance(most_rows="p_most_rows")}}
    INTO sample;
  ELSE
    {{rules/queue.sample()}}
    INTO sample;
  END IF;
END
$$;
