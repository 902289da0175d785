-- What one Dag is owed, and how its mark moves once runs have had some of it. The routines that link, record and resume share this.

-- name: mark_variables()
{{guards.variables()}}
v_since, v_mark_at time;
v_mark_id, v_alias_mark_id, v_shared_up_to integer;
v_assets text;
v_keeps_aliases boolean;

-- name: variables()
{{mark_variables()}}
{{rules/sweep.progress_variables()}}
v_mark_is_current, v_run_is_new, v_may_settle boolean;
v_links, v_highest_link_id, v_passed_id, v_alias_passed_id integer;
v_oldest_link_at, v_newest_link_at, v_passed_at time;

-- name: open_mark(dag_id, catchup, most_events)
-- A mark is current if the Dag has had no run, and no new version, since the run that last moved it.
SELECT {{times.in_utc()}}
  (
    SELECT {{rules/marks.has_its_run()}} AND NOT {{scans.has_later_run(dag_id, after_id="mark.dag_run_id", other_than="p_dag_run_id")}}
      AND ((SELECT created_at FROM dag_version WHERE dag_id = {{dag_id}} ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS NOT TRUE
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = {{dag_id}}
  ) IS TRUE,
  NOT {{rules/marks.takes_in_run()}}
FROM dag_run AS run
WHERE run.id = p_dag_run_id
INTO v_mark_is_current, v_run_is_new;
IF NOT v_mark_is_current THEN
  {{steps.call(
    routine="asset_link_resume", arguments="p_dag_run_id, {{catchup}}, p_lookback_seconds",
    statements=rules/resume.statements(dag_id, catchup))}}
END IF;

{{rules/sweep.call(most_events)}}

{{read_mark(dag_id)}}

-- name: read_mark(dag_id)
SELECT {{times.in_utc()}} since, event_at, event_id, alias_event_id, shared_up_to
FROM asset_link_mark WHERE dag_id = {{dag_id}} {{steps.for_update()}}
INTO v_since, v_mark_at, v_mark_id, v_alias_mark_id, v_shared_up_to;

SELECT {{spelling.json_list(item="asset_id")}}, {{rules/common.keeps(dag_id, kind="alias")}}
FROM (
  {{rules/common.assets(dag_id)}}
) AS assets
INTO v_assets, v_keeps_aliases;

-- name: events(dag_id, is_had)
-- (id, timestamp) of all that the Dag's next run takes, if it has no cap.
{{beyond_mark(dag_id, until=times.end_of_time(), until_id=rules/common.highest_id(), is_had)}}
UNION ALL
{{rules/marks.due_events(dag_id)}}

-- name: beyond_mark(dag_id, until, until_id, is_had)
-- (id, timestamp) of the events beyond the mark that have no exception: those of the Dag's assets up to the time `until`,
-- and those of its aliases up to the id `until_id`. `is_had` is a condition on the event `e`.
SELECT e.id, e.timestamp
FROM (
  {{on_assets(until)}}
  UNION ALL
  SELECT e.id, e.timestamp
  {{through_aliases(dag_id, until_id)}}
) AS e
WHERE {{waits(dag_id, is_had)}}

-- name: on_assets(until)
SELECT e.id, e.timestamp
FROM (
  {{scans.events_in(ranges=asset_ranges(until))}}
) AS e
WHERE {{is_beyond_mark_of_assets()}}

-- name: asset_ranges(until)
SELECT id AS asset_id, v_mark_at AS since, {{until}} AS until
FROM ({{spelling.numbers(array="v_assets")}}) AS assets

-- name: through_aliases(dag_id, until_id)
-- From the FROM clause on.
FROM {{scans.events_of(ids=scans.alias_events(dag_id, span="SELECT v_alias_mark_id + 1 AS first_id, {{last_alias_id(until_id)}} AS last_id"))}}
WHERE {{comes_only_by_alias()}}

-- name: last_alias_id(until_id)
CASE WHEN v_keeps_aliases THEN {{until_id}} ELSE 0 END

-- name: is_beyond_mark_of_assets()
(e.timestamp > v_mark_at OR e.id > v_mark_id)

-- name: comes_only_by_alias()
e.timestamp > v_since AND NOT {{scans.is_in(value="e.asset_id", set=spelling.numbers(array="v_assets"))}}

-- name: waits(dag_id, is_had)
NOT {{is_had}}
  AND {{rules/marks.exception(dag_id, event_id="e.id", event_at="e.timestamp")}} IS NULL

-- name: is_consumed(dag_id)
{{scans.consumed(dag_id, event_id="e.id")}}

-- name: is_in_this_run(event_id)
((SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id AND event_id = {{event_id}}) IS NOT NULL)

-- name: for_dag(dag_id, events)
SELECT {{dag_id}} AS dag_id, own.id, own.timestamp
FROM (
  {{events}}
) AS own

-- name: measure(links)
-- How far the links take the mark. It passes only what has been swept, so it stays put if the sweep was not ours.
SELECT {{times.in_utc()}} COUNT(*), MIN(e.timestamp), MAX(e.timestamp), MAX(e.id),
  MAX(CASE WHEN e.timestamp <= v_swept_at THEN e.timestamp END), {{rules/common.highest_id()}},
  LEAST(COALESCE(MAX(e.id), 0), COALESCE(v_swept_id, 0))
FROM {{scans.events_of(ids=links)}}
INTO v_links, v_oldest_link_at, v_newest_link_at, v_highest_link_id, v_passed_at, v_passed_id, v_alias_passed_id;

-- name: move_mark(dag_id, links, last_run_id, counts, is_replayed)
-- `is_replayed` says whether an exception that was asked for again is among the new links.
IF v_passed_at > v_mark_at OR (v_passed_at = v_mark_at AND v_passed_id > v_mark_id) THEN
  SELECT v_passed_at, v_passed_id INTO v_mark_at, v_mark_id;
END IF;
SELECT GREATEST(v_alias_mark_id, v_alias_passed_id) INTO v_alias_mark_id;

UPDATE {{times.in_utc()}} asset_link_mark
SET event_at = v_mark_at, event_id = v_mark_id, alias_event_id = v_alias_mark_id, asset_ids = v_assets,
  linked_at = GREATEST(linked_at, COALESCE(
    (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = {{last_run_id}} AND v_run_is_new), linked_at))
WHERE dag_id = {{dag_id}};
-- Without the sweep's lock, the run is left for a scheduler to record once it has that lock. It deletes an empty one.
IF v_run_is_new AND v_swept_id IS NOT NULL AND {{counts}} THEN
  UPDATE {{times.in_utc()}} asset_link_mark
  SET dag_run_id = {{last_run_id}}, run_id = (SELECT run_id FROM dag_run WHERE id = {{last_run_id}}),
    run_after = GREATEST(run_after, {{rules/common.run_after_of_run(dag_run_id=last_run_id)}})
  WHERE dag_id = {{dag_id}};
END IF;

-- What has been delivered has a row only until the mark has passed it.
IF v_newest_link_at > v_mark_at OR v_highest_link_id > LEAST(v_mark_id, v_alias_mark_id) THEN
  {{rules/marks.note(rows=links_beyond_mark(dag_id, links), state="'delivered'", dag_run_id=last_run_id)}};
END IF;
-- Asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
SELECT {{times.in_utc()}} EXISTS (SELECT 1 FROM asset_link_exception WHERE {{is_open_among_links(dag_id)}}) INTO v_may_settle;
IF v_may_settle THEN
  UPDATE {{times.in_utc()}} asset_link_exception
  SET state = CASE WHEN again_at IS NULL THEN 'delivered' ELSE 'replayed' END, dag_run_id = {{last_run_id}}
  WHERE {{is_open_among_links(dag_id)}}
    AND CASE WHEN again_at IS NULL THEN {{scans.consumed(dag_id, event_id="asset_link_exception.event_id")}} ELSE {{is_replayed}} END;
END IF;
IF v_swept_id IS NOT NULL THEN
  {{rules/marks.delete_unlocked(condition=is_passed(dag_id))}}
END IF;

-- name: is_open_among_links(dag_id)
dag_id = {{dag_id}} AND event_at BETWEEN v_oldest_link_at AND v_newest_link_at AND state NOT IN ('delivered', 'replayed', 'doubled')

-- name: is_passed(dag_id)
state = 'delivered' AND dag_id = {{dag_id}} AND event_at <= v_mark_at AND {{is_behind_mark(event_id="event_id", event_at="event_at")}}

-- name: links_beyond_mark(dag_id, links)
-- Without the sweep's lock, a late one is left to the sweep, whose row for it we might otherwise wait for.
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{scans.events_of(ids=links)}}
WHERE NOT {{is_behind_mark(event_id="e.id", event_at="e.timestamp")}}
  AND (v_swept_id IS NOT NULL OR NOT {{is_late(came_by_alias="TRUE")}})

-- name: is_late(came_by_alias)
-- Whether the mark has passed the event `e` on the route by which it comes.
CASE
  WHEN e.timestamp <= v_since THEN FALSE
  WHEN {{scans.is_in(value="e.asset_id", set=spelling.numbers(array="v_assets"))}} THEN (e.timestamp, e.id) <= (v_mark_at, v_mark_id)
  ELSE e.id <= v_alias_mark_id AND {{came_by_alias}}
END

-- name: is_behind_mark(event_id, event_at)
({{rules/marks.is_behind(event_id, event_at, mark_at="v_mark_at", mark_id="v_mark_id", alias_mark_id="v_alias_mark_id")}})
