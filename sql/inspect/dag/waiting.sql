-- The events that wait for the Dag :dag_id, or that came after its last run and started nothing.
-- Older ones are the audit's business, so the cost here does not follow the history.

-- name: events(most_events)
-- Common table expressions that end in `waiting`. Its `held_by` is NULL for events that the queue stands for.
subscriptions AS (
  SELECT asset_id, route, created_at, 0 AS alias_id
  FROM (
    {{model/subscriptions.to_assets(which_dags="dag_id = :dag_id", dag_id=":dag_id")}}
  ) AS by_asset
  UNION ALL
  SELECT resolved.asset_id, 'alias', by_alias.created_at, by_alias.alias_id
  FROM ({{model/subscriptions.to_aliases(which_dags="dag_id = :dag_id")}}) AS by_alias
  JOIN asset_alias_asset AS resolved ON resolved.alias_id = by_alias.alias_id
),
dags AS (
  SELECT
    dag_id,
    /* if is_gated */
    (SELECT MAX(run_after) FROM dag_run WHERE dag_id = :dag_id AND run_type IN ('scheduled', 'asset_triggered'))
    /* else is_gated */
    {{scans.previous_run(dag_id=":dag_id", run_after=times.end_of_time())}}
    /* end is_gated */ AS last_run,
    -- Where any asset starts a run, one queue row stands for the others too. A capped Dag's can do so for long.
    CASE WHEN NOT :queue_names_events AND {{model/subscriptions.needs_several_assets(dag_id=":dag_id")}} IS FALSE THEN (
      SELECT MAX(created_at) FROM asset_dag_run_queue WHERE target_dag_id = :dag_id
    ) END AS next_run_after
  FROM dag
  WHERE dag_id = :dag_id
  LIMIT 1 -- Or each column is worked out again wherever it is named.
),
bounds AS (
  -- MAX skips NULL on every engine, which GREATEST does not.
  SELECT MAX(bound) AS lower_bound
  FROM (
    SELECT MIN(created_at) AS bound FROM subscriptions
    UNION ALL
    SELECT CASE
      WHEN :unconsumed AND NOT :queue_names_events THEN COALESCE({{inspect/survey.of_mark(dag_id=":dag_id", column="event_at")}}, last_run)
      ELSE last_run
    END
    FROM dags
  ) AS candidates
),
recent AS (
  {{scans.asset_events(
    assets="SELECT DISTINCT asset_id FROM subscriptions",
    lower_bound="(SELECT lower_bound FROM bounds)", upper_bound=times.end_of_time())}}
  LIMIT {{most_events}} -- With no limit, MySQL would merge this into the next query, and read the whole index.
),
reached AS (
  -- With the rank of its best route. None leads here from before the Dag subscribed, or through another alias.
  SELECT recent.id, MIN({{model/subscriptions.rank_of_route()}}) AS route
  FROM recent
  JOIN subscriptions AS way
    ON way.asset_id = (SELECT asset_id FROM asset_event WHERE id = recent.id) AND way.created_at < recent.timestamp
  WHERE (way.route <> 'alias' OR (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = way.alias_id AND event_id = recent.id) = 1)
    /* if queue_names_events */ AND NOT {{model/releases.queued(dag_id=":dag_id", event_id="recent.id")}} /* end queue_names_events */
  GROUP BY recent.id
  /* if unconsumed */ /* if has_record */
  UNION ALL
  SELECT id, 1
  FROM (
    {{model/owed.exceptions(dag_id=":dag_id", condition="NOT :queue_names_events AND e.timestamp <= (SELECT lower_bound FROM bounds)")}}
    LIMIT {{most_events}}
  ) AS late
  /* end has_record */ /* end unconsumed */
  /* if queue_names_events */
  UNION ALL
  SELECT asset_event_id, 1
  FROM (SELECT asset_event_id {{scans.queue_in_order(dag_id=":dag_id", condition="TRUE")}} LIMIT {{most_events}}) AS queued
  /* end queue_names_events */
),
/* if is_partitioned */
in_pending AS (
  {{model/partition.pending_event_ids(dag_id=":dag_id")}}
),
/* end is_partitioned */
facts AS (
  SELECT
    e.asset_id, e.timestamp, next_run_after,
    (e.timestamp <= last_run) IS TRUE AS is_behind_last_run,
    {{inspect/inferred/causes.cause(route="NULL", is_partitioned=":is_partitioned", end_of_airflow_2="NULL", by_window="FALSE")}} AS cause,
    /* if queue_names_events */
    {{model/releases.queued(dag_id=":dag_id", event_id="e.id")}}
    /* else queue_names_events */
    EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_id = e.asset_id)
    /* end queue_names_events */ AS is_queued,
    {{model/requeuing.out_of_reach(
      route=model/subscriptions.route_of_rank(rank="reached.route"), is_partitioned=":is_partitioned", last_run="last_run",
      queue_names_events=":queue_names_events", ignores_aliases=":ignores_aliases", unconsumed=":unconsumed")}} AS out_of_reach
  FROM reached
  CROSS JOIN dags
  CROSS JOIN asset_event AS e
  WHERE e.id = reached.id AND {{times.before_deadline(column="e.id")}}
    AND {{model/mark.is_undelivered_or_replayed(dag_id=":dag_id")}}
    /* if has_record */
    AND {{model/mark.may_wait(dag_id=":dag_id")}}
    /* end has_record */
    /* if is_partitioned */
    -- The key log outlives a run. It has no index on the event, so it is asked last.
    AND CASE
      WHEN e.partition_key IS NULL THEN TRUE
      WHEN e.id IN (SELECT id FROM in_pending) THEN FALSE
      ELSE e.id NOT IN (SELECT asset_event_id FROM partitioned_asset_key_log WHERE target_dag_id = :dag_id)
    END
    /* end is_partitioned */
),
waiting AS (
  SELECT asset_id, held_by, COUNT(*) AS events, MIN(timestamp) AS since
  FROM (
    SELECT
      asset_id,
      timestamp,
      CASE
        WHEN is_queued AND (out_of_reach IS NULL OR NOT (is_behind_last_run OR :is_partitioned)) THEN NULL
        WHEN out_of_reach IS NULL AND timestamp <= next_run_after THEN NULL
        WHEN is_behind_last_run THEN 'behind_last_run'
        WHEN cause IN ('team', 'partition_key', 'no_partition_key', 'unmapped_key') THEN cause
        ELSE 'not_queued'
      END AS held_by
    FROM facts
  ) AS sorted
  WHERE COALESCE(held_by, '') <> 'behind_last_run'
  GROUP BY asset_id, held_by
  /* if is_partitioned */
  UNION ALL
  SELECT e.asset_id, NULL, COUNT(*), MIN(e.timestamp)
  FROM {{scans.events_of(ids="SELECT id FROM in_pending")}}
  GROUP BY e.asset_id
  /* end is_partitioned */
)

-- name: is_cut(most_events)
((SELECT COUNT(*) FROM recent) >= {{most_events}} OR (SELECT COUNT(*) FROM reached) >= {{most_events}})
