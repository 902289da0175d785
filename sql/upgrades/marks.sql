-- Version 0.2 kept each Dag's deliveries as lists and stretches. These two migrations turn them into marks and exceptions.
-- Both are safe to repeat, and do nothing to a database that never had that record.

-- name: marks_from_record()
-- Gives each Dag in the old record a mark, and an exception for each event that it missed or had twice.
{{install.with_old_record(statements=conversion(end=install.end()))}}

-- name: drop_record()
-- No routine reads the old record any more.
DROP TABLE IF EXISTS asset_link_run{{install.end()}}
DROP TABLE IF EXISTS asset_link_stretch{{install.end()}}

-- name: old_record(name, time, ids, end)
-- So that the statements below prepare where there is none.
CREATE TABLE IF NOT EXISTS asset_link_run (
  dag_id {{name}} PRIMARY KEY, made_at {{time}}, run_id {{name}}, dag_run_id BIGINT, complete_since {{time}},
  first_event_at {{time}}, last_event_at {{time}}, event_ids {{ids}}
){{end}}
CREATE TABLE IF NOT EXISTS asset_link_stretch (
  dag_id {{name}} PRIMARY KEY, asset_id BIGINT, by_alias BOOLEAN, first_at {{time}}, first_id BIGINT, last_at {{time}}, last_id BIGINT
){{end}}

-- name: conversion(end)
INSERT {{times.in_utc()}} INTO asset_link_progress (id, swept_id, swept_at, gaps_below, pruned_below)
SELECT 1, COALESCE((SELECT MAX(id) FROM asset_event), 0), {{times.clock()}}, 0, 0
WHERE EXISTS (SELECT 1 FROM asset_link_run) AND NOT EXISTS (SELECT 1 FROM asset_link_progress){{end}}

UPDATE {{times.in_utc()}} asset_link_progress SET swept_id_at = (SELECT timestamp FROM asset_event WHERE id = swept_id){{end}}

-- A producer may still commit one of the latest ids.
INSERT {{times.in_utc()}} INTO asset_link_gap (first_id, last_id, watched_until)
SELECT previous_id + 1, id - 1, {{times.seconds_before(time=times.clock(), seconds="(-3600)")}}
FROM (
  SELECT id, LAG(id) OVER (ORDER BY id) AS previous_id
  FROM (SELECT id FROM asset_event WHERE id <= (SELECT swept_id FROM asset_link_progress) ORDER BY id DESC LIMIT 10000) AS latest
) AS pairs
WHERE id > previous_id + 1 AND EXISTS (SELECT 1 FROM asset_link_run) AND NOT EXISTS (SELECT 1 FROM asset_link_mark){{end}}

