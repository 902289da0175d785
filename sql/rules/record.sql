-- The record of deliveries: what each Dag has had, kept where deleting a run cannot reach it.
-- A recent run is a row of asset_link_run, with a list of its events. Once no event can still commit among
-- those, the row is folded into asset_link_stretch, where one row stands for an unbroken line of events.
-- Everything here matches on an event's time as well as its id, since `airflow db reset` starts the ids again.

-- name: forget_if_empty(dag_id, dag_run_id, made_at)
-- The run may have been linked since.
DELETE {{scans.in_utc()}} FROM asset_link_run
WHERE dag_id = {{dag_id}} AND made_at = {{made_at}} AND dag_run_id = {{dag_run_id}} AND event_count = 0

-- name: made_at(dag_run_id)
(SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = {{dag_run_id}})

-- name: add_run(dag_id, dag_run_id, made_at)
INSERT {{scans.in_utc()}} INTO asset_link_run
  (dag_id, made_at, run_id, dag_run_id, complete_since, event_count, first_event_at, last_event_at, event_ids)
SELECT
  run.dag_id, {{made_at}}, run.run_id, run.id,
  CASE
    WHEN newest.dag_run_id IS NULL OR {{scans.has_run_between(dag_id, after_id="newest.dag_run_id", before_id=dag_run_id)}}
    THEN run.run_after
    ELSE newest.complete_since
  END,
  had.event_count, had.first_event_at, had.last_event_at, had.event_ids
FROM dag_run AS run
CROSS JOIN (
  SELECT
    COUNT(*) AS event_count, MIN(e.timestamp) AS first_event_at, MAX(e.timestamp) AS last_event_at,
    {{spelling.id_list(id="e.id")}} AS event_ids
  FROM dagrun_asset_event AS link
  {{scans.join_event(event_id="link.event_id")}}
  WHERE link.dag_run_id = {{dag_run_id}}
) AS had
LEFT JOIN (
  SELECT dag_run_id, complete_since, made_at FROM asset_link_run WHERE dag_id = {{dag_id}} ORDER BY made_at DESC, run_id DESC LIMIT 1
) AS newest ON TRUE
WHERE run.id = {{dag_run_id}} AND CASE
  WHEN newest.made_at >= {{made_at}} THEN NOT {{is_recorded(dag_id, made_at, run_id="run.run_id")}}
  ELSE TRUE
END

-- name: is_recorded(dag_id, made_at, run_id)
-- The oldest rows are the ones that are folded.
(
  EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = {{dag_id}} AND made_at = {{made_at}} AND run_id = {{run_id}})
  OR (
    EXISTS (SELECT 1 FROM asset_link_stretch WHERE dag_id = {{dag_id}})
    AND NOT EXISTS (SELECT 1 FROM asset_link_run WHERE dag_id = {{dag_id}} AND made_at <= {{made_at}})
  )
)

-- name: misfit()
-- Why the dag_run row `run` has no place in the record, or NULL.
CASE
  WHEN run.run_type NOT IN ('asset_triggered', 'scheduled') THEN 'the run is neither asset-triggered nor asset-gated'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned, and the key log is its record'
END

-- name: listed_events(which_dags, which_runs)
-- The events in the lists of those rows `noted` of asset_link_run. `which_dags` is a condition on dag_id.
SELECT dags.dag_id, e.id, e.asset_id, e.timestamp, noted.dag_run_id, noted.run_id
FROM {{dags(which_dags)}}
{{scans.then()}} asset_link_run AS noted ON noted.dag_id = dags.dag_id AND {{which_runs}}
{{spelling.join_ids(list="noted.event_ids")}}
{{scans.join_event(event_id="listed.value")}}
WHERE e.timestamp <= noted.last_event_at

-- name: is_gone()
-- Of the run `noted`. SQLite gives a deleted run's id to the next one.
((SELECT run_id FROM dag_run WHERE id = noted.dag_run_id) = noted.run_id) IS NOT TRUE

