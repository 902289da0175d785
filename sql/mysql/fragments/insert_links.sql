-- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
SELECT p_dag_run_id, selected.id
FROM (
  {{> rules/{{rule}}/events}}
) AS selected;
SET v_count = ROW_COUNT();
