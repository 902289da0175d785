-- What `airflow db clean` would do with the cut-off :before_clean, whichever tables it is given.
-- A row's happened_at is the time that the cut-off must not pass.

-- name: destroyed()
-- destroyed_by_clean: events that would be deleted before the Dag has processed them.
WITH {{inspect/inferred/unlinked.deliverable(which_dags=inspect/survey.asked_for(dag_id="dag_id"))}},
at_risk AS (
  SELECT
    dag_id, event_id,
    is_certain OR waits OR {{inspect/inferred/unlinked.is_taken_by_next_run()}} AS certain,
    -- A Dag that has not been parsed since the cut-off is deleted, and its queue with it.
    CASE WHEN waits AND {{last_parsed(dag_id="judged.dag_id")}} < timestamp THEN {{last_parsed(dag_id="judged.dag_id")}} ELSE timestamp END AS happened_at
  FROM judged
  WHERE NOT is_dismissed AND is_allowed IS NOT FALSE
    -- A Dag that has been gone since before the cut-off is taken to be retired, unless its file is only broken.
    AND (route IS NOT NULL OR is_abandoned OR {{last_parsed(dag_id="judged.dag_id")}} >= :before_clean
      OR (SELECT has_import_errors FROM dag WHERE dag.dag_id = judged.dag_id))
),
unprocessed AS (
  SELECT run.dag_id, link.event_id, run.id AS dag_run_id
  FROM dag_run AS run
  JOIN dagrun_asset_event AS link ON link.dag_run_id = run.id
  WHERE run.state IN ('queued', 'running') AND {{inspect/survey.asked_for(dag_id="run.dag_id")}}
  /* if has_record */
  UNION ALL
  SELECT dag_id, id, NULL FROM ({{asked_again(which_dags=inspect/survey.asked_for(dag_id="dag_id"))}}) AS asked_again
  /* end has_record */
  /* if has_partitions */
  UNION ALL
  SELECT pending.target_dag_id, logged.asset_event_id, NULL
  FROM asset_partition_dag_run AS pending
  JOIN partitioned_asset_key_log AS logged ON logged.asset_partition_dag_run_id = pending.id
  WHERE created_dag_run_id IS NULL AND {{inspect/survey.asked_for(dag_id="pending.target_dag_id")}}
  /* end has_partitions */
),
flagged AS (
  SELECT 'destroyed_by_clean' AS kind, dag_id, certain, NULL AS cause, '' AS subject,
    {{times.last_cutoff_that_keeps(time="happened_at")}} AS happened_at, event_id, dag_run_id
  FROM (
    SELECT dag_id, event_id, MAX(dag_run_id) AS dag_run_id, TRUE AS certain, e.timestamp AS happened_at
    FROM unprocessed
    JOIN asset_event AS e ON e.id = event_id
    GROUP BY dag_id, event_id, e.timestamp
    UNION ALL
    SELECT dag_id, event_id, NULL, certain, happened_at FROM at_risk
  ) AS due
  WHERE {{times.last_cutoff_that_keeps(time="happened_at")}} < :before_clean AND {{inspect/audit/common.in_span(time="happened_at")}}
)
{{inspect/audit/common.summary()}}

-- name: asked_again(which_dags)
-- Events that wait for a replay while a run still has them. The others are in `judged`.
SELECT dags.dag_id, e.id, e.timestamp
FROM (SELECT dag_id FROM dag WHERE {{which_dags}}) AS dags
{{scans.join_in_this_order()}} asset_link_exception AS noted ON noted.state = 'owed' AND noted.dag_id = dags.dag_id
{{scans.join_event(event_id="noted.event_id")}}
WHERE noted.again_at IS NOT NULL AND e.timestamp = noted.event_at AND {{model/runs.is_consumed(dag_id="dags.dag_id")}}

-- name: last_parsed(dag_id)
COALESCE((SELECT last_parsed_time FROM dag WHERE dag.dag_id = {{dag_id}}), {{times.end_of_time()}})

