-- Keeps the events of failed runs, so that they are still known once the run has been deleted.

-- name: asset_link_outcomes()
-- Looks at the runs among how_many ids from last_run_id down. It notes those that have failed, and forgets those that
-- have since succeeded. Returns the id to go on from, or NULL at the end. While another transaction sweeps, it looks at none.
PROCEDURE (last_run_id id, how_many count) RETURNS (next_run_id integer)
DECLARE
  v_swept_id, v_last_id, v_first_id, v_changes, v_successes, v_oldest_change, v_next_run_id integer;
  v_ids text;
BEGIN
  {{guards.require_any_transaction()}}
  {{steps.take_write_lock()}}

  SELECT MAX(id), MAX(id) - p_how_many + 1 FROM dag_run WHERE id <= p_last_run_id INTO v_last_id, v_first_id;
  SELECT v_last_id INTO v_next_run_id;
  SELECT swept_id FROM asset_link_progress {{steps.for_update_skip_locked()}} INTO v_swept_id;
  IF v_swept_id IS NOT NULL THEN
    SELECT {{spelling.json_list(item="id")}}, COUNT(*), COUNT(CASE state WHEN 'success' THEN 1 END), MIN(id)
    FROM (
      SELECT run.id, run.state
      FROM dag_run AS run
      WHERE run.id BETWEEN v_first_id AND v_last_id AND CASE run.state
        WHEN 'failed' THEN NOT {{is_noted(locking="")}} AND {{scans.last_link(dag_run_id="run.id")}} IS NOT NULL
        WHEN 'success' THEN {{is_noted(locking=steps.for_update_skip_locked())}}
      END
      ORDER BY run.id DESC
      LIMIT {{most_changes()}}
    ) AS changed
    INTO v_ids, v_changes, v_successes, v_oldest_change;

    IF v_changes > v_successes THEN
      INSERT INTO asset_link_failed_run (dag_id, run_id, dag_run_id, failed_at, last_event_id, event_ids)
      SELECT run.dag_id, run.run_id, run.id, {{model/runs.ended_at(run="run")}}, {{scans.last_link(dag_run_id="run.id")}},
        (SELECT {{spelling.json_list(item="event_id")}} FROM dagrun_asset_event WHERE dag_run_id = run.id)
      FROM ({{spelling.numbers(array="v_ids")}}) AS changed
      {{scans.join_in_this_order()}} dag_run AS run ON run.id = changed.id
      WHERE COALESCE(run.state, '') = 'failed'
      {{steps.unless_there(table="asset_link_failed_run", column="dag_run_id")}};
    END IF;

    IF v_successes > 0 THEN
      -- In two steps, since on MySQL a DELETE would lock the run that it asks about.
      UPDATE asset_link_failed_run SET last_event_id = NULL
      WHERE {{scans.is_in(value="dag_run_id", set=spelling.numbers(array="v_ids"))}} IS TRUE AND (
        SELECT state = 'success' AND run_id = asset_link_failed_run.run_id FROM dag_run WHERE id = asset_link_failed_run.dag_run_id
      );
      {{steps.delete_unlocked(table="asset_link_failed_run", key="dag_id, run_id", condition="last_event_id IS NULL")}}
    END IF;

    SELECT MAX(id) FROM dag_run WHERE id < CASE WHEN v_changes = {{most_changes()}} THEN v_oldest_change ELSE v_first_id END
    INTO v_next_run_id;
  END IF;
  RETURN SELECT v_next_run_id AS next_run_id;
END

-- name: most_changes()
-- A failed run may have very many events, and the scheduler waits for this call.
10

-- name: is_noted(locking)
((SELECT 1 FROM asset_link_failed_run AS noted WHERE noted.dag_id = run.dag_id AND noted.run_id = run.run_id {{locking}}) IS NOT NULL)
