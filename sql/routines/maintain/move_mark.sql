-- name: move_mark()
-- Moves a Dag's mark past the events that the query event_ids names, which the runs from first_run_id to last_run_id now have.
-- run_stays is false for a run that the caller deletes. is_replayed says of an exception that was asked for again
-- whether it is among the new links.
INLINE PROCEDURE (
  dag_id dag, first_run_id id, last_run_id id, run_is_new boolean, run_stays boolean, swept_id integer, mark record, links record,
  event_ids query, is_replayed boolean
)
DECLARE
  v_may_settle, v_has_pauses boolean;
BEGIN
  IF p_links_pass_at > p_mark_event_at OR (p_links_pass_at = p_mark_event_at AND p_links_pass_id > p_mark_event_id) THEN
    SELECT p_links_pass_at, p_links_pass_id INTO p_mark_event_at, p_mark_event_id;
    UPDATE asset_link_progress SET swept_at = p_mark_event_at WHERE id = 1 AND (swept_at >= p_mark_event_at) IS NOT TRUE;
  END IF;
  SELECT GREATEST(p_mark_alias_event_id, p_links_pass_alias_id) INTO p_mark_alias_event_id;

  UPDATE asset_link_mark
  SET event_at = p_mark_event_at, event_id = p_mark_event_id, alias_event_id = p_mark_alias_event_id, asset_ids = p_mark_assets,
    linked_at = GREATEST(linked_at, COALESCE(
      (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = p_last_run_id AND p_run_is_new), linked_at))
  WHERE dag_id = p_dag_id;
  -- Without the sweep's lock, or with every link ahead of the sweep, the mark stays. A scheduler records the run later.
  IF p_run_is_new AND p_run_stays AND p_swept_id IS NOT NULL AND (p_links_pass_at IS NOT NULL OR p_links_count = 0) THEN
    UPDATE asset_link_mark
    SET dag_run_id = p_last_run_id, run_id = (SELECT run_id FROM dag_run WHERE id = p_last_run_id),
      run_after = GREATEST(run_after, {{model/runs.run_after(dag_run_id="p_last_run_id")}})
    WHERE dag_id = p_dag_id;
  END IF;

  -- What has been delivered has a row only until the mark has passed it.
  IF p_links_newest_at > p_mark_event_at OR p_links_highest_id > LEAST(p_mark_event_id, p_mark_alias_event_id) THEN
    {{model/mark.add_exceptions(
      rows=beyond_mark(dag_id="p_dag_id", event_ids="p_event_ids", mark="p_mark", swept_id="p_swept_id"),
      state="'delivered'", dag_run_id="p_last_run_id")}};
  END IF;
  -- Asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
  SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE {{is_undelivered(dag_id="p_dag_id", links="p_links")}}),
    EXISTS (SELECT 1 FROM asset_link_pause WHERE dag_id = p_dag_id)
  INTO v_may_settle, v_has_pauses;
  IF v_may_settle THEN
    -- A later run's id would make it seem that the one with the event had been replayed in its turn.
    UPDATE asset_link_exception
    SET state = CASE WHEN again_at IS NULL THEN 'delivered' ELSE 'replayed' END, dag_run_id = p_first_run_id,
      again_at = {{model/mark.asked_before(time="p_links_made_at")}}
    WHERE {{is_undelivered(dag_id="p_dag_id", links="p_links")}}
      AND CASE WHEN again_at IS NULL THEN {{scans.consumed(dag_id="p_dag_id", event_id="asset_link_exception.event_id")}} ELSE p_is_replayed END;
  END IF;
  IF p_swept_id IS NOT NULL AND v_has_pauses THEN
    UPDATE asset_link_exception SET state = 'taken'
    WHERE {{is_needless(dag_id="p_dag_id", mark="p_mark")}}
      AND {{model/pauses.has_event(dag_id="p_dag_id", event_id="asset_link_exception.event_id", event_at="asset_link_exception.event_at")}};
  END IF;
  IF p_swept_id IS NOT NULL THEN
    {{model/mark.delete_unlocked_exceptions(condition=is_needless(dag_id="p_dag_id", mark="p_mark"))}}
  END IF;
END

-- name: beyond_mark(dag_id, event_ids, mark, swept_id)
-- Without the sweep's lock, a late event is left to the sweep, whose row for it we might otherwise wait for.
SELECT {{dag_id}} AS dag_id, e.id, e.timestamp
FROM {{scans.events_of(ids=event_ids)}}
WHERE NOT {{model/mark.has_passed(mark, event_id="e.id", event_at="e.timestamp")}}
  AND ({{swept_id}} IS NOT NULL OR NOT {{model/owed.is_late(mark, came_by_alias="TRUE")}})

-- name: is_undelivered(dag_id, links)
-- Of an exception from the time that the links span.
dag_id = {{dag_id}} AND event_at BETWEEN {{links}}_oldest_at AND {{links}}_newest_at AND NOT {{model/mark.was_delivered(state="state")}}

-- name: is_needless(dag_id, mark)
state = 'delivered' AND dag_id = {{dag_id}} AND event_at <= {{mark}}_event_at
  AND {{model/mark.has_passed(mark, event_id="event_id", event_at="event_at")}}
