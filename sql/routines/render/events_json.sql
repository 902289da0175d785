-- name: asset_link_events_json()
-- Returns a page of a run's events as a JSON array, in the shape that Airflow gives a task. Pages go by event id.
-- `events` is NULL if the page has one that Airflow would not pass on as it is stored. Writes nothing and locks nothing.
PROCEDURE (dag_run_id id, after_event_id id, max_events id, partition_keys boolean)
RETURNS (events text, event_count integer, last_event_id integer, more boolean)
DECLARE
  v_and_one_more integer;
BEGIN
  {{steps.refuse(if="p_max_events NOT BETWEEN 1 AND 10000", code="002", message="max_events must be from 1 to 10000")}}
  {{guards.require_row(table="dag_run", id="p_dag_run_id", what="Dag run", locking="")}}
  -- One row more than can fit tells whether any remain.
  {{steps.name_limit(variable="v_and_one_more", value="p_max_events + 1")}}
  RETURN {{events_json.select_array(order="written")}} AS events,
    COUNT(CASE WHEN fits THEN 1 END) AS event_count,
    MAX(CASE WHEN fits THEN place END) AS last_event_id,
    COUNT(CASE WHEN NOT fits THEN 1 END) > 0 AS more
  FROM (
    {{model/event_json.page(max_events="p_max_events", events=next_events(
      dag_run_id="p_dag_run_id", after_event_id="p_after_event_id", partition_keys="p_partition_keys",
      limit=steps.limit(variable="v_and_one_more", value="p_max_events + 1")))}}
  ) AS page;
END

-- name: next_events(dag_run_id, after_event_id, partition_keys, limit)
SELECT e.id AS place, {{events_json.order_of_links()}} AS written,
  CASE WHEN {{model/event_json.can_be_rendered()}} THEN {{model/event_json.for_a_task(partition_keys)}} END AS body
{{events_json.of_run(dag_run_id, after_event_id)}}
LIMIT {{limit}}
