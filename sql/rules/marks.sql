-- What our tables say of one event and one Dag. An exception decides, and where there is none, the mark does:
--   waiting    It is beyond the mark, and the Dag's next run takes it.
--   owed       The next run takes it, although it may be behind the mark: it came late, or was requeued or asked for again.
--   dismissed  It would be owed, but for an operator's word.
--   lost       No run has had it, and none takes it unasked.
--   unknown    The same, except that a run which is gone may have had it.
--   delivered  A run has had it. It needs a row only until the mark has passed it.
--   replayed   A run has had it once more, because an operator asked.
--   doubled    More than one run has had it, unasked.
-- Rows match on an event's time as well as its id, since `airflow db reset` starts the ids again.

-- name: state(dag_id, event_id, event_at)
-- NULL if the Dag has no mark, or the event is from before it.
COALESCE({{exception(dag_id, event_id, event_at)}}, (
  SELECT CASE
    WHEN {{is_behind(event_id, event_at, mark_at="mark.event_at", mark_id="mark.event_id", alias_mark_id="mark.alias_event_id")}} THEN 'delivered'
    ELSE 'waiting'
  END
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = {{dag_id}} AND {{event_at}} > mark.since
))

-- name: is_behind(event_id, event_at, mark_at, mark_id, alias_mark_id)
-- Whether a mark has passed the event, both among its assets' events and among its aliases'.
({{event_at}}, {{event_id}}) <= ({{mark_at}}, {{mark_id}}) AND {{event_id}} <= {{alias_mark_id}}

-- name: exception(dag_id, event_id, event_at)
{{of_exception(dag_id, event_id, event_at, column="state")}}

-- name: is_asked_again(dag_id, event_id, event_at)
-- Whether it is owed even if a run has it.
({{of_exception(dag_id, event_id, event_at, column="state = 'owed' AND again_at IS NOT NULL")}} IS TRUE)

-- name: of_exception(dag_id, event_id, event_at, column)
(SELECT {{column}} FROM asset_link_exception AS noted
  WHERE noted.dag_id = {{dag_id}} AND noted.event_at = {{times.as_key(time=event_at)}} AND noted.event_id = {{event_id}})

-- name: was_had(state)
({{state}} IN ('delivered', 'replayed', 'doubled')) IS TRUE

-- name: is_owed(state, event_at, last_run)
-- Of an event that no run links. A Dag's mark starts at its last run.
COALESCE({{state}} IN ('waiting', 'owed'), {{event_at}} > {{last_run}}, TRUE)

-- name: may_wait(dag_id)
-- Whether our tables leave the event `e` for a run to take, or know nothing of it.
COALESCE({{state(dag_id, event_id="e.id", event_at="e.timestamp")}}, 'waiting') IN ('waiting', 'owed')

-- name: of_dag(dag_id, column)
(SELECT {{column}} FROM asset_link_mark AS mark WHERE mark.dag_id = {{dag_id}})

-- name: has_its_run()
-- Of the row `mark`. SQLite gives a deleted run's id to the next one.
((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE

-- name: takes_in_run()
-- Whether the dag_run row `run` has been linked or recorded.
((
  SELECT run.id <= mark.dag_run_id AND ({{has_its_run()}} OR (run.id < mark.dag_run_id AND run.run_after <= mark.run_after))
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = run.dag_id
) IS TRUE)

-- name: owed_events(dag_id, condition)
-- (id, timestamp) of the Dag's owed exceptions. `condition` is on the event `e`.
SELECT e.id, e.timestamp
FROM asset_link_exception AS noted
{{scans.join_event(event_id="noted.event_id")}}
WHERE noted.state = 'owed' AND noted.dag_id = {{dag_id}} AND e.timestamp = noted.event_at
  AND {{rules/common.has_its_asset()}} AND {{condition}}

-- name: due_events(dag_id)
-- Those of them that the next run takes.
{{owed_events(dag_id, condition="(noted.again_at IS NOT NULL OR NOT {{rules/owed.is_consumed(dag_id)}})")}}

-- name: note(rows, state, dag_run_id)
-- Adds exceptions, and leaves alone those that are there. `rows` has a dag_id, and the id and timestamp of an event.
{{insert(rows, state, dag_run_id)}}
{{steps.unless_there(table="asset_link_exception", column="state")}}

-- name: note_at_once(rows, state)
-- The same inside `unless_blocked`, where another transaction may be noting the same events.
{{steps.lock_exceptions_at_once(rows)}}
{{note(rows, state, dag_run_id="NULL")}};

-- name: delete_unlocked(condition)
{{steps.delete_unlocked(table="asset_link_exception", key="dag_id, event_at, event_id", condition)}}

-- name: overrule(rows, state, dag_run_id)
-- The same, and changes those that are there.
{{insert(rows, state, dag_run_id)}}
{{steps.or_update(key="dag_id, event_at, event_id", assignments="state = {{state}}, dag_run_id = {{dag_run_id}}")}}

-- name: insert(rows, state, dag_run_id)
INSERT {{times.in_utc()}} INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT chosen.dag_id, chosen.timestamp, chosen.id, {{state}}, {{dag_run_id}}
FROM (
  {{rows}}
) AS chosen
