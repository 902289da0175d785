-- name: routine()
-- As asset_link_queue_sample, but from no more than the newest p_most_rows of each Dag.
-- Writes nothing and locks nothing. Airflow 3.4.
CREATE PROCEDURE IF NOT EXISTS asset_link_queue_glance(p_most_rows BIGINT)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_is_long BOOLEAN;

  {{guards.require_count(argument="most_rows")}}
  {{rules/queue.require_schema()}}

  -- In the IF itself, this would be a locking read.
  SELECT {{rules/queue_capped.is_long(most_rows="p_most_rows")}} INTO v_is_long;
  IF v_is_long THEN
    {{rules/queue_capped.glance(most_rows="p_most_rows")}};
  ELSE
    {{rules/queue.sample()}};
  END IF;
END
