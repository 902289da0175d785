-- The requeue rule: an event goes back into Airflow's queue if a row there would bring it to a run.

-- name: refusal(is_partitioned, event_key, out_of_reach)
-- Why an event gets no queue row, or NULL. Airflow never starts a plain Dag for an event with a key.
CASE
  WHEN NOT {{is_partitioned}} AND {{event_key}} IS NOT NULL THEN 'partition_key'
  ELSE {{out_of_reach}}
END

-- name: out_of_reach(route, is_partitioned, last_run, queue_names_events, ignores_aliases, unconsumed, lookback_seconds)
-- Why no queue row would bring the event `e` to a run, or NULL.
CASE
  WHEN {{is_partitioned}} THEN 'partitioned'
  WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
  WHEN {{queue_names_events}} THEN NULL
  WHEN {{unconsumed}} THEN CASE
    WHEN e.timestamp <= {{scans.seconds_before(time=last_run, seconds=lookback_seconds)}} THEN 'beyond_lookback'
  END
  ELSE COALESCE(
    {{rules/routes.ignored_route(route, ignores_aliases)}},
    CASE WHEN e.timestamp <= {{last_run}} THEN 'window_passed' END
  )
END

-- name: row_time(last_run)
-- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
-- passes over whatever is being committed. But later than the last run, or the two would overlap.
CASE WHEN e.timestamp <= {{last_run}} THEN {{scans.seconds_before(time=last_run, seconds="(-1)")}} ELSE e.timestamp END

-- name: on_record(dag_id, event_id)
-- What the record says of the event: that it is spared, or that the Dag has had an earlier one of its asset; or NULL.
WITH spared AS (
  {{rules/record.spared(dag_id, since=time_of(event_id), until=time_of(event_id))}}
),
first_events AS (
  {{rules/record.first_events(which_dags="dag_id = {{dag_id}}")}}
)
SELECT {{scans.in_utc()}} CASE
  WHEN EXISTS (SELECT 1 FROM spared WHERE id = {{event_id}}) THEN 'spared'
  WHEN EXISTS (
    SELECT 1 FROM first_events
    WHERE asset_id = (SELECT asset_id FROM asset_event WHERE id = {{event_id}}) AND timestamp < {{time_of(event_id)}}
  ) THEN 'subscribed'
END

-- name: time_of(event_id)
(SELECT timestamp FROM asset_event WHERE id = {{event_id}})

-- name: was_subscribed(dag_id)
-- Whether Airflow's rows show the Dag on the asset of the event `e` by then, though its schedule rows are newer.
(
  EXISTS (
    SELECT 1 FROM asset_dag_run_queue AS queued
    WHERE queued.target_dag_id = {{dag_id}} AND queued.asset_id = e.asset_id
      AND {{rules/unconsumed.event_that_queued(queue_row="queued")}} <= e.timestamp
  )
  OR (
    SELECT 1 FROM asset_event AS earlier
    WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND {{scans.consumed(dag_id, event_id="earlier.id")}}
    LIMIT 1
  ) IS NOT NULL
)

-- name: verdict(dag_id, event_id, on_record, queue_names_events, unconsumed, lookback_seconds)
-- One row, if the event exists: the queue row that would bring it, or the refusal. Whether a 3.0
-- scheduler takes alias events depends on the plugin, so that is left to the caller.
SELECT
  e.asset_id,
  e.id AS event_id,
  e.timestamp,
  {{row_time(last_run="way.last_run")}} AS created_at,
  way.last_run IS NULL AS is_first_run,
  way.subscribed_at,
  CASE
    WHEN {{on_record}} = 'spared' OR {{scans.consumed(dag_id, event_id="e.id")}} THEN 'consumed'
    WHEN way.route IS NULL THEN 'not_subscribed'
    WHEN e.timestamp <= way.subscribed_at AND {{on_record}} IS NULL AND NOT {{was_subscribed(dag_id)}} THEN 'not_subscribed'
    ELSE {{refusal(
      is_partitioned="way.is_partitioned", event_key=rules/releases.of_event(column="partition_key"),
      out_of_reach=out_of_reach(
        route="way.route", is_partitioned="way.is_partitioned", last_run="way.last_run",
        queue_names_events, ignores_aliases="FALSE", unconsumed, lookback_seconds))}}
  END AS refusal
FROM asset_event AS e
CROSS JOIN (
  SELECT
    {{rules/routes.route_of_rank(rank=best_route())}} AS route,
    MIN(reached.created_at) AS subscribed_at,
    {{rules/releases.is_partitioned(dag_id)}} AS is_partitioned,
    {{scans.previous_run(dag_id, run_after=scans.end_of_time())}} AS last_run
  FROM (
    {{rules/routes.subscribed_events(which_dags="dag_id = {{dag_id}}", which_events="e.id = {{event_id}}")}}
  ) AS reached
) AS way
WHERE e.id = {{event_id}}

-- name: best_route()
COALESCE(MIN(CASE WHEN reached.timestamp > reached.created_at THEN {{rules/routes.rank_of_route()}} END), MIN({{rules/routes.rank_of_route()}}))

-- name: asset_row(dag_id, event_id, on_record, unconsumed, lookback_seconds)
-- Before 3.4: the row for the event's asset, unless the one that is there covers the event.
SELECT asset_id, {{dag_id}} AS target_dag_id, created_at
FROM (
  {{verdict(dag_id, event_id, on_record, queue_names_events="FALSE", unconsumed, lookback_seconds)}}
) AS verdict
WHERE refusal IS NULL AND NOT EXISTS (
  SELECT 1
  FROM asset_dag_run_queue AS queued
  WHERE queued.target_dag_id = {{dag_id}} AND queued.asset_id = verdict.asset_id AND (
    queued.created_at >= verdict.timestamp
    -- This row is the unconsumed rule's only sign that the Dag is older than its schedule rows.
    OR ({{unconsumed}} AND verdict.is_first_run AND queued.created_at < verdict.subscribed_at)
  )
)

-- name: event_row(dag_id, event_id, on_record)
-- From 3.4: the event's own row, unless it is there.
SELECT asset_id, {{dag_id}} AS target_dag_id, timestamp, event_id
FROM (
  {{verdict(dag_id, event_id, on_record, queue_names_events="TRUE", unconsumed="FALSE", lookback_seconds="0")}}
) AS verdict
WHERE refusal IS NULL AND NOT {{rules/releases.queued(dag_id, event_id)}}
