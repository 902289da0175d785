-- The requeue rule: an event goes back into Airflow's queue if a row there would bring it to a run.

-- name: asset_link_requeue()
-- Puts an event that the Dag has not had back in Airflow's queue, if a run can still get it.
-- unconsumed says whether the schedulers use that rule before 3.4. lookback_seconds has no effect.
PROCEDURE (dag_id text, event_id id, unconsumed boolean, lookback_seconds count) RETURNS (queued integer)
DECLARE
  {{guards.variables()}}
  v_queue_names_events, v_is_deliverable, v_needs_exception, v_must_outlive_mark, v_needs_row boolean;
  v_asset_id integer;
  v_event_at, v_last_run_at, v_row_at time;
BEGIN
  {{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE", message="requeue needs Airflow 3")}}
  {{guards.require_fresh_snapshots(rule="requeue")}}
  {{guards.lock_named_dag(mode="SHARE")}}
  {{guards.require_row(table="asset_event", id="p_event_id", what="asset event", locking="")}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.named_dag()))}}
  RETURN {{answer()}};
END

-- name: refusal(is_partitioned, event_key, out_of_reach)
-- Why an event gets no queue row, or NULL. Airflow never starts a plain Dag for an event with a key.
CASE
  WHEN NOT {{is_partitioned}} AND {{event_key}} IS NOT NULL THEN 'partition_key'
  ELSE {{out_of_reach}}
END

-- name: out_of_reach(route, is_partitioned, last_run, queue_names_events, ignores_aliases, unconsumed)
-- Why no queue row would bring the event `e` to a run, or NULL.
CASE
  WHEN {{is_partitioned}} THEN 'partitioned'
  WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
  WHEN {{queue_names_events}} OR {{unconsumed}} THEN NULL
  ELSE COALESCE(
    {{rules/routes.ignored_route(route, ignores_aliases)}},
    CASE WHEN e.timestamp <= {{last_run}} THEN 'window_passed' END
  )
END

-- name: row_time(last_run)
-- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
-- passes over whatever is being committed. But later than the last run, or the two would overlap.
CASE WHEN e.timestamp <= {{last_run}} THEN {{times.seconds_before(time=last_run, seconds="(-1)")}} ELSE e.timestamp END

-- name: may_go_with_the_mark(dag_id, event_id, event_at, last_run)
-- Whether the event and the Dag's mark are both older than its schedule rows, and it has no run. It may then have been
-- deleted and made again, and its first run would forget that the event is owed.
CASE WHEN {{last_run}} IS NULL THEN
  {{rules/marks.of_dag(dag_id, column="CASE WHEN linked_at > {{event_at}} THEN linked_at ELSE {{event_at}} END")}}
    <= {{rules/resume.schedule_made(dag_id)}}
  AND NOT {{rules/marks.is_asked_again(dag_id, event_id, event_at)}}
END IS TRUE

-- name: statements(dag_id)
{{find_kind_of_queue()}}
SELECT {{times.in_utc()}} {{scans.previous_run(dag_id, run_after=times.end_of_time())}}
INTO v_last_run_at;

-- Whether a 3.0 scheduler takes alias events depends on the plugin, so that is left to the caller.
SELECT {{times.in_utc()}} e.asset_id, e.timestamp, {{row_time(last_run="v_last_run_at")}},
  CASE
    WHEN {{rules/marks.was_had(state="e.state")}} OR {{scans.consumed(dag_id, event_id="e.id")}} THEN FALSE
    WHEN {{rules/dismiss.is_dismissed(dag_id, event_id="e.id", event_at="e.timestamp")}} THEN FALSE
    WHEN way.route IS NULL THEN FALSE
    WHEN e.timestamp <= way.subscribed_at AND e.state IS NULL AND NOT {{was_subscribed(dag_id)}} THEN FALSE
    ELSE {{refusal(
      is_partitioned="way.is_partitioned", event_key=rules/releases.of_event(column="partition_key"),
      out_of_reach=out_of_reach(
        route="way.route", is_partitioned="way.is_partitioned", last_run="v_last_run_at",
        queue_names_events="v_queue_names_events", ignores_aliases="FALSE", unconsumed="p_unconsumed"))}} IS NULL
  END,
  p_unconsumed AND NOT v_queue_names_events AND (
    NOT {{rules/marks.is_owed(state="e.state", event_at="e.timestamp", last_run="v_last_run_at")}}
    -- A first run starts where the Dag subscribed.
    OR (e.state IS NULL AND e.timestamp <= way.subscribed_at)
  ),
  p_unconsumed AND NOT v_queue_names_events
    AND {{may_go_with_the_mark(dag_id, event_id="e.id", event_at="e.timestamp", last_run="v_last_run_at")}}
