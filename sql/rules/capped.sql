-- The window and unconsumed rules under a cap, Airflow 3.0 to 3.3. A run that is cut short gets the time of
-- its last event as its run_after, so that Airflow's own window could take over at any point.

-- name: assets(dag_id, unconsumed)
SELECT {{scans.keep_conditions_outside()}} DISTINCT asset_id
FROM (
  {{rules/common.asset_subscriptions(which_dags="dag_id = {{dag_id}}")}}
) AS subscription
WHERE {{unconsumed}} OR route = 'direct'

-- name: reach(dag_id, run_after, unconsumed, by_window, by_unconsumed)
-- The rule's own lower bound, where the previous run ended, and how far this one may go. It may pass the queue's
-- time, which stays at a burst's first event, unless a late queue row has put it behind another run.
SELECT
  lower_bound,
  CASE WHEN previous_run > lower_bound THEN previous_run ELSE lower_bound END AS passed,
  previous_run IS NOT NULL AS has_run,
  is_behind,
  CASE WHEN is_behind AND NOT {{unconsumed}} THEN {{run_after}} ELSE {{scans.end_of_time()}} END AS farthest
FROM (
  SELECT
    CASE WHEN {{unconsumed}}
      THEN (SELECT lower_bound FROM ({{by_unconsumed}}) AS bounds)
      ELSE (SELECT lower_bound FROM ({{by_window}}) AS bounds)
    END AS lower_bound,
    {{scans.previous_run(dag_id, run_after)}} AS previous_run,
    {{scans.previous_run(dag_id, run_after=scans.end_of_time())}} > {{run_after}} AS is_behind
  LIMIT 1 -- Or PostgreSQL works each column out again wherever it is named.
) AS ruled

-- name: sources(dag_id, unconsumed)
-- The assets that the Dag's events are on, and whether it takes all of an asset's or only its aliases'.
SELECT asset_id, MAX(is_whole) AS is_whole
FROM (
  SELECT asset_id, 1 AS is_whole FROM ({{assets(dag_id, unconsumed)}}) AS whole
  UNION ALL
  SELECT resolved.asset_id, 0
  FROM dag_schedule_asset_alias_reference AS by_alias
  JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
  WHERE by_alias.dag_id = {{dag_id}}
) AS ways
GROUP BY asset_id

-- name: one_too_many(dag_id, asset_id, is_whole, passed, max_events, spared)
-- The time at which one asset alone has more waiting events than a run takes. No later event need be read.
SELECT timestamp
FROM asset_event AS e
WHERE e.asset_id = {{asset_id}} AND e.timestamp > {{passed}}
  AND ({{is_whole}} = 1 OR {{rules/routes.came_by_alias(dag_id, event_id="e.id")}})
  AND NOT {{scans.consumed(dag_id, event_id="e.id")}} AND NOT {{scans.is_in(value="e.id", set=spared)}}
ORDER BY e.timestamp
LIMIT 1 OFFSET {{max_events}}

-- name: horizon(dag_id, unconsumed, passed, farthest, max_events, spared)
SELECT MIN(instant)
FROM (
  SELECT ({{one_too_many(dag_id, asset_id="source.asset_id", is_whole="source.is_whole", passed, max_events, spared)}}) AS instant
  FROM ({{sources(dag_id, unconsumed)}}) AS source
  UNION ALL
  SELECT {{farthest}}
) AS limits

-- name: waiting(dag_id, unconsumed, lower_bound, upper_bound, spared)
{{rules/unconsumed.events(dag_id, assets=assets(dag_id, unconsumed), lower_bound, upper_bound, spared)}}

-- name: oldest(dag_id, waiting, passed, and_one_more)
SELECT timestamp
FROM (
  {{waiting}}
) AS waiting
-- What a team filter keeps from a reference is never consumed, and must not fill every run.
WHERE timestamp > {{passed}} OR {{rules/unconsumed.passes_teams(dag_id, event_id="waiting.id", is_allowed="FALSE")}}
ORDER BY timestamp
LIMIT {{and_one_more}}

