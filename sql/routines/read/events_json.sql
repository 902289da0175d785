-- A run's events as Airflow's Execution API shows them to a task, a page at a time. Each engine renders them in its own way.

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
  {{steps.name_limit(variable="v_and_one_more", value="p_max_events + 1")}}
  {{events_json.return_page(page=page(max_events="p_max_events", events=events_json.events(
    dag_run_id="p_dag_run_id", after_event_id="p_after_event_id", partition_keys="p_partition_keys",
    limit=steps.limit(variable="v_and_one_more", value="p_max_events + 1"), timestamp=timestamp(), partition_key=partition_key())))}}
END

-- name: page(events, max_events)
-- Marks which of `events` fit. The event that takes a page to a million bytes is its last, so a page is never empty
-- while events remain. `events` has one row more than can fit, which tells whether any do.
SELECT rendered.*,
  ROW_NUMBER() OVER so_far <= {{max_events}}
    AND COALESCE(SUM({{events_json.bytes()}}) OVER so_far, 0) - COALESCE({{events_json.bytes()}}, 0) < 1000000 AS fits
FROM (
  {{events}}
) AS rendered
WINDOW so_far AS (ORDER BY id ROWS UNBOUNDED PRECEDING)

-- name: timestamp()
-- As Airflow writes it: a whole second has no fraction.
REPLACE({{times.iso_text(time="e.timestamp")}}, '.000000Z', 'Z')

-- name: partition_key()
-- Before 3.2 events have none, and the outer NULL, of type text, stands in.
(
  SELECT (SELECT partition_key FROM asset_event WHERE id = e.id)
  FROM (SELECT NULLIF('', '') AS partition_key) AS before_3_2
)
