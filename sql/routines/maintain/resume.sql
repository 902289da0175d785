-- name: asset_link_resume()
-- Starts the mark of a run's Dag, or readies it for runs that were made or deleted without us, or for a new schedule.
-- The routines that link and record call it. It returns nothing.
PROCEDURE (dag_run_id id, catchup boolean, lookback_seconds count)
DECLARE
  v_dag_id dag;
  v_run_after, v_dag_made_at, v_last_gain_at, v_earliest_gain_at, v_doubt_until time;
  v_dag_is_new, v_has_mark boolean;
  {{model/mark.variables(mark="v_mark")}}
BEGIN
  {{guards.require_any_transaction()}}
  {{guards.require_run(
    dag_run_id="p_dag_run_id", misfit=model/runs.misfit(dag_run_id="p_dag_run_id", reason=model/mark.cannot_cover()), into="v_dag_id, v_run_after")}}

  SELECT {{model/mark.is_of_a_deleted_dag(dag_id="v_dag_id", other_than="p_dag_run_id")}}
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = v_dag_id
  INTO v_dag_is_new;
  IF v_dag_is_new THEN
    DELETE FROM asset_link_mark WHERE dag_id = v_dag_id;
    SELECT MIN(created_at) FROM dag_version WHERE dag_id = v_dag_id INTO v_dag_made_at;
    -- A replay that was asked for since then is the new Dag's.
    DELETE FROM asset_link_exception
    WHERE dag_id = v_dag_id AND state <> 'dismissed' AND (again_at >= v_dag_made_at) IS NOT TRUE;
    DELETE FROM asset_link_failed_run WHERE dag_id = v_dag_id;
    DELETE FROM asset_link_pause WHERE dag_id = v_dag_id;
  END IF;

  SELECT COUNT(*) > 0 FROM asset_link_mark WHERE dag_id = v_dag_id {{steps.for_share()}} INTO v_has_mark;
  IF NOT v_has_mark THEN
    SELECT {{model/mark.start(dag_id="v_dag_id", run_after="v_run_after", catchup="p_catchup")}}
    INTO v_mark_since;
    INSERT INTO asset_link_mark (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
    SELECT v_dag_id, v_mark_since, v_mark_since, {{spelling.highest_id()}}, 0, 0, '', v_mark_since, v_mark_since;
  END IF;

  -- Runs that Airflow has linked may have events that are beyond the mark.
  SELECT CASE
    WHEN NOT {{model/mark.has_its_run()}} THEN ({{highest_link()}} WHERE run.dag_id = v_dag_id)
    WHEN {{scans.has_later_run(dag_id="v_dag_id", after_id="mark.dag_run_id", other_than="p_dag_run_id")}}
    THEN ({{highest_link()}} WHERE run.id > mark.dag_run_id AND COALESCE(run.dag_id, '') = v_dag_id)
    ELSE {{scans.last_link(dag_run_id="p_dag_run_id")}}
  END, CASE WHEN NOT p_catchup THEN {{model/schedule_changes.last_gain_at(dag_id="v_dag_id")}} END
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = v_dag_id
  INTO v_mark_max_id_linked_by_airflow, v_last_gain_at;
  UPDATE asset_link_mark SET shared_up_to = v_mark_max_id_linked_by_airflow
  WHERE dag_id = v_dag_id AND shared_up_to < v_mark_max_id_linked_by_airflow;

  -- The mark is about to pass events whose asset has left the schedule.
  {{model/mark.add_exceptions(rows=model/schedule_changes.still_waiting(dag_id="v_dag_id"), state="'lost'", dag_run_id="NULL")}};

  -- If the mark's run has been cleaned, so may later ones have been. Old events up to the first run that is left may be theirs.
  SELECT MIN(LEAST(run.run_after, {{times.seconds_before(time=times.clock(), seconds="p_lookback_seconds")}}))
  FROM asset_link_mark AS mark
  {{scans.join_in_this_order()}} dag_run AS run ON run.dag_id = v_dag_id AND run.run_after > mark.run_after
  WHERE mark.dag_id = v_dag_id AND mark.dag_run_id > 0 AND NOT {{model/mark.has_its_run()}}
    AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id LIMIT 1) = 1
  INTO v_doubt_until;
  IF v_doubt_until > {{times.beginning_of_time()}} OR v_last_gain_at IS NOT NULL THEN
    {{model/mark.read(dag_id="v_dag_id", mark="v_mark")}}
    -- The Dag is not owed what came before its schedule gained the asset.
    IF v_last_gain_at IS NOT NULL THEN
      SELECT {{model/schedule_changes.earliest_gain_at(dag_id="v_dag_id")}}
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = v_dag_id
      INTO v_earliest_gain_at;
      {{model/mark.add_exceptions(state="'delivered'", dag_run_id="NULL", rows=before_the_gain(
        dag_id="v_dag_id", mark="v_mark", until="v_last_gain_at", earliest_gain_at="v_earliest_gain_at"))}};
    END IF;
    IF v_doubt_until > {{times.beginning_of_time()}} THEN
      {{model/mark.add_exceptions(rows=unlinked_until(dag_id="v_dag_id", mark="v_mark", until="v_doubt_until"), state="'unknown'", dag_run_id="NULL")}};
    END IF;
  END IF;
END

-- name: highest_link()
SELECT MAX({{scans.last_link(dag_run_id="run.id")}}) FROM dag_run AS run

-- name: unlinked_until(dag_id, mark, until)
{{model/mark.rows_for(dag_id, events=model/owed.beyond_mark(
  dag_id, mark, until, until_id=spelling.highest_id(), is_left_out=model/runs.is_consumed(dag_id)))}}
WHERE own.timestamp <= {{until}}

-- name: before_the_gain(dag_id, mark, until, earliest_gain_at)
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{scans.events_of(ids=ids_of(events=unlinked_until(dag_id, mark, until)))}}
WHERE {{model/schedule_changes.is_from_before_the_gain(dag_id, earliest_gain_at)}}

-- name: ids_of(events)
SELECT id FROM ({{events}}) AS listed_events