-- name: folded_events(which_dags, which_stretches, since, until)
-- The events of those rows `stretch`, once for each. Both ends are included.
SELECT folded.dag_id, folded.id, folded.asset_id, folded.timestamp
FROM (
  {{scans.events_in(ranges=stretches(which_dags, which_stretches, since, until))}}
) AS folded
WHERE (folded.timestamp, folded.id) >= (folded.first_at, folded.first_id)
  AND (folded.timestamp, folded.id) <= (folded.last_at, folded.last_id)
  AND (NOT folded.by_alias OR {{rules/routes.came_by_alias(dag_id="folded.dag_id", event_id="folded.id")}})

-- name: stretches(which_dags, which_stretches, since, until)
SELECT
  dags.dag_id, asset_id, by_alias, first_at, first_id, last_at, last_id,
  CASE WHEN first_at < {{since}} THEN {{since}} ELSE first_at END AS since,
  CASE WHEN last_at > {{until}} THEN {{until}} ELSE last_at END AS until
FROM {{dags(which_dags)}}
{{scans.then()}} asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id
WHERE last_at >= {{since}} AND first_at <= {{until}} AND {{which_stretches}}

-- name: delivered(which_dags, since, until)
-- The events that the Dags have had, of which Airflow may have no link left.
SELECT dag_id, id FROM ({{listed_events(which_dags, which_runs=gone_between(since, until))}}) AS of_gone_runs
UNION ALL
SELECT dag_id, id FROM ({{folded_events(which_dags, which_stretches="times = 1", since, until)}}) AS of_old_runs

-- name: gone_between(since, until)
noted.last_event_at >= {{since}} AND noted.first_event_at <= {{until}} AND {{is_gone()}}

-- name: dismissed(which_dags, since, until)
SELECT dags.dag_id, event_id AS id
FROM {{dags(which_dags)}}
{{scans.then()}} asset_link_dismissal AS dismissal ON dismissal.dag_id = dags.dag_id
WHERE event_at BETWEEN {{since}} AND {{until}} AND event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)

-- name: is_dismissed(dag_id, event_id, event_at)
((
  SELECT 1 FROM asset_link_dismissal AS dismissal
  WHERE dismissal.dag_id = {{dag_id}} AND dismissal.event_at = {{event_at}} AND dismissal.event_id = {{event_id}}
) IS NOT NULL)

-- name: spared(dag_id, since, until)
-- Ids of the events that need no run of the Dag, whatever its links say.
SELECT id FROM ({{delivered(which_dags="dag_id = {{dag_id}}", since, until)}}) AS delivered
UNION ALL
SELECT id FROM ({{dismissed(which_dags="dag_id = {{dag_id}}", since, until)}}) AS dismissed

-- name: subscribed_since(dag_id)
-- A time at which the Dag was scheduled on assets, or NULL.
(SELECT complete_since FROM asset_link_run WHERE dag_id = {{dag_id}} ORDER BY made_at LIMIT 1)

-- name: first_events(which_dags)
-- For each asset, among others, the time of the first event that Airflow may have no link left of.
SELECT dag_id, id, asset_id, timestamp FROM ({{listed_events(which_dags, which_runs=is_gone())}}) AS of_gone_runs
UNION ALL
SELECT dags.dag_id, first_id, asset_id, first_at
FROM {{dags(which_dags)}}
{{scans.then()}} asset_link_stretch AS stretch ON stretch.dag_id = dags.dag_id

-- name: dags(which_dags)
-- Ids come from Airflow's table, so that on MySQL they have its collation and can use its indexes.
(SELECT dag_id FROM dag WHERE {{which_dags}}) AS dags

-- name: rights()
-- To keep the record. Without these, runs are linked all the same.
SELECT privilege, table_name
FROM (SELECT 'SELECT' AS privilege UNION SELECT 'INSERT' UNION SELECT 'DELETE') AS privileges
CROSS JOIN (SELECT 'asset_link_run' AS table_name UNION SELECT 'asset_link_stretch') AS kept
UNION SELECT 'SELECT', 'asset_link_dismissal'
