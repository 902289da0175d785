-- The events that wait for a Dag's next run. The count stops at `most_events`, so a backlog cannot make it dear.

-- name: asset_link_waiting()
-- Counts up to most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
PROCEDURE (dag_id text, unconsumed boolean, most_events count) RETURNS (events integer, oldest text)
DECLARE
  {{guards.variables()}}
  v_last_run_at, v_from time;
BEGIN
  {{rules/window.require_schema(rule="window")}}
  {{guards.find_named_dag()}}
  {{find_bounds(dag_id=guards.named_dag())}}
  RETURN WITH {{before_3_4(dag_id=guards.named_dag(), most_events="p_most_events")}}
  {{totals()}};
END

-- name: asset_link_queue_waiting()
-- Counts up to most_events of the queued events that a Dag has not had, and says when the oldest was queued.
-- Writes nothing and locks nothing. Airflow 3.4.
PROCEDURE (dag_id text, most_events count) RETURNS (events integer, oldest text)
DECLARE
  {{guards.variables()}}
BEGIN
  {{rules/queue.require_schema()}}
  {{guards.find_named_dag()}}
  RETURN WITH {{in_queue(dag_id=guards.named_dag(), most_events="p_most_events")}}
  {{totals()}};
END

-- name: find_bounds(dag_id)
-- Airflow's window starts at the Dag's last run, and the unconsumed rule at its mark.
SELECT {{times.in_utc()}} {{rules/resume.start(dag_id, run_after=times.end_of_time(), catchup="FALSE")}}
INTO v_last_run_at;
SELECT {{times.in_utc()}} COALESCE((
  SELECT {{times.just_before(time="event_at")}} FROM asset_link_mark WHERE dag_id = {{dag_id}} AND p_unconsumed AND dag_run_id > 0
), v_last_run_at)
INTO v_from;

-- name: sources(dag_id)
-- The assets that the Dag's events are on, and whether it takes all of an asset's or only its aliases'.
SELECT asset_id, MAX(is_whole) AS is_whole
FROM (
  SELECT asset_id, 1 AS is_whole FROM ({{rules/common.assets(dag_id)}}) AS whole
  UNION ALL
  SELECT resolved.asset_id, 0
  FROM dag_schedule_asset_alias_reference AS by_alias
  JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
  WHERE by_alias.dag_id = {{dag_id}}
) AS ways
WHERE {{expects_a_run(dag_id)}}
GROUP BY asset_id

-- name: expects_a_run(dag_id)
-- A Dag that is switched off, with nothing queued, expects none.
NOT {{rules/releases.is_partitioned(dag_id)}} AND (
  EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}})
  OR EXISTS (SELECT 1 FROM dag WHERE dag_id = {{dag_id}} AND NOT is_paused AND NOT is_stale)
)

-- name: is_for(dag_id)
-- Whether the event `e` of the asset `source` is one that queues the Dag.
(source.is_whole = 1 OR {{rules/routes.came_by_alias(dag_id, event_id="e.id")}})
AND {{rules/releases.of_event(column="partition_key")}} IS NULL

-- name: before_3_4(dag_id, most_events)
-- Common table expressions that end in `waiting`.
source AS (
  {{sources(dag_id)}}
),
waiting AS (
  -- A replayed event has waited only since it was asked for.
  SELECT COALESCE({{rules/marks.of_exception(dag_id, event_id="late.id", event_at="late.timestamp", column="again_at")}}, timestamp) AS instant
  FROM (
    {{rules/marks.owed_events(dag_id, condition="p_unconsumed AND e.timestamp <= v_from AND {{expects_a_run(dag_id)}}")}}
      AND {{rules/replay.is_wanted(dag_id)}}
    LIMIT {{most_events}}
  ) AS late
  UNION ALL
  SELECT instant
  FROM (
    {{scans.recent_events(columns="e.timestamp AS instant", since="v_from")}}
      AND {{is_for(dag_id)}}
      AND (e.timestamp > v_last_run_at OR {{rules/replay.is_wanted(dag_id)}})
      AND {{rules/marks.may_wait(dag_id)}}
    LIMIT {{most_events}}
  ) AS recent
  LIMIT {{most_events}}
)

-- name: in_queue(dag_id, most_events)
-- The same for Airflow 3.4.
waiting AS (
  SELECT created_at AS instant
  {{scans.queue_in_order(dag_id, condition=rules/queue_capped.is_waiting(dag_id))}}
  LIMIT {{most_events}}
)

-- name: totals()
SELECT {{times.in_utc()}} COUNT(*) AS events, {{times.iso_text(time="MIN(instant)")}} AS oldest FROM waiting
