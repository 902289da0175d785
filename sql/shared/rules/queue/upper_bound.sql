-- An asset-gated run's run_after is its schedule's, and says nothing about events.
COALESCE(
  (SELECT run_after FROM dag_run WHERE id = {{dag_run_id}} AND run_type = 'asset_triggered'),
  {{> fragments/end_of_time}}
)
