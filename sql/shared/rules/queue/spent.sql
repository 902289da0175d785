-- Whether the Dag is done with a row of asset_dag_run_queue. It asks the links, not the last
-- statement, so a row that committed after the insert stays queued.
target_dag_id = {{dag_id}}
AND {{> fragments/consumed event_id="asset_event_id"}}
