-- Airflow's team filter, from 3.3 on. It decides for which Dags an event is queued, and records nothing.

-- name: exist()
SELECT 1 FROM dag_bundle_team LIMIT 1

-- name: allowed(dag_id, event_id)
-- Whether today's teams let the event reach the Dag. NULL if no Dag that is left emitted it: Airflow
-- does not keep the teams of an API user, nor whom that user let in.
(
  SELECT CASE
    WHEN ours.team_name = theirs.team_name THEN TRUE
    WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
    WHEN {{spelling.json_text(json="outlet.allow_consumer_teams")}} <> 'null'
      AND NOT {{spelling.json_lists(json="outlet.allow_consumer_teams", text="ours.team_name")}} THEN FALSE
    WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
    ELSE {{spelling.json_lists(json="welcome.allow_producer_teams", text="theirs.team_name")}} IS TRUE
  END
  FROM asset_event AS sent
  JOIN dag AS sender ON sender.dag_id = sent.source_dag_id
  CROSS JOIN dag AS receiver
  LEFT JOIN dag_bundle_team AS theirs ON theirs.dag_bundle_name = sender.bundle_name
  LEFT JOIN dag_bundle_team AS ours ON ours.dag_bundle_name = receiver.bundle_name
  LEFT JOIN task_outlet_asset_reference AS outlet
    ON outlet.asset_id = sent.asset_id AND outlet.dag_id = sent.source_dag_id AND outlet.task_id = sent.source_task_id
  LEFT JOIN dag_schedule_asset_reference AS welcome
    ON welcome.asset_id = sent.asset_id AND welcome.dag_id = receiver.dag_id
  WHERE sent.id = {{event_id}} AND receiver.dag_id = {{dag_id}}
)

-- name: allowed_if_any(dag_id, event_id)
(NOT EXISTS ({{exist()}}) OR {{allowed(dag_id, event_id)}})

-- name: let_default_rule_link(dag_id, event_id, is_allowed)
-- Airflow's window takes direct and alias events whatever their team. References are what
-- the default rule adds, so those must be known to have passed the filter.
(
  {{is_allowed}}
  OR (SELECT asset_id FROM asset_event WHERE id = {{event_id}}) IN ({{model/subscriptions.direct_assets(dag_id)}})
  OR {{model/subscriptions.came_by_alias(dag_id, event_id)}}
)
