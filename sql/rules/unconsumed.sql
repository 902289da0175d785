-- The default rule for Airflow 3.0 to 3.3: a run takes what its Dag is owed, by every route.

-- name: asset_link_unconsumed()
-- Links a run to every event that its Dag is owed, and moves the Dag's mark and the run's run_after past them.
-- It clears the Dag's queue. Airflow 3.0 to 3.3.
PROCEDURE (dag_run_id id, catchup boolean, lookback_seconds count) RETURNS (linked integer, consumed integer)
DECLARE
  {{variables()}}
BEGIN
  {{require_schema()}}
  {{guards.require_fresh_snapshots(rule="unconsumed")}}
  {{guards.lock_dag()}}
  {{rules/checks.unlinked_run(misfit=misfit(), more="")}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.dag_id()))}}
  RETURN {{answer()}};
END

-- name: variables()
{{rules/owed.variables()}}
v_may_bar_events, v_has_reference boolean;
v_barred, v_late text;

-- name: statements(dag_id)
-- The whole backlog is about to be read, so the sweep may read it too.
{{rules/owed.open_mark(dag_id, catchup="p_catchup", most_events=rules/common.highest_id())}}
{{note_unswept_late_events(dag_id)}}

INSERT {{times.in_utc()}} INTO dagrun_asset_event (dag_run_id, event_id)
SELECT p_dag_run_id, waiting.id
FROM (
  {{rules/owed.events(dag_id, is_had=is_shared(dag_id))}}
) AS waiting
ORDER BY waiting.timestamp, waiting.id;

{{rules/owed.measure(links=links())}}
{{cover_links()}}
{{rules/owed.move_mark(dag_id, links=links(), last_run_id="p_dag_run_id", counts="v_links > 0", is_replayed=rules/replay.is_in_this_run())}}
{{clear_queue(dag_id, if="v_links > 0 OR v_swept_id IS NOT NULL")}}

{{bar_other_teams(dag_id, answer=answer())}}

-- name: answer()
SELECT v_links AS linked, v_links AS consumed

-- name: note_unswept_late_events(dag_id)
-- Whoever holds the sweep's lock may never commit, so without it we look for this Dag's late events ourselves.
IF v_swept_id IS NULL THEN
  SELECT {{times.in_utc()}} {{spelling.json_list(item="e.id")}}
  FROM ({{rules/sweep.next_ids()}}) AS unswept
  {{scans.join_events_between(first_id="unswept.first_id", last_id="unswept.last_id")}}
  WHERE {{rules/owed.is_late(came_by_alias=rules/routes.came_by_alias(dag_id, event_id="e.id"))}}
    AND {{rules/owed.waits(dag_id, is_had=rules/owed.is_consumed(dag_id))}}
  INTO v_late;
END IF;
IF v_late <> '[]' THEN
  {{steps.unless_blocked(name="late", statements=rules/marks.note_at_once(rows=listed_events(dag_id, ids="v_late"), state="'owed'"))}}
END IF;

-- name: links()
SELECT event_id AS id FROM dagrun_asset_event WHERE {{scans.is_of_run(link_run_id="dag_run_id", dag_run_id="p_dag_run_id")}}

-- name: is_shared(dag_id)
-- Whether a run that Airflow linked has the event `e`.
(CASE WHEN e.id <= v_shared_up_to THEN {{rules/owed.is_consumed(dag_id)}} ELSE FALSE END)

-- name: cover_links()
-- Airflow's own window can then take over from this run, and repeat nothing.
UPDATE {{times.in_utc()}} dag_run SET run_after = LEAST(v_newest_link_at, {{times.clock()}})
WHERE id = p_dag_run_id AND run_after < LEAST(v_newest_link_at, {{times.clock()}}) AND v_links > 0;

-- name: clear_queue(dag_id, if)
-- With no link and no sweep, a row may stand for a late event that another scheduler is just noting.
IF {{if}} THEN
  {{steps.delete_unlocked_queue_rows(dag_id)}}
END IF;

-- name: bar_other_teams(dag_id, answer)
SELECT FALSE, {{has_reference(dag_id)}} INTO v_may_bar_events, v_has_reference;
IF v_has_reference THEN
  {{guards.find_column(table="dag_schedule_asset_reference", column="allow_producer_teams", into="v_may_bar_events")}}
END IF;
{{steps.return_unless(condition="v_may_bar_events", answer)}}
-- It takes links back, since the statement that writes them must prepare where the teams' tables are missing.
IF v_may_bar_events THEN
  SELECT {{spelling.json_list(item="link.event_id")}}
  FROM dagrun_asset_event AS link
  WHERE link.dag_run_id = p_dag_run_id AND EXISTS ({{rules/teams.exist()}})
    AND {{passes_teams(dag_id, event_id="link.event_id", is_allowed=rules/teams.allowed(dag_id, event_id="link.event_id"))}} IS NOT TRUE
  INTO v_barred;
  DELETE FROM dagrun_asset_event
  WHERE dag_run_id = p_dag_run_id AND {{scans.is_in(value="event_id", set=spelling.numbers(array="v_barred"))}} IS TRUE;
  {{rules/marks.overrule(rows=listed_events(dag_id, ids="v_barred"), state="'unknown'", dag_run_id="NULL")}};
  SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id INTO v_links;
END IF;

-- name: listed_events(dag_id, ids)
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp FROM {{scans.events_of(ids=spelling.numbers(array=ids))}}

-- name: has_reference(dag_id)
(
  EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = {{dag_id}})
  OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = {{dag_id}})
)

-- name: passes_teams(dag_id, event_id, is_allowed)
-- Where Airflow has a team filter, its window takes direct and alias events whatever their team.
-- References are what this rule adds, so those must be known to have passed the filter.
(
  {{is_allowed}}
  OR (SELECT asset_id FROM asset_event WHERE id = {{event_id}}) IN ({{rules/common.direct_assets(dag_id)}})
  OR {{rules/routes.came_by_alias(dag_id, event_id)}}
)

-- name: misfit()
-- Why the dag_run row `run` cannot take this rule, or NULL.
COALESCE(
  {{rules/window.misfit()}},
  {{rules/common.started_empty()}}
)

-- name: require_schema()
{{rules/window.require_schema(rule="unconsumed")}}

-- name: rights()
{{rules/common.schedule_rights()}}
UNION SELECT 'DELETE', 'dagrun_asset_event'
UNION SELECT 'INSERT', 'asset_dag_run_queue'
UNION SELECT 'UPDATE', 'asset_dag_run_queue'
UNION SELECT 'DELETE', 'asset_dag_run_queue'