FROM (
  SELECT asked.id, asked.asset_id, asked.timestamp, {{rules/marks.state(dag_id, event_id="asked.id", event_at="asked.timestamp")}} AS state
  FROM asset_event AS asked
  WHERE asked.id = p_event_id
) AS e
CROSS JOIN (
  SELECT
    {{rules/routes.route_of_rank(rank=best_route())}} AS route,
    MIN(reached.created_at) AS subscribed_at,
    {{rules/releases.is_partitioned(dag_id)}} AS is_partitioned
  FROM (
    {{rules/routes.subscribed_events(which_dags="dag_id = {{dag_id}}", which_events="e.id = p_event_id")}}
  ) AS reached
) AS way
INTO v_asset_id, v_event_at, v_row_at, v_is_deliverable, v_needs_exception, v_must_outlive_mark;

-- Before 3.4, the asset's row covers the events up to its time.
SELECT {{times.in_utc()}} v_is_deliverable AND (v_needs_exception OR v_must_outlive_mark), v_is_deliverable AND CASE
  WHEN v_queue_names_events THEN NOT {{rules/releases.queued(dag_id, event_id="p_event_id")}}
  ELSE NOT EXISTS (
    SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} AND asset_id = v_asset_id AND (
      created_at >= v_event_at
      -- This row is the only sign that a Dag which has never run is older than its schedule rows.
      OR (p_unconsumed AND v_last_run_at IS NULL AND created_at < {{rules/resume.schedule_made(dag_id)}})
    )
  )
END
INTO v_needs_exception, v_needs_row;

IF v_needs_exception THEN
  {{rules/marks.overrule(rows="SELECT {{dag_id}} AS dag_id, p_event_id AS id, v_event_at AS timestamp", state="'owed'", dag_run_id="NULL")}};
  -- A Dag that is made again keeps what was asked for since, which it tells by this time.
  UPDATE {{times.in_utc()}} asset_link_exception SET again_at = {{times.clock()}}
  WHERE dag_id = {{dag_id}} AND event_at = v_event_at AND event_id = p_event_id AND v_must_outlive_mark;
END IF;
IF v_needs_row AND NOT v_queue_names_events THEN
  INSERT {{times.in_utc()}} INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
  SELECT v_asset_id, {{dag_id}}, v_row_at
  {{steps.or_update(key="asset_id, target_dag_id", assignments="created_at = GREATEST(asset_dag_run_queue.created_at, v_row_at)")}};
END IF;
{{steps.return_unless(condition="v_queue_names_events", answer=answer())}}
-- From 3.4 the event gets a row of its own.
IF v_needs_row AND v_queue_names_events THEN
  INSERT {{times.in_utc()}} INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
  SELECT v_asset_id, {{dag_id}}, v_event_at, p_event_id
  {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
END IF;

-- name: find_kind_of_queue()
SELECT FALSE INTO v_queue_names_events;
{{guards.find_column(table="asset_dag_run_queue", column="asset_event_id", into="v_queue_names_events")}}

-- name: answer()
SELECT CASE WHEN v_needs_row OR v_needs_exception THEN 1 ELSE 0 END AS queued

-- name: was_subscribed(dag_id)
-- Whether Airflow's rows show the Dag on the asset of the event `e` by then, though its schedule rows are newer.
(
  EXISTS (
    SELECT 1 FROM asset_dag_run_queue AS queued
    WHERE queued.target_dag_id = {{dag_id}} AND queued.asset_id = e.asset_id
      AND {{rules/common.event_that_queued(queue_row="queued")}} <= e.timestamp
  )
  OR (
    SELECT 1 FROM asset_event AS earlier
    WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND {{scans.consumed(dag_id, event_id="earlier.id")}}
    LIMIT 1
  ) IS NOT NULL
)

-- name: best_route()
COALESCE(MIN(CASE WHEN reached.timestamp > reached.created_at THEN {{rules/routes.rank_of_route()}} END), MIN({{rules/routes.rank_of_route()}}))