-- name: repeated()
-- repeated_by_clean: events that the Dag's rule would deliver again once their runs are gone.
WITH fates AS (
  -- Airflow keeps the run that started last, of those that are not manual.
  SELECT
    id, dag_id, run_type, run_after, {{times.last_cutoff_that_keeps(time="start_date")}} AS start_date,
    CASE
      WHEN {{times.last_cutoff_that_keeps(time="start_date")}} < :before_clean
        AND (start_date = MAX(CASE WHEN run_type <> 'manual' THEN start_date END) OVER (PARTITION BY dag_id)) IS NOT TRUE
      THEN 0 ELSE 1
    END AS is_kept
  FROM dag_run
  WHERE {{inspect/survey.asked_for(dag_id="dag_id")}}
),
losing AS (
  SELECT dag_id, MAX(CASE WHEN is_kept = 1 AND run_type = 'asset_triggered' THEN run_after END) AS last_kept
  FROM fates
  GROUP BY dag_id
  HAVING MIN(is_kept) = 0 AND NOT {{model/releases.is_partitioned(dag_id="fates.dag_id")}}
    /* if queue_names_events */ AND {{inspect/audit/common.has_catchup()}} /* end queue_names_events */
),
within_reach AS (
  SELECT reached.dag_id, event_id, timestamp
  FROM losing
  JOIN (
    {{model/subscriptions.events(which_dags=is_losing(), which_events="TRUE")}}
  ) AS reached ON reached.dag_id = losing.dag_id
  /* if queue_names_events */
  WHERE route <> 'reference'
  /* else queue_names_events */
  WHERE CASE
    WHEN :unconsumed THEN {{model/mark.is_owed(
      state=inspect/survey.state(dag_id="reached.dag_id", event_id="reached.event_id", event_at="reached.timestamp"),
      event_at="timestamp", last_run="COALESCE({{mark_since()}}, last_kept)")}}
    ELSE (timestamp <= last_kept) IS NOT TRUE AND {{model/window.ignored_route(route="route", ignores_aliases=":ignores_aliases")}} IS NULL
  END
  /* end queue_names_events */
),
mentions AS (
  SELECT dag_id, event_id, is_kept, start_date, id AS dag_run_id, NULL AS timestamp
  FROM fates
  JOIN dagrun_asset_event ON dag_run_id = fates.id
  WHERE {{is_losing()}} AND {{times.before_deadline(column="event_id")}}
  UNION ALL
  SELECT dag_id, event_id, 0, NULL, NULL, timestamp FROM within_reach
),
flagged AS (
  SELECT
    'repeated_by_clean' AS kind, dag_id,
    -- An older event is repeated only if --tables spares it.
    MAX(timestamp) >= :before_clean AS certain,
    NULL AS cause, '' AS subject, MIN(start_date) AS happened_at, event_id, MAX(dag_run_id) AS dag_run_id
  FROM mentions
  GROUP BY dag_id, event_id
  HAVING MAX(is_kept) = 0 AND MAX(timestamp) IS NOT NULL AND {{inspect/audit/common.in_span(time="MIN(start_date)")}}
  /* if unconsumed */ /* if has_record */
  UNION ALL
  SELECT 'repeated_by_clean', dag_id, FALSE, NULL, '', parsed_at, id, NULL
  FROM ({{scans.events_in(ranges=had_by_broken_dags())}}) AS had
  WHERE dag_id NOT IN (SELECT dag_id FROM within_reach WHERE event_id = had.id) AND {{inspect/audit/common.in_span(time="parsed_at")}}
  /* end has_record */ /* end unconsumed */
)
{{inspect/audit/common.summary()}}

-- name: had_by_broken_dags()
-- The clean deletes a Dag that has not been parsed since the cut-off. If its runs go too, it is a new Dag once its file is mended,
-- and catchup starts again. This is what each such mark has passed, as a range for each asset.
SELECT marked.dag_id, parsed_at, listed.value AS asset_id, since, until
FROM (
  SELECT dag_id, since, event_at AS until, asset_ids, {{times.last_cutoff_that_keeps(time=last_parsed(dag_id="mark.dag_id"))}} AS parsed_at
  FROM asset_link_mark AS mark
  WHERE {{inspect/audit/common.has_catchup()}} AND (SELECT has_import_errors FROM dag WHERE dag.dag_id = mark.dag_id)
) AS marked
{{spelling.join_numbers(array="marked.asset_ids")}}
WHERE parsed_at < :before_clean

-- name: mark_since()
{{inspect/survey.of_mark(dag_id="reached.dag_id", column="since")}}

-- name: is_losing()
dag_id IN (SELECT dag_id FROM losing)
