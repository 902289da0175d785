-- name: routine()
-- As asset_link_queue_sample, but from no more than the newest :most_rows of each Dag.
-- Writes nothing and locks nothing. Airflow 3.4.
{{guards.require_count(argument="most_rows")}}
{{rules/queue.require_schema()}}

SELECT
  CASE WHEN {{rules/queue_capped.is_long(most_rows=":most_rows")}}
    THEN ({{rules/queue_capped.glance(most_rows=":most_rows")}})
    ELSE ({{rules/queue.sample()}})
  END AS sample;
