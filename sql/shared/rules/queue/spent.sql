-- Whether the Dag is done with a row of asset_dag_run_queue. It asks the links, not the last
-- statement, so a row that committed after the insert stays queued.
target_dag_id = {{dag_id}}
AND (
  -- Most rows went to this run, which is the cheaper question.
  (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = {{dag_run_id}} AND event_id = asset_event_id) IS NOT NULL
  OR {{> fragments/consumed event_id="asset_event_id"}}
)
