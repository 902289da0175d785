-- name: asset_link_fill_callback_request()
-- Puts a run's events into a waiting callback's request, in place of a placeholder.
-- The same as asset_link_fill_callback, for Airflow 3.0 and 3.1.
PROCEDURE (callback_id id, dag_run_id id, placeholder text, partition_keys boolean) RETURNS (outcome text, event_count integer)
DECLARE
  v_outcome text;
  v_event_count integer;
BEGIN
  {{guards.require_schema(table="callback_request", column="callback_data", present="TRUE", message="fill_callback_request needs Airflow 3.0 or 3.1; later use fill_callback")}}
  CALL fill_request(callback_request, callback_data, p_callback_id, p_dag_run_id, p_placeholder, p_partition_keys, v_outcome, v_event_count);
  RETURN SELECT v_outcome AS outcome, v_event_count AS event_count;
END
