-- Stranded events, Airflow 3.0 to 3.3. A queue row keeps the time of its first event, and the window ends there.

-- name: asset_link_stranded()
-- Says how many events each run with an id from first_run_id to last_run_id has left with no run and no
-- queue row. Call it once the queue is cleared. Writes nothing and locks nothing. Airflow 3.0 to 3.3.
PROCEDURE (first_run_id id, last_run_id id) RETURNS (stranded text)
BEGIN
  {{model/releases.require_queue_of_assets(rule="window")}}
  -- The id of each run that has stranded some, and how many. Only a Dag's latest run can have.
  RETURN WITH source AS (
    SELECT run_id, dag_id, since, asset_id, MAX(is_whole) AS is_whole
    FROM (
      SELECT run.id AS run_id, run.dag_id, run.run_after AS since, direct.asset_id, 1 AS is_whole
      FROM dag_run AS run
      {{scans.join_in_this_order()}} dag_schedule_asset_reference AS direct ON direct.dag_id = run.dag_id
      WHERE run.id BETWEEN p_first_run_id AND p_last_run_id AND run.run_type = 'asset_triggered'
      UNION ALL
      SELECT run.id, run.dag_id, run.run_after, resolved.asset_id, 0
      FROM dag_run AS run
      {{scans.join_in_this_order()}} dag_schedule_asset_alias_reference AS by_alias ON by_alias.dag_id = run.dag_id
      {{scans.join_in_this_order()}} asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
      WHERE run.id BETWEEN p_first_run_id AND p_last_run_id AND run.run_type = 'asset_triggered'
    ) AS ways
    -- A new queue row will bring another run.
    WHERE (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = ways.asset_id AND target_dag_id = ways.dag_id) IS NULL
    GROUP BY run_id, dag_id, since, asset_id
  ),
  left_behind AS (
    {{scans.recent_events(columns="source.run_id, source.dag_id, source.since", since="source.since")}}
      AND (source.is_whole = 1 OR {{model/subscriptions.came_by_alias(dag_id="source.dag_id", event_id="e.id")}})
      AND {{model/releases.of_event(column="partition_key")}} IS NULL
  ),
  counted AS (
    SELECT run_id, dag_id, since, COUNT(*) AS events FROM left_behind GROUP BY run_id, dag_id, since
  ),
  judged AS (
    SELECT run_id, events, since, {{scans.previous_run(dag_id="counted.dag_id", run_after=times.end_of_time())}} AS latest
    FROM counted
  )
  SELECT {{spelling.json_list(item=spelling.json_tuple(items="run_id, events"))}} AS stranded
  FROM judged
  WHERE since = latest;
END
