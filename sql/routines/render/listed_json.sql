-- name: asset_link_listed_json()
-- Returns the first events of the JSON array event_ids, in that order, as the Execution API or the REST API lists them.
-- It has dealt with `ids_done` of them, some of which may be gone. `events` is NULL as for asset_link_events_json.
PROCEDURE (event_ids text, rest_api boolean, partition_keys boolean, triggering boolean)
RETURNS (events text, event_count integer, ids_done integer)
DECLARE
  v_is_from_3_4 boolean;
  v_triggering text;
BEGIN
  {{model/releases.find_queue_of_events(into="v_is_from_3_4")}}

  -- A run's newest event counts as its trigger. Finding it reads the whole run, which is needless if its last link is later than all of these.
  IF p_triggering THEN
    SELECT {{spelling.json_list(item=pair(dag_run_id="runs.dag_run_id", event_id=newest_event(dag_run_id="runs.dag_run_id")))}}
    FROM (
      SELECT link.dag_run_id, MAX(e.timestamp) AS newest_at, MAX(e.id) AS highest_id
      FROM {{scans.events_of(ids=spelling.numbers(array="p_event_ids"))}}
      {{scans.join_links(event_id="e.id")}}
      GROUP BY link.dag_run_id
    ) AS runs
    WHERE (
      SELECT (runs.newest_at, runs.highest_id) >= (last_linked.timestamp, last_linked.id)
      FROM asset_event AS last_linked WHERE last_linked.id = {{scans.last_link(dag_run_id="runs.dag_run_id")}}
    )
    INTO v_triggering;
  END IF;

  RETURN {{events_json.select_array(order="place")}} AS events,
    COUNT(CASE WHEN fits THEN 1 END) AS event_count,
    COALESCE(MIN(CASE WHEN NOT fits THEN place END) - 1, {{spelling.length(array=spelling.json(value="p_event_ids"))}}) AS ids_done
  FROM (
    {{model/event_json.page(max_events=spelling.highest_id(), events=listed(
      event_ids="p_event_ids", rest_api="p_rest_api", partition_keys="p_partition_keys", is_from_3_4="v_is_from_3_4",
      runs=runs(partition_keys="p_partition_keys", is_from_3_4="v_is_from_3_4", more_fields=triggering(is_wanted="p_triggering", pairs="v_triggering"))))}}
  ) AS page;
END

-- name: listed(event_ids, rest_api, partition_keys, is_from_3_4, runs)
SELECT wanted.place,
  CASE WHEN {{model/event_json.can_be_rendered()}} THEN {{model/event_json.for_a_list(rest_api, partition_keys, task_instance_ids=is_from_3_4, runs)}} END AS body
FROM ({{spelling.numbers_in_order(array=event_ids)}}) AS wanted
{{events_json.join_event_and_asset(event_id="wanted.id")}}
LIMIT {{spelling.highest_id()}} -- Or each is rendered again wherever it is named.

-- name: runs(partition_keys, is_from_3_4, more_fields)
-- Of the event `e`. Before 3.4 neither Airflow nor its workers accept a run with no start, so the time it was queued stands in.
(
  SELECT COALESCE((
    SELECT {{events_json.joined(item=model/event_json.run(
      partition_keys, more_fields,
      start_date="COALESCE(run.start_date, CASE WHEN NOT {{is_from_3_4}} THEN COALESCE(run.queued_at, run.run_after) END)"))}}
    FROM (SELECT 1 AS one) AS one
    {{scans.join_links(event_id="e.id")}}
    {{scans.join_in_this_order()}} dag_run AS run ON run.id = link.dag_run_id
  ), '')
  FROM (SELECT NULLIF('', '') AS partition_key) AS before_3_2
)

-- name: triggering(is_wanted, pairs)
CASE
  WHEN NOT {{is_wanted}} THEN ''
  WHEN {{scans.is_in(value=pair(dag_run_id="run.id", event_id="e.id"), set=spelling.numbers(array=pairs))}} THEN ',"triggering":true'
  ELSE ',"triggering":false'
END

-- name: newest_event(dag_run_id)
(
  SELECT e.id
  FROM (SELECT 1 AS one) AS one
  {{scans.join_links_of_run(dag_run_id)}}
  {{scans.join_event(event_id="link.event_id")}}
  ORDER BY e.timestamp DESC, e.id DESC
  LIMIT 1
)

-- name: pair(dag_run_id, event_id)
-- As one number. Both ids have 32 bits.
({{dag_run_id}} * 4294967296 + {{event_id}})
