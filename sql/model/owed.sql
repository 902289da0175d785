-- The default rule for Airflow 3.0 to 3.3: a run takes what its Dag is owed, by every route.
-- That is whatever lies beyond the Dag's mark, and the exceptions that are owed.

-- name: events(dag_id, mark, is_left_out)
-- (id, timestamp) of all that the Dag's next run takes, if it has no cap. `is_left_out` is a condition on the event `e`.
{{beyond_mark(dag_id, mark, until=times.end_of_time(), until_id=spelling.highest_id(), is_left_out)}}
UNION ALL
{{due_exceptions(dag_id)}}

-- name: beyond_mark(dag_id, mark, until, until_id, is_left_out)
-- (id, timestamp) of the events beyond the mark that have no exception: those of the Dag's assets up to the time `until`,
-- and those of its aliases up to the id `until_id`.
SELECT e.id, e.timestamp
FROM (
  {{on_assets(mark, until)}}
  UNION ALL
  SELECT e.id, e.timestamp
  {{through_aliases(dag_id, mark, until_id)}}
) AS e
WHERE {{goes_by_the_mark(dag_id, is_left_out)}}

-- name: on_assets(mark, until)
SELECT e.id, e.timestamp
FROM (
  {{scans.events_in(ranges=asset_ranges(mark, until))}}
) AS e
WHERE {{is_after_the_marked_event(mark)}}

-- name: through_aliases(dag_id, mark, until_id)
-- From the FROM clause on.
FROM {{scans.events_of(ids=scans.alias_events(
  dag_id, span="SELECT {{mark}}_alias_event_id + 1 AS first_id, CASE WHEN {{mark}}_has_aliases THEN {{until_id}} ELSE 0 END AS last_id"))}}
WHERE {{comes_only_by_alias(mark)}}

-- name: asset_ranges(mark, until)
SELECT id AS asset_id, {{times.typed(time="{{mark}}_event_at")}} AS since, {{until}} AS until
FROM ({{spelling.numbers(array="{{mark}}_assets")}}) AS assets

-- name: is_after_the_marked_event(mark)
-- Of an event `e` that is no earlier than the mark.
(e.timestamp > {{mark}}_event_at OR e.id > {{mark}}_event_id)

-- name: comes_only_by_alias(mark)
e.timestamp > {{mark}}_since AND NOT {{scans.is_in(value="e.asset_id", set=spelling.numbers(array="{{mark}}_assets"))}}

-- name: goes_by_the_mark(dag_id, is_left_out)
NOT {{is_left_out}}
  AND {{model/mark.exception(dag_id, event_id="e.id", event_at="e.timestamp", column="state")}} IS NULL

-- name: already_linked_by_airflow(dag_id, mark)
-- Whether a run that we did not link has the event `e`. For most events the mark shows that none can. The others are mostly in
-- the runs since the mark's own, and reading those once is cheaper than reading every Dag's links to each event.
(CASE
  WHEN e.id > {{mark}}_max_id_linked_by_airflow THEN FALSE
  WHEN {{scans.is_in(value="e.id", set=unrecorded_links(dag_id))}} THEN TRUE
  ELSE {{model/runs.is_consumed(dag_id)}}
END)

-- name: unrecorded_links(dag_id)
SELECT link.event_id
FROM dag_run AS run
{{scans.join_links_of_run(dag_run_id="run.id")}}
WHERE run.id > {{model/mark.of_dag(dag_id, column="NULLIF(dag_run_id, 0)")}} AND COALESCE(run.dag_id, '') = {{dag_id}}

-- name: exceptions(dag_id, condition)
-- (id, timestamp) of the Dag's owed exceptions. `condition` is on the event `e`.
SELECT e.id, e.timestamp
FROM asset_link_exception AS noted
{{scans.join_event(event_id="noted.event_id")}}
WHERE noted.state = 'owed' AND noted.dag_id = {{dag_id}} AND e.timestamp = noted.event_at
  AND {{model/subscriptions.has_its_asset()}} AND {{condition}}

-- name: due_exceptions(dag_id)
-- Those of them that the next run takes.
{{exceptions(dag_id, condition=is_due(dag_id))}}

-- name: is_due(dag_id)
-- Of the exception `noted`, and its event `e`.
(noted.state = 'owed' AND (noted.again_at IS NOT NULL OR NOT {{model/runs.is_consumed(dag_id)}}))

-- name: is_late(mark, came_by_alias)
-- Whether the mark has passed the event `e` on the route by which it comes.
CASE
  WHEN e.timestamp <= {{mark}}_since THEN FALSE
  WHEN {{scans.is_in(value="e.asset_id", set=spelling.numbers(array="{{mark}}_assets"))}} THEN (e.timestamp, e.id) <= ({{mark}}_event_at, {{mark}}_event_id)
  ELSE e.id <= {{mark}}_alias_event_id AND {{came_by_alias}}
END

-- name: unswept_late_events(dag_id, mark)
-- From the FROM clause on: the events `e` that have committed behind the mark, and that the next sweep will note as owed.
-- A producer that was at work during the last sweep has its events in the newest gaps, or among the next ids.
FROM (
  SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 500) AS newest
  UNION ALL
  SELECT swept_id + 1, swept_id + {{model/mark.sweep_batch()}} FROM asset_link_progress
) AS unswept
{{scans.join_events_between(first_id="unswept.first_id", last_id="unswept.last_id")}}
WHERE {{is_late(mark, came_by_alias=model/subscriptions.came_by_alias(dag_id, event_id="e.id"))}}
  AND {{goes_by_the_mark(dag_id, is_left_out=model/runs.is_consumed(dag_id))}}

-- name: misfit()
-- Why the dag_run row `run` cannot take this rule, or NULL.
COALESCE(
  {{model/runs.is_not_plainly_triggered()}},
  {{model/runs.started_empty()}}
)