INSERT {{times.in_utc()}} INTO asset_link_mark
  (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
SELECT
  recorded.dag_id, {{times.just_before(time="recorded.first_at")}}, CASE WHEN reached_at < swept_at THEN reached_at ELSE swept_at END,
  {{rules/common.highest_id()}}, swept_id,
  COALESCE(last_run.id, newest.dag_run_id), COALESCE(last_run.run_id, newest.run_id), reached_at, newest.made_at
FROM (
  SELECT dag_id, MIN(first_at) AS first_at, MAX(last_at) AS reached_at, MAX(dag_run_id) AS dag_run_id
  FROM (
    SELECT dag_id, complete_since AS first_at, complete_since AS last_at, NULL + 0 AS dag_run_id FROM asset_link_run
    UNION ALL
    SELECT dag_id, first_event_at, last_event_at, NULL FROM asset_link_run
    UNION ALL
    SELECT dag_id, first_at, last_at, NULL FROM asset_link_stretch
    UNION ALL
    SELECT dag_id, NULL, run_after, id FROM dag_run WHERE run_type = 'asset_triggered' AND {{is_recorded()}}
  ) AS spans
  GROUP BY dag_id
) AS recorded
JOIN ({{newest_of_each()}}) AS newest ON newest.dag_id = recorded.dag_id
LEFT JOIN dag_run AS last_run ON last_run.id = recorded.dag_run_id AND last_run.id >= newest.dag_run_id
CROSS JOIN asset_link_progress
WHERE TRUE
{{steps.unless_there(table="asset_link_mark", column="since")}}{{end}}

INSERT {{times.in_utc()}} INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
WITH dags AS (
  SELECT
    mark.*, newest.complete_since, mark.dag_run_id = newest.dag_run_id AS is_complete,
    {{scans.last_link(dag_run_id="mark.dag_run_id")}} AS last_link,
    (SELECT MAX(run_after) FROM dag_run WHERE dag_id = {{spelling.as_airflows(text="mark.dag_id")}} AND run_type = 'asset_triggered') AS last_run
  FROM asset_link_mark AS mark
  JOIN ({{newest_of_each()}}) AS newest ON newest.dag_id = mark.dag_id
  LIMIT {{rules/common.highest_id()}} -- Or each column is worked out again for each event.
),
counted AS (
  SELECT dag_id, id, SUM(records) AS records, MAX(links) AS links, MAX(dag_run_id) AS dag_run_id, MAX(is_subscribed) AS is_subscribed,
    MAX(by_time) AS by_time
  FROM (
    {{mentions()}}
  ) AS mentions
  GROUP BY dag_id, id
),
judged AS (
  SELECT counted.dag_id, e.timestamp, e.id, counted.dag_run_id, CASE
    WHEN records > 1 THEN 'doubled'
    WHEN records + links > 0 THEN CASE WHEN e.timestamp > event_at OR e.id > alias_event_id THEN 'delivered' END
    WHEN e.timestamp <= since OR e.id > alias_event_id THEN NULL
    -- Airflow's next window would take it, or it has committed late and queued the Dag.
    WHEN e.timestamp > COALESCE(last_run, event_at) AND (is_subscribed = 1 OR e.timestamp > event_at) OR (
      e.timestamp > complete_since AND e.timestamp > {{times.seconds_before(time="event_at", seconds="3600")}}
      AND EXISTS (
        SELECT 1 FROM asset_dag_run_queue
        WHERE asset_id = e.asset_id AND target_dag_id = {{spelling.as_airflows(text="dags.dag_id")}}
          AND (created_at <= dags.linked_at OR e.id > dags.last_link)
      )
    ) THEN CASE
      WHEN {{rules/dismiss.is_dismissed(dag_id="dags.dag_id", event_id="e.id", event_at="e.timestamp")}} THEN 'dismissed'
      WHEN e.timestamp <= event_at OR by_time = 0 THEN 'owed'
    END
    WHEN e.timestamp > complete_since AND is_complete THEN 'lost'
    ELSE 'unknown'
  END AS state
  FROM counted
  JOIN dags ON dags.dag_id = counted.dag_id
  {{scans.join_event(event_id="counted.id")}}
)
SELECT dag_id, timestamp, id, state, dag_run_id FROM judged WHERE state IS NOT NULL
{{steps.unless_there(table="asset_link_exception", column="state")}}{{end}}

-- The link asks only the exceptions, so a dismissed event that a run could still take needs one.
INSERT {{times.in_utc()}} INTO asset_link_exception (dag_id, event_at, event_id, state)
SELECT dismissal.dag_id, dismissal.event_at, dismissal.event_id, 'dismissed'
FROM asset_link_dismissal AS dismissal
LEFT JOIN (
  SELECT dag_id, MAX(run_after) AS last_run FROM dag_run WHERE run_type = 'asset_triggered' GROUP BY dag_id
) AS ran ON ran.dag_id = dismissal.dag_id
LEFT JOIN asset_link_mark AS mark ON mark.dag_id = dismissal.dag_id
WHERE (dismissal.event_at <= COALESCE(mark.event_at, ran.last_run)) IS NOT TRUE
  AND NOT {{scans.consumed(dag_id="dismissal.dag_id", event_id="dismissal.event_id")}}
{{steps.unless_there(table="asset_link_exception", column="state")}}{{end}}

-- name: newest_of_each()
SELECT dag_id, made_at, run_id, dag_run_id, complete_since
FROM (
  SELECT dag_id, made_at, run_id, dag_run_id, complete_since,
    ROW_NUMBER() OVER (PARTITION BY dag_id ORDER BY made_at DESC, run_id DESC) AS place
  FROM asset_link_run
) AS numbered
WHERE place = 1

-- name: is_recorded()
dag_id IN (SELECT dag_id FROM asset_link_run)

-- name: mentions()
-- A row for each way that a Dag's event is known: in a list, in a stretch, by a link, or by a subscription.
SELECT noted.dag_id, e.id, 1 AS records, 0 AS links, noted.dag_run_id, 0 AS is_subscribed, 0 AS by_time
FROM asset_link_run AS noted
{{spelling.join_ids(list="noted.event_ids")}}
{{scans.join_event(event_id="listed.value")}}
WHERE e.timestamp <= noted.last_event_at
UNION ALL
SELECT dag_id, id, 1, 0, NULL, 0, 0
FROM (
  {{scans.events_in(ranges="SELECT dag_id, asset_id, by_alias, first_id, last_id, first_at AS since, last_at AS until FROM asset_link_stretch")}}
) AS folded
WHERE (timestamp, id) >= (since, first_id) AND (timestamp, id) <= (until, last_id)
  AND (NOT by_alias OR {{rules/routes.came_by_alias(dag_id=spelling.as_airflows(text="folded.dag_id"), event_id="folded.id")}})
UNION ALL
SELECT dag_id, link.event_id, 0, 1, NULL, 0, 0
FROM dag_run AS run
{{scans.join_links_of_run(dag_run_id="run.id")}}
WHERE {{is_recorded()}}
UNION ALL
SELECT dag_id, event_id, 0, 0, NULL, CASE WHEN timestamp > created_at THEN 1 ELSE 0 END, CASE WHEN route = 'alias' THEN 0 ELSE 1 END
FROM (
  {{rules/routes.subscribed_events(which_dags=is_recorded(), which_events="TRUE")}}
) AS reached
UNION ALL
-- A Dag whose file is broken has no schedule rows, and keeps its condition.
SELECT dag_id, e.id, 0, 0, NULL, 1, 1
FROM dag
{{spelling.join_members(json="asset_expression", key="name")}}
{{scans.join_in_this_order()}} asset ON asset.name = {{spelling.item_text()}}
{{scans.join_in_this_order()}} asset_event AS e ON e.asset_id = asset.id
WHERE is_stale AND {{is_recorded()}}
