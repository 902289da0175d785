-- Whether the Dag's queue names the event. Before 3.4 it names none, and the outer 0 stands in.
(
  SELECT EXISTS (
    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} AND asset_event_id = {{event_id}}
  )
  FROM (SELECT 0 AS asset_event_id) AS before_3_4
)
