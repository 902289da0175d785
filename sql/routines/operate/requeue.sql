-- name: asset_link_requeue()
-- Puts an event that the Dag has not had back in Airflow's queue, if a run can still get it.
-- unconsumed says whether the schedulers use that rule before 3.4. lookback_seconds has no effect.
PROCEDURE (dag_id dag, event_id id, unconsumed boolean, lookback_seconds count) RETURNS (queued integer)
DECLARE
  v_queue_names_events, v_is_deliverable, v_needs_exception, v_must_outlive_mark, v_needs_row boolean;
  v_asset_id integer;
  v_event_at, v_last_run_at, v_row_at time;
BEGIN
  {{guards.require_schema(table="asset_dag_run_queue", column="asset_id", present="TRUE", message="requeue needs Airflow 3")}}
  {{guards.require_fresh_snapshots(rule="requeue")}}
  {{guards.lock_dag(dag_id="p_dag_id", mode="SHARE")}}
  {{guards.require_row(table="asset_event", id="p_event_id", what="asset event", locking="")}}
  {{model/releases.find_queue_of_events(into="v_queue_names_events")}}

  SELECT {{scans.previous_run(dag_id="p_dag_id", run_after=times.end_of_time())}}
  INTO v_last_run_at;

  -- Whether a 3.0 scheduler takes alias events depends on the plugin, so that is left to the caller.
  SELECT e.asset_id, e.timestamp, {{model/requeuing.row_time(last_run="v_last_run_at")}},
    CASE
      WHEN {{model/mark.was_delivered(state="e.state")}} OR {{model/runs.is_consumed(dag_id="p_dag_id")}} THEN FALSE
      WHEN {{model/mark.is_dismissed(dag_id="p_dag_id", event_id="e.id", event_at="e.timestamp")}} THEN FALSE
      WHEN way.route IS NULL THEN FALSE
      -- Airflow's rows may show the Dag on the event's asset by then, though its schedule rows are newer.
      WHEN e.timestamp <= way.subscribed_at AND e.state IS NULL AND NOT (
        EXISTS (
          SELECT 1 FROM asset_dag_run_queue AS queued
          WHERE queued.target_dag_id = p_dag_id AND queued.asset_id = e.asset_id
            AND {{model/subscriptions.event_that_queued(queue_row="queued")}} <= e.timestamp
        )
        OR (
          SELECT 1 FROM asset_event AS earlier
          WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND {{scans.consumed(dag_id="p_dag_id", event_id="earlier.id")}}
          LIMIT 1
        ) IS NOT NULL
      ) THEN FALSE
      ELSE {{model/requeuing.refusal(
        is_partitioned="way.is_partitioned", event_key=model/releases.of_event(column="partition_key"),
        out_of_reach=model/requeuing.out_of_reach(
          route="way.route", is_partitioned="way.is_partitioned", last_run="v_last_run_at",
          queue_names_events="v_queue_names_events", ignores_aliases="FALSE", unconsumed="p_unconsumed"))}} IS NULL
    END,
    p_unconsumed AND NOT v_queue_names_events AND (
      NOT {{model/mark.is_owed(state="e.state", event_at="e.timestamp", last_run="v_last_run_at")}}
      -- A first run starts where the Dag subscribed.
      OR (e.state IS NULL AND e.timestamp <= way.subscribed_at)
      -- Only an exception carries such an event through the upgrade to 3.4.
      OR (e.state = 'waiting' AND e.timestamp <= v_last_run_at) IS TRUE
    ),
    p_unconsumed AND NOT v_queue_names_events
      AND {{model/requeuing.may_go_with_the_mark(dag_id="p_dag_id", event_id="e.id", event_at="e.timestamp", last_run="v_last_run_at")}}
  FROM (
    SELECT asked.id, asked.asset_id, asked.timestamp,
      {{model/mark.state(dag_id="p_dag_id", event_id="asked.id", event_at="asked.timestamp")}} AS state
    FROM asset_event AS asked
    WHERE asked.id = p_event_id
  ) AS e
  CROSS JOIN (
    SELECT
      {{model/subscriptions.route_of_rank(rank=best_route())}} AS route,
      MIN(reached.created_at) AS subscribed_at,
      {{model/releases.is_partitioned(dag_id="p_dag_id")}} AS is_partitioned
    FROM (
      {{model/subscriptions.events(which_dags="dag_id = p_dag_id", which_events="e.id = p_event_id")}}
    ) AS reached
  ) AS way
  INTO v_asset_id, v_event_at, v_row_at, v_is_deliverable, v_needs_exception, v_must_outlive_mark;

  -- Before 3.4, the asset's row covers the events up to its time.
  SELECT v_is_deliverable AND (v_needs_exception OR v_must_outlive_mark), v_is_deliverable AND CASE
    WHEN v_queue_names_events THEN NOT {{model/releases.queued(dag_id="p_dag_id", event_id="p_event_id")}}
    ELSE NOT EXISTS (
      SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_id = v_asset_id AND (
        created_at >= v_event_at
        -- This row is the only sign that a Dag which has never run is older than its schedule rows.
        OR (p_unconsumed AND v_last_run_at IS NULL AND created_at < {{model/subscriptions.oldest_row_at(dag_id="p_dag_id")}})
      )
    )
  END
  INTO v_needs_exception, v_needs_row;

  IF v_needs_exception THEN
    {{model/mark.set_exceptions(rows="SELECT p_dag_id AS dag_id, p_event_id AS id, v_event_at AS timestamp", state="'owed'", dag_run_id="NULL")}};
    -- A Dag that is made again keeps what was asked for since, which it tells by this time.
    UPDATE asset_link_exception SET again_at = {{times.clock()}}
    WHERE dag_id = p_dag_id AND event_at = v_event_at AND event_id = p_event_id AND v_must_outlive_mark;
  END IF;
  IF v_needs_row AND NOT v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT v_asset_id, p_dag_id, v_row_at
    {{steps.or_update(key="asset_id, target_dag_id", assignments="created_at = GREATEST(asset_dag_run_queue.created_at, v_row_at)")}};
  END IF;
  {{steps.stop_unless(condition="v_queue_names_events")}}
  -- From 3.4 the event gets a row of its own.
  IF v_needs_row AND v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT v_asset_id, p_dag_id, v_event_at, p_event_id
    {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
  END IF;
  RETURN SELECT CASE WHEN v_needs_row OR v_needs_exception THEN 1 ELSE 0 END AS queued;
END

-- name: best_route()
-- A route that was there when the event came counts before one that was not.
COALESCE(
  MIN(CASE WHEN reached.timestamp > reached.created_at THEN {{model/subscriptions.rank_of_route()}} END),
  MIN({{model/subscriptions.rank_of_route()}})
)
