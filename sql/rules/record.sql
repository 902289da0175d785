-- Moves a Dag's mark past runs that Airflow's own rule has linked, and notes what they left out or repeated.

-- name: asset_link_record()
-- Moves a Dag's mark past a run that Airflow's own rule has linked, and past the Dag's later runs. What they left out
-- is noted as owed, and what they repeated as doubled. Call it in the transaction that links the run.
PROCEDURE (dag_run_id id, lookback_seconds count) RETURNS (recorded boolean)
DECLARE
  {{rules/owed.variables()}}
  v_last_run_id integer;
  v_may_repeat, v_may_lack_rows boolean;
BEGIN
  {{guards.require_any_transaction()}}
  {{guards.require_run(misfit=misfit())}}

  {{steps.all_or_nothing(statements=statements(dag_id=guards.dag_id()))}}
  RETURN SELECT TRUE AS recorded;
END

-- name: statements(dag_id)
{{rules/owed.open_mark(dag_id, catchup="FALSE", most_events=rules/common.highest_id())}}

SELECT MAX(run.id) FROM dag_run AS run WHERE {{is_this_or_later(dag_id)}} INTO v_last_run_id;
{{rules/owed.measure(links=links(dag_id))}}

SELECT {{times.in_utc()}} v_oldest_link_at <= v_mark_at OR EXISTS (
  SELECT 1 FROM asset_link_exception WHERE dag_id = {{dag_id}} AND event_at BETWEEN v_oldest_link_at AND v_newest_link_at
)
INTO v_may_repeat;
IF v_run_is_new AND v_swept_id IS NOT NULL AND v_may_repeat THEN
  {{rules/marks.overrule(rows=had_before(dag_id), state="'doubled'", dag_run_id="v_last_run_id")}};
END IF;
{{rules/marks.note(rows=left_out(dag_id), state="'owed'", dag_run_id="NULL")}};
{{rules/owed.move_mark(dag_id, links=links(dag_id), last_run_id="v_last_run_id", counts="TRUE", is_replayed=is_replayed(dag_id))}}

-- One queue row brings all that a Dag is owed, unless its condition needs several.
SELECT {{rules/tend.gives_back()}} AND v_run_is_new AND (
  {{rules/cap.needs_several_assets(dag_id)}} IS TRUE OR NOT EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}})
)
INTO v_may_lack_rows;
IF v_may_lack_rows THEN
  {{note_unqueued_events(dag_id)}}
END IF;

-- name: is_this_or_later(dag_id)
-- A scheduler records a Dag's runs from a fault all at once.
run.id >= p_dag_run_id AND COALESCE(run.dag_id, '') = {{dag_id}} AND run.run_type IN ('asset_triggered', 'scheduled')

-- name: links(dag_id)
SELECT DISTINCT link.event_id AS id
FROM dag_run AS run
{{scans.join_links_of_run(dag_run_id="run.id")}}
WHERE {{is_this_or_later(dag_id)}}

-- name: is_replayed(dag_id)
-- Until then, the exception names any run that was made before it was asked for and had yet to be recorded.
v_run_is_new AND {{rules/common.in_run(
  dag_id, event_id="asset_link_exception.event_id",
  that="holder.id >= p_dag_run_id AND holder.id > COALESCE(asset_link_exception.dag_run_id, 0)")}}

-- name: had_before(dag_id)
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{scans.events_of(ids=links(dag_id))}}
WHERE COALESCE(
  (
    SELECT (state IN ('delivered', 'replayed', 'doubled') AND dag_run_id < p_dag_run_id) IS TRUE
    FROM asset_link_exception AS noted
    WHERE noted.dag_id = {{dag_id}} AND noted.event_at = {{times.as_key(time="e.timestamp")}} AND noted.event_id = e.id
  ),
  -- The mark says nothing of an event that the sweep has yet to see, or whose asset joined the schedule later.
  CASE WHEN {{rules/owed.is_behind_mark(event_id="e.id", event_at="e.timestamp")}} AND e.timestamp > v_since THEN
    NOT EXISTS (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id)
    AND NOT EXISTS (
      SELECT 1 FROM ({{rules/common.schedule_rows(which_dags="dag_id = {{dag_id}}")}}) AS schedule_row WHERE created_at >= e.timestamp
    )
  END
)

-- name: left_out(dag_id)
{{rules/owed.for_dag(dag_id, events=rules/owed.beyond_mark(
  dag_id, until="COALESCE(v_passed_at, v_since)", until_id="v_alias_passed_id",
  is_had="({{is_in_this_run()}} OR {{rules/owed.is_consumed(dag_id)}})"))}}

-- name: is_in_this_run()
{{rules/owed.is_in_this_run(event_id="e.id")}}

-- name: note_unqueued_events(dag_id)
INSERT {{times.in_utc()}} INTO asset_link_unqueued (dag_id, event_id)
SELECT {{dag_id}}, MAX(e.id)
FROM {{scans.events_of(ids=all_owed(dag_id))}}
WHERE {{rules/tend.lacks_its_row(dag_id, event="e", linked_at=rules/marks.of_dag(dag_id, column="linked_at"))}}
GROUP BY e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
{{steps.unless_there(table="asset_link_unqueued", column="event_id")}};

-- name: all_owed(dag_id)
SELECT id
FROM (
  {{rules/owed.beyond_mark(dag_id, until=times.end_of_time(), until_id=rules/common.highest_id(), is_had="FALSE")}}
  UNION ALL
  {{rules/marks.owed_events(dag_id, condition="TRUE")}}
) AS owed

-- name: misfit()
-- Why the dag_run row `run` has no place in the record, or NULL.
CASE
  WHEN run.run_type NOT IN ('asset_triggered', 'scheduled') THEN 'the run is neither asset-triggered nor asset-gated'
  WHEN partition_key IS NOT NULL THEN 'the run is partitioned, and the key log is its record'
END

-- name: rights()
-- What every routine that moves a mark needs of Airflow's tables.
SELECT 'SELECT' AS privilege, 'dag' AS table_name
UNION SELECT 'UPDATE', 'dag'
UNION SELECT 'SELECT', 'dag_version'
UNION SELECT 'SELECT', 'serialized_dag'
UNION SELECT 'SELECT', 'asset'
UNION SELECT 'SELECT', 'asset_alias'
UNION SELECT 'SELECT', 'dag_schedule_asset_name_reference'
UNION SELECT 'SELECT', 'dag_schedule_asset_uri_reference'
