-- name: asset_link_waiting()
-- Counts up to most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
PROCEDURE (dag_id dag, unconsumed boolean, most_events count) RETURNS (events integer, oldest text)
DECLARE
  v_last_run_at, v_from time;
BEGIN
  {{model/releases.require_queue_of_assets(rule="window")}}
  -- Airflow's window starts at the Dag's last run, and the unconsumed rule at its mark.
  SELECT {{model/mark.start(dag_id="p_dag_id", run_after=times.end_of_time(), catchup="FALSE")}}
  INTO v_last_run_at;
  SELECT COALESCE((
    SELECT {{times.just_before(time="event_at")}} FROM asset_link_mark WHERE dag_id = p_dag_id AND p_unconsumed AND dag_run_id > 0
  ), v_last_run_at)
  INTO v_from;

  RETURN WITH source AS (
    SELECT asset_id, MAX(is_whole) AS is_whole
    FROM (
      SELECT asset_id, 1 AS is_whole FROM ({{model/subscriptions.assets(dag_id="p_dag_id")}}) AS whole
      UNION ALL
      SELECT resolved.asset_id, 0
      FROM dag_schedule_asset_alias_reference AS by_alias
      JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
      WHERE by_alias.dag_id = p_dag_id
    ) AS ways
    WHERE {{expects_a_run(dag_id="p_dag_id")}}
    GROUP BY asset_id
  ),
  waiting AS (
    -- A replayed event has waited only since it was asked for.
    SELECT COALESCE({{model/mark.exception(dag_id="p_dag_id", event_id="late.id", event_at="late.timestamp", column="again_at")}}, timestamp) AS instant
    FROM (
      {{model/owed.exceptions(dag_id="p_dag_id", condition="p_unconsumed AND e.timestamp <= v_from")}}
        AND {{expects_a_run(dag_id="p_dag_id")}} AND {{model/mark.is_undelivered_or_replayed(dag_id="p_dag_id")}}
      LIMIT p_most_events
    ) AS late
    UNION ALL
    SELECT instant
    FROM (
      {{scans.recent_events(columns="e.timestamp AS instant", since="v_from")}}
        AND (source.is_whole = 1 OR {{model/subscriptions.came_by_alias(dag_id="p_dag_id", event_id="e.id")}})
        AND {{model/releases.of_event(column="partition_key")}} IS NULL
        AND (e.timestamp > v_last_run_at OR {{model/mark.is_undelivered_or_replayed(dag_id="p_dag_id")}})
        AND {{model/mark.may_wait(dag_id="p_dag_id")}}
      LIMIT p_most_events
    ) AS recent
    LIMIT p_most_events
  )
  SELECT COUNT(*) AS events, {{times.iso_text(time="MIN(instant)")}} AS oldest FROM waiting;
END

-- name: expects_a_run(dag_id)
-- A Dag that is switched off, with nothing queued, expects none.
NOT {{model/releases.is_partitioned(dag_id)}} AND (
  EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}})
  OR EXISTS (SELECT 1 FROM dag WHERE dag_id = {{dag_id}} AND NOT is_paused AND NOT is_stale)
)
