-- A callback request is JSON text inside a JSON column. The scheduler writes one with a placeholder for its run's events.

-- name: fill_request()
-- Puts the events in its place. `outcome` is filled, or else too_large or not_renderable, and the row is then as it was.
INLINE PROCEDURE (
  requests query, request query, callback_id query, dag_run_id id, placeholder text, partition_keys boolean, outcome text, event_count integer
)
DECLARE
  v_is_renderable, v_may_fit, v_is_filled boolean;
BEGIN
  {{guards.require_any_transaction()}}
  {{steps.refuse(if="p_placeholder = ''", code="002", message="placeholder must not be empty")}}
  {{guards.require_row(table="dag_run", id="p_dag_run_id", what="Dag run", locking="")}}
  {{steps.refuse(
    if=has_no_placeholder(requests="p_requests", request="p_request", callback_id="p_callback_id", placeholder="p_placeholder"),
    code="001", message="no such callback with that placeholder")}}

  -- A rough size keeps the server from rendering gigabytes in vain.
  SELECT COUNT(*), COUNT(CASE WHEN {{model/event_json.can_be_rendered()}} THEN 1 END) = COUNT(*),
    COALESCE(SUM({{events_json.stored_bytes(json="e.extra")}} + {{events_json.stored_bytes(json="asset.extra")}} + 200), 0)
      < 2 * {{events_json.most_bytes()}},
    FALSE
  FROM ({{model/runs.event_ids(dag_run_id="p_dag_run_id")}}) AS wanted
  {{events_json.join_event_and_asset(event_id="wanted.id")}}
  INTO p_event_count, v_is_renderable, v_may_fit, v_is_filled;

  IF v_is_renderable AND v_may_fit THEN
    {{events_json.replace_placeholder(
      table="p_requests", column="p_request", id="p_callback_id", placeholder="p_placeholder", is_done="v_is_filled",
      text=events(dag_run_id="p_dag_run_id", placeholder="p_placeholder", partition_keys="p_partition_keys"))}}
  END IF;
  SELECT CASE WHEN v_is_filled THEN 'filled' WHEN v_is_renderable OR NOT v_may_fit THEN 'too_large' ELSE 'not_renderable' END INTO p_outcome;
END

-- name: has_no_placeholder(requests, request, callback_id, placeholder)
NOT EXISTS (
  SELECT 1 FROM {{requests}}
  WHERE id = {{callback_id}} AND REPLACE({{spelling.json_text(json=request)}}, {{placeholder}}, '') <> {{spelling.json_text(json=request)}}
)

-- name: events(dag_run_id, placeholder, partition_keys)
-- They are escaped, as the rest of the request is. One that is too large by itself leaves the placeholder in.
COALESCE((
  SELECT {{events_json.joined(item=escaped_event(placeholder, partition_keys))}}
  FROM ({{events_json.links_as_written(dag_run_id)}}) AS wanted
  {{events_json.join_event_and_asset(event_id="wanted.id")}}
), '')

-- name: escaped_event(placeholder, partition_keys)
COALESCE({{events_json.escaped(text=model/event_json.for_a_task(partition_keys))}}, {{placeholder}})
