-- What Airflow's own tables say of a run and its events.

-- name: is_consumed(dag_id)
-- Whether a run of the Dag has the event `e`.
{{scans.consumed(dag_id, event_id="e.id")}}

-- name: has_event(dag_run_id, event_id)
((SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = {{dag_run_id}} AND event_id = {{event_id}}) IS NOT NULL)

-- name: event_ids(dag_run_id)
SELECT event_id AS id FROM dagrun_asset_event WHERE {{scans.is_of_run(link_run_id="dag_run_id", dag_run_id)}}

-- name: links_of_event(dag_id, event_id, that)
-- From the FROM clause on: each `link` of the event to a run of the Dag. `that` is a condition on the run `holder`.
FROM (SELECT 1 AS one) AS one
{{scans.join_links(event_id)}}
WHERE (SELECT holder.dag_id = {{dag_id}} AND {{that}} FROM dag_run AS holder WHERE holder.id = link.dag_run_id)

-- name: in_run(dag_id, event_id, that)
-- Whether there is such a link.
((SELECT 1 {{links_of_event(dag_id, event_id, that)}} LIMIT 1) IS NOT NULL)

-- name: in_unfinished_run(dag_id, event_id)
{{in_run(dag_id, event_id, that="holder.state IN ('queued', 'running')")}}

-- name: run_after(dag_run_id)
(SELECT run_after FROM dag_run WHERE id = {{dag_run_id}})

-- name: made_at(dag_run_id)
-- Airflow's time as it makes the run. The database's clock may be minutes off, but where the two agree it is a little more recent.
(
  SELECT CASE
    WHEN {{times.clock()}} NOT BETWEEN queued_at AND {{times.seconds_before(time="queued_at", seconds="(-10)")}} THEN queued_at
    ELSE {{times.clock()}}
  END
  FROM dag_run WHERE id = {{dag_run_id}}
)

-- name: ended_at(run)
COALESCE({{run}}.end_date, {{run}}.run_after)

-- name: misfit(dag_run_id, reason)
-- Why a run cannot take a rule, or NULL. `reason` says that of the dag_run row `run`.
-- Where dag_run has no partition_key, the name resolves to the outer NULL.
(
  SELECT (
    SELECT {{reason}}
    FROM dag_run AS run
    WHERE run.id = {{dag_run_id}}
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
)

-- name: is_not_plainly_triggered()
-- One such reason.
CASE
  WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
END

-- name: started_empty()
-- Another. A rule with no lower bound of its own would give such a run the next run's events.
CASE
  WHEN run.start_date IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
  THEN 'the run started with no events, and would take those of the next run'
END
