-- name: requeue_listed()
-- Gives each of the events a queue row, an exception or both, as it needs them to reach the Dag's next runs.
INLINE PROCEDURE (dag_id dag, event_ids text, unconsumed boolean, queued integer, queued_ids text)
DECLARE
  v_queue_names_events, v_by_mark, v_is_partitioned boolean;
  v_last_run_at time;
  v_needing_exceptions, v_outliving_the_mark, v_needing_rows text;
BEGIN
  {{model/releases.find_queue_of_events(into="v_queue_names_events")}}
  SELECT {{scans.previous_run(dag_id="p_dag_id", run_after=times.end_of_time())}}, p_unconsumed AND NOT v_queue_names_events,
    {{model/releases.is_partitioned(dag_id="p_dag_id")}}
  INTO v_last_run_at, v_by_mark, v_is_partitioned;

  -- Whether a 3.0 scheduler takes alias events depends on the plugin, so that is left to the caller.
  WITH judged AS (
    SELECT e.id,
      v_by_mark AND (
        NOT {{model/mark.is_owed(state="e.state", event_at="e.timestamp", last_run="v_last_run_at")}}
        -- A first run starts where the Dag subscribed.
        OR (e.state IS NULL AND {{is_before_subscribing()}})
        -- Only an exception carries such an event through the upgrade to 3.4.
        OR (e.state = 'waiting' AND e.timestamp <= v_last_run_at) IS TRUE
      ) AS needs_exception,
      v_by_mark AND {{model/requeuing.may_go_with_the_mark(
        dag_id="p_dag_id", event_id="e.id", event_at="e.timestamp", last_run="v_last_run_at")}} AS must_outlive_mark,
      CASE
        WHEN v_queue_names_events THEN NOT {{model/releases.queued(dag_id="p_dag_id", event_id="e.id")}}
        -- Before 3.4, the asset's row covers the events up to its time.
        ELSE (
          SELECT created_at >= e.timestamp
            -- This row is the only sign that a Dag which has never run is older than its schedule rows.
            OR (p_unconsumed AND v_last_run_at IS NULL AND created_at < {{model/subscriptions.oldest_row_at(dag_id="p_dag_id")}})
          FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_id = e.asset_id
        ) IS NOT TRUE
      END AS needs_row
    FROM (
      {{with_routes(dag_id="p_dag_id", event_ids="p_event_ids")}}
    ) AS e
    WHERE CASE
      WHEN {{model/mark.was_delivered(state="e.state")}} OR {{model/runs.is_consumed(dag_id="p_dag_id")}} THEN FALSE
      WHEN {{model/mark.is_dismissed(dag_id="p_dag_id", event_id="e.id", event_at="e.timestamp")}} THEN FALSE
      WHEN COALESCE(e.direct_since, e.alias_since, e.reference_since) IS NULL THEN FALSE
      WHEN {{is_before_subscribing()}} AND e.state IS NULL AND NOT {{had_its_asset(dag_id="p_dag_id")}} THEN FALSE
      ELSE {{model/requeuing.refusal(
        is_partitioned="v_is_partitioned", event_key=model/releases.of_event(column="partition_key"),
        out_of_reach=model/requeuing.out_of_reach(
          route=best_route(), is_partitioned="v_is_partitioned", last_run="v_last_run_at",
          queue_names_events="v_queue_names_events", ignores_aliases="FALSE", unconsumed="p_unconsumed"))}} IS NULL
    END
  )
  SELECT COUNT(*), {{spelling.json_list(item="id")}},
    (SELECT {{spelling.json_list(item="id")}} FROM judged WHERE needs_exception OR must_outlive_mark),
    (SELECT {{spelling.json_list(item="id")}} FROM judged WHERE must_outlive_mark),
    (SELECT {{spelling.json_list(item="id")}} FROM judged WHERE needs_row)
  FROM judged
  WHERE needs_exception OR must_outlive_mark OR needs_row
  INTO p_queued, p_queued_ids, v_needing_exceptions, v_outliving_the_mark, v_needing_rows;

  IF v_needing_exceptions <> '[]' THEN
    {{model/mark.set_exceptions(rows=model/mark.rows_for_list(dag_id="p_dag_id", ids="v_needing_exceptions"), state="'owed'", dag_run_id="NULL")}};
  END IF;
  -- A Dag that is made again keeps what was asked for since, which it tells by this time.
  IF v_outliving_the_mark <> '[]' THEN
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state)
    SELECT p_dag_id, e.timestamp, e.id, 'owed'
    FROM {{scans.events_of(ids=spelling.numbers(array="v_outliving_the_mark"))}}
    {{steps.or_update(key="dag_id, event_at, event_id", assignments="again_at = {{times.clock()}}")}};
  END IF;
  IF NOT v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT asset_id, target_dag_id, created_at FROM (
      SELECT e.asset_id, p_dag_id AS target_dag_id, MAX({{model/requeuing.row_time(last_run="v_last_run_at")}}) AS created_at
      FROM {{scans.events_of(ids=spelling.numbers(array="v_needing_rows"))}}
      GROUP BY e.asset_id
    ) AS excluded
    {{steps.or_update(key="asset_id, target_dag_id", assignments="created_at = GREATEST(asset_dag_run_queue.created_at, excluded.created_at)")}};
  END IF;
  {{steps.stop_unless(condition="v_queue_names_events")}}
  -- From 3.4 each event gets a row of its own.
  IF v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, p_dag_id, e.timestamp, e.id
    FROM {{scans.events_of(ids=spelling.numbers(array="v_needing_rows"))}}
    {{steps.unless_there(table="asset_dag_run_queue", column="asset_id")}};
  END IF;
