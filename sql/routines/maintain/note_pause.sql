-- name: note_pause()
-- On Airflow 3.4, stores what the mark is about to pass as a pause, if the runs have left most of it out. A pause is one row,
-- but the runs' own events within it need one each. is_linked says of the event `e` whether a run has it.
INLINE PROCEDURE (dag_run_id id, dag_id dag, run_is_new boolean, mark record, links record, is_linked boolean, is_pause boolean)
DECLARE
  v_sample integer;
BEGIN
  SELECT 2 * p_links_count + 20, FALSE INTO v_sample, p_is_pause;
  IF p_run_is_new AND p_links_pass_alias_id >= p_mark_alias_event_id + v_sample AND p_links_pass_at > p_mark_event_at
    AND p_mark_event_id = {{spelling.highest_id()}} THEN
    SELECT COUNT(*) >= p_links_count + 10
    FROM {{scans.events_of(ids=next_events(dag_id="p_dag_id", mark="p_mark", links="p_links", how_many="v_sample"))}}
    WHERE e.timestamp > p_mark_since AND {{model/owed.goes_by_the_mark(dag_id="p_dag_id", is_left_out="p_is_linked")}}
      AND NOT {{model/releases.queued(dag_id="p_dag_id", event_id="e.id")}}
    INTO p_is_pause;
  END IF;
  IF p_is_pause THEN
    {{model/releases.find_queue_of_events(into="p_is_pause")}}
    SELECT p_is_pause AND NOT {{has_earlier_unrecorded_run(dag_id="p_dag_id", dag_run_id="p_dag_run_id")}} INTO p_is_pause;
  END IF;
  IF p_is_pause THEN
    INSERT INTO asset_link_pause (dag_id, after_at, last_at, after_id, last_id, asset_ids)
    SELECT p_dag_id, p_mark_event_at, p_links_pass_at, p_mark_alias_event_id, p_links_pass_alias_id, p_mark_assets;
  END IF;
END

-- name: next_events(dag_id, mark, links, how_many)
-- Ids of the first events that the mark is about to pass, by each route.
SELECT id FROM ({{model/owed.on_assets(mark, until="{{links}}_pass_at")}} LIMIT {{how_many}}) AS on_assets
UNION
SELECT id FROM ({{scans.next_alias_events(dag_id, after_id="{{mark}}_alias_event_id", most_events=how_many)}}) AS through_aliases
WHERE id <= {{links}}_pass_alias_id

-- name: has_earlier_unrecorded_run(dag_id, dag_run_id)
-- Its events would seem to be of the pause, once it had been deleted.
EXISTS (
  SELECT 1 FROM dag_run AS run
  WHERE run.dag_id = {{dag_id}} AND run.id < {{dag_run_id}} AND run.id > {{model/mark.of_dag(dag_id, column="dag_run_id")}}
    AND run.run_after > {{model/mark.of_dag(dag_id, column="since")}} AND {{scans.last_link(dag_run_id="run.id")}} IS NOT NULL
)