-- name: ending(dag_id, run_after, unconsumed, lower_bound, passed, has_run, is_behind, farthest, max_events, oldest)
-- The bounds of the events to link, the run's run_after, and if any are left the time for the queue.
SELECT
  CASE WHEN oldest IS NULL OR {{rules/unconsumed.has_reference(dag_id)}} THEN {{lower_bound}} ELSE {{scans.just_before(time="oldest")}} END AS lower_bound,
  CASE
    WHEN is_cut THEN cut
    WHEN {{unconsumed}} THEN CASE WHEN latest > {{passed}} THEN latest ELSE {{passed}} END
    ELSE window_end
  END AS upper_bound,
  CASE WHEN is_cut THEN cut WHEN {{unconsumed}} THEN {{run_after}} ELSE window_end END AS run_after,
  CASE
    WHEN is_cut IS NOT TRUE THEN NULL
    -- The next run starts from the last one before the queue's time, which must not lie beyond the rest.
    WHEN {{is_behind}} THEN {{scans.just_after(time="cut")}}
    WHEN newest > latest THEN newest
    ELSE latest
  END AS queued_at
FROM (
  SELECT
    oldest, latest, cut, newest,
    is_over AND (latest > cut OR newest > cut) AS is_cut,
    -- Events that came while the Dag stayed queued made no queue row of their own, so the last run takes them too.
    CASE WHEN (is_over OR is_draining) AND latest > {{run_after}} THEN latest ELSE {{run_after}} END AS window_end
  FROM (
    SELECT
      COUNT(*) > {{max_events}} AS is_over,
      MIN(timestamp) AS oldest,
      MAX(timestamp) AS latest,
      -- A window cannot part equal timestamps. Those at the cap wait, unless they are all there is.
      COALESCE(MAX(CASE WHEN timestamp < last_read THEN timestamp END), MAX(timestamp)) AS cut,
      {{newest(dag_id, unconsumed, farthest)}} AS newest,
      {{has_run}} AND {{is_an_events_time(dag_id, unconsumed, time=run_after)}} AS is_draining
    FROM (
      SELECT timestamp, MAX(timestamp) OVER () AS last_read
      FROM (
        {{oldest}}
      ) AS oldest_ones
    ) AS counted
  ) AS found
  LIMIT 1 -- As in `reach`.
) AS judged

-- name: newest(dag_id, unconsumed, farthest)
-- The time of the newest event that may be the Dag's.
(
  SELECT CASE WHEN MAX(instant) > {{farthest}} THEN {{farthest}} ELSE MAX(instant) END
  FROM (
    SELECT (
      SELECT timestamp FROM asset_event WHERE asset_id = source.asset_id
      ORDER BY asset_id DESC, timestamp DESC -- Without the first, MySQL sorts them all.
      LIMIT 1
    ) AS instant
    FROM ({{sources(dag_id, unconsumed)}}) AS source
  ) AS newest_of_each
)

-- name: is_an_events_time(dag_id, unconsumed, time)
-- A queue row has such a time only if a cut put it there, or `requeue`. A producer's is a little later.
((
  SELECT 1
  FROM ({{sources(dag_id, unconsumed)}}) AS source
  WHERE (SELECT 1 FROM asset_event WHERE asset_id = source.asset_id AND timestamp = {{time}} LIMIT 1) = 1
  LIMIT 1
) IS NOT NULL)

-- name: more(dag_run_id)
-- Whether the caller must leave the Dag's queue alone.
EXISTS (
  SELECT 1
  FROM asset_dag_run_queue
  WHERE target_dag_id = {{rules/common.dag_of_run(dag_run_id)}} AND created_at > {{rules/common.run_after_of_run(dag_run_id)}}
)

-- name: misfit()
{{rules/cap.misfit(of_rule=rules/unconsumed.misfit())}}

-- name: require_schema()
{{rules/window.require_schema(rule="capped")}}