END

-- name: with_routes(dag_id, event_ids)
-- The events, each with its state, and since when the Dag has had each route by which it comes.
SELECT e.id, e.asset_id, e.timestamp, {{model/mark.state(dag_id, event_id="e.id", event_at="e.timestamp")}} AS state,
  {{on_its_asset_since(dag_id, route="'direct'")}} AS direct_since,
  {{on_its_asset_since(dag_id, route="'reference'")}} AS reference_since,
  (
    SELECT MIN(created_at) FROM ({{model/subscriptions.to_aliases(which_dags="dag_id = {{dag_id}}")}}) AS by_alias
    WHERE (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
  ) AS alias_since
FROM {{scans.events_of(ids=spelling.each_once(ids=spelling.numbers(array=event_ids)))}}
LIMIT {{spelling.highest_id()}} -- Or each column is worked out again wherever it is named.

-- name: on_its_asset_since(dag_id, route)
(
  SELECT MIN(created_at) FROM ({{model/subscriptions.to_assets(which_dags="dag_id = {{dag_id}}", dag_id)}}) AS way
  WHERE way.asset_id = e.asset_id AND way.route = {{route}}
)

-- name: is_before_subscribing()
(e.direct_since < e.timestamp OR e.alias_since < e.timestamp OR e.reference_since < e.timestamp) IS NOT TRUE

-- name: best_route()
-- A route that was there when the event came counts before one that was not.
CASE
  WHEN e.direct_since < e.timestamp THEN 'direct'
  WHEN e.alias_since < e.timestamp THEN 'alias'
  WHEN e.reference_since < e.timestamp THEN 'reference'
  WHEN e.direct_since IS NOT NULL THEN 'direct'
  WHEN e.alias_since IS NOT NULL THEN 'alias'
  ELSE 'reference'
END

-- name: had_its_asset(dag_id)
-- Whether Airflow's rows show the Dag on the asset of the event `e` by then, though its schedule rows are newer.
(
  EXISTS (
    SELECT 1 FROM asset_dag_run_queue AS queued
    WHERE queued.target_dag_id = {{dag_id}} AND queued.asset_id = e.asset_id
      AND {{model/subscriptions.event_that_queued(queue_row="queued")}} <= e.timestamp
  )
  OR (
    SELECT 1 FROM asset_event AS earlier
    WHERE earlier.asset_id = e.asset_id AND earlier.timestamp < e.timestamp AND {{scans.consumed(dag_id, event_id="earlier.id")}}
    LIMIT 1
  ) IS NOT NULL
)
