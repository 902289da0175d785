-- Starts a Dag's mark, or readies it for what has happened since it last moved: runs made or deleted, or a new schedule.

-- name: asset_link_resume()
-- Starts the mark of a run's Dag, or readies it for runs that were made or deleted without us, or for a new schedule.
-- The routines that link and record call it. It returns nothing.
PROCEDURE (dag_run_id id, catchup boolean, lookback_seconds count)
DECLARE
  {{rules/owed.mark_variables()}}
  v_dag_is_new, v_has_mark boolean;
  v_dag_made_at, v_doubt_until time;
BEGIN
  {{guards.require_any_transaction()}}
  {{guards.require_run(misfit=rules/record.misfit())}}

  {{statements(dag_id=guards.dag_id(), catchup="p_catchup")}}
END

-- name: statements(dag_id, catchup)
-- Airflow deletes a Dag's runs, schedule and versions with it. A broken file costs it only the schedule.
SELECT {{times.in_utc()}} CASE
  WHEN {{rules/marks.has_its_run()}} OR {{schedule_made(dag_id)}} <= mark.linked_at THEN FALSE
  ELSE {{dag_made(dag_id)}} > mark.linked_at
    AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = {{dag_id}} AND id <> p_dag_run_id AND queued_at <= mark.linked_at)
END
FROM asset_link_mark AS mark
WHERE mark.dag_id = {{dag_id}}
INTO v_dag_is_new;
IF v_dag_is_new THEN
  DELETE FROM asset_link_mark WHERE dag_id = {{dag_id}};
  SELECT {{times.in_utc()}} {{dag_made(dag_id)}} INTO v_dag_made_at;
  -- A replay that was asked for since then is the new Dag's.
  DELETE {{times.in_utc()}} FROM asset_link_exception
  WHERE dag_id = {{dag_id}} AND state <> 'dismissed' AND (again_at >= v_dag_made_at) IS NOT TRUE;
  DELETE FROM asset_link_failed_run WHERE dag_id = {{dag_id}};
END IF;

SELECT COUNT(*) > 0 FROM asset_link_mark WHERE dag_id = {{dag_id}} {{steps.for_share()}} INTO v_has_mark;
IF NOT v_has_mark THEN
  SELECT {{times.in_utc()}} {{start(dag_id, run_after="v_run_after", catchup)}}
  INTO v_since;
  INSERT {{times.in_utc()}} INTO asset_link_mark
    (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
  SELECT {{dag_id}}, v_since, v_since, {{rules/common.highest_id()}}, 0, 0, '', v_since, v_since;
END IF;

SELECT CASE
  WHEN {{rules/marks.has_its_run()}}
  THEN ({{highest_link()}} WHERE run.id > mark.dag_run_id AND COALESCE(run.dag_id, '') = {{dag_id}})
  ELSE ({{highest_link()}} WHERE run.dag_id = {{dag_id}})
END
FROM asset_link_mark AS mark
WHERE mark.dag_id = {{dag_id}}
INTO v_shared_up_to;
UPDATE asset_link_mark SET shared_up_to = v_shared_up_to WHERE dag_id = {{dag_id}} AND shared_up_to < v_shared_up_to;

-- The mark is about to pass events whose asset has left the schedule.
{{rules/marks.note(rows=rules/left_schedule.still_waiting(dag_id), state="'lost'", dag_run_id="NULL")}};

-- If the mark's run has been cleaned, so may later ones have been. Old events up to the first run that is left may be theirs.
SELECT {{times.in_utc()}} MIN(LEAST(run.run_after, {{times.seconds_before(time=times.clock(), seconds="p_lookback_seconds")}}))
FROM asset_link_mark AS mark
{{scans.join_in_this_order()}} dag_run AS run ON run.dag_id = {{dag_id}} AND run.run_after > mark.run_after
WHERE mark.dag_id = {{dag_id}} AND mark.dag_run_id > 0 AND NOT {{rules/marks.has_its_run()}}
  AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id LIMIT 1) = 1
INTO v_doubt_until;
IF v_doubt_until > {{times.beginning_of_time()}} THEN
  {{rules/owed.read_mark(dag_id)}}
  {{rules/marks.note(rows=doubtful_events(dag_id), state="'unknown'", dag_run_id="NULL")}};
END IF;

-- name: dag_made(dag_id)
(SELECT MIN(created_at) FROM dag_version WHERE dag_id = {{dag_id}})

-- name: highest_link()
SELECT MAX({{scans.last_link(dag_run_id="run.id")}}) FROM dag_run AS run

-- name: doubtful_events(dag_id)
{{rules/owed.for_dag(dag_id, events=rules/owed.beyond_mark(
  dag_id, until="v_doubt_until", until_id=rules/common.highest_id(), is_had=rules/owed.is_consumed(dag_id)))}}
WHERE own.timestamp <= v_doubt_until

-- name: start(dag_id, run_after, catchup)
-- Where Airflow's window would start for a run at that time. Without catchup, a first run starts where the Dag subscribed.
COALESCE(
  {{scans.previous_run(dag_id, run_after)}},
  CASE WHEN NOT {{catchup}} THEN (
    SELECT MIN(since)
    FROM (
      SELECT {{schedule_made(dag_id)}} AS since
      UNION ALL
      -- Airflow makes the schedule rows anew after a Dag's file was broken, and leaves its definition and its queue rows.
      SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = {{dag_id}}) >= {{schedule_made(dag_id)}}) IS NOT TRUE
        THEN {{last_redefined(dag_id)}} END
      UNION ALL
      SELECT {{times.just_before(time=rules/common.event_that_queued(queue_row="queued"))}}
      FROM (
        SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} GROUP BY asset_id
      ) AS queued
      WHERE queued.created_at < {{schedule_made(dag_id)}}
    ) AS signs
  ) END,
  {{times.beginning_of_time()}}
)

-- name: schedule_made(dag_id)
(
  SELECT MIN(created_at)
  FROM (
    {{rules/common.schedule_rows(which_dags="dag_id = {{dag_id}}")}}
  ) AS schedule_row
  WHERE {{rules/common.keeps_kind(dag_id, column="kind")}}
)

-- name: last_redefined(dag_id)
-- The Dag has had today's schedule since then. Before 3.4 this reads the whole table, so ask it seldom.
(SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = {{dag_id}})
