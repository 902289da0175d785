-- name: asset_link_fill_callback()
-- Puts a run's events into a waiting callback's request, in place of a placeholder.
-- From Airflow 3.2. callback_id is the 32 hexadecimal digits of callback.id.
PROCEDURE (callback_id text, dag_run_id id, placeholder text, partition_keys boolean) RETURNS (outcome text, event_count integer)
DECLARE
  v_outcome text;
  v_event_count integer;
BEGIN
  {{guards.require_schema(table="callback", column="data", present="TRUE", message="fill_callback needs Airflow 3.2 or later; before it use fill_callback_request")}}
  CALL fill_request(callback, data, {{events_json.uuid(text="p_callback_id")}}, p_dag_run_id, p_placeholder, p_partition_keys, v_outcome, v_event_count);
  RETURN SELECT v_outcome AS outcome, v_event_count AS event_count;
END
