-- Writes the rule's events and sets the results. Airflow tends to read links back in the order written.
BEGIN
  INSERT INTO dagrun_asset_event (dag_run_id, event_id)
  SELECT p_dag_run_id, selected.id
  FROM (
    {{> rules/{{rule}}/events}}
  ) AS selected
  ORDER BY selected.timestamp, selected.id;
  GET DIAGNOSTICS linked = ROW_COUNT;
  consumed := linked;
EXCEPTION WHEN unique_violation THEN
  -- Above READ COMMITTED, our snapshot can miss the links of the caller that held the run before us.
  RAISE serialization_failure USING MESSAGE = 'another transaction has linked this run; retry';
END;
