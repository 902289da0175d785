-- Links a run to the events of its Dag's assets and aliases that are later than the previous run
-- and no later than this one. With no previous run and :include_backlog false, the window opens
-- at the Dag's earliest asset reference. Airflow 3.0 to 3.3. The caller clears the queue.
{{let rule="window" dag_run_id=":dag_run_id" include_backlog=":include_backlog"}}
{{let dag_id="{{> fragments/run_dag_id}}" run_after="{{> fragments/run_run_after}}"}}
{{> guards/require_id argument="dag_run_id"}}
{{> guards/require_boolean argument="include_backlog"}}
{{> rules/window/schema}}

{{> guards/require_run}}
{{> guards/stop_if_linked}}

{{> fragments/insert_links}}
