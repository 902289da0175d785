-- The last event that was swept is gone, or another has its id. After a reset, a restore or a move to another server,
-- ids that the sweep has passed are given out again.

-- name: rewind()
-- Takes the sweep back to the last event that a mark may have passed. No mark is later than swept_at, so an event that is
-- newer has an exception if it was delivered, and sweeping it again changes nothing.
INLINE PROCEDURE (swept_id integer, swept_at time)
BEGIN
  SELECT COALESCE((
    SELECT e.id FROM asset_event AS e
    WHERE e.id < p_swept_id AND CASE WHEN e.timestamp > p_swept_at THEN FALSE
      ELSE (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id LIMIT 1) IS NULL END
    ORDER BY e.id DESC
    LIMIT 1
  ), 0)
  INTO p_swept_id;

  {{steps.lock_at_once(table="asset_link_mark", condition="alias_event_id > p_swept_id")}}
  {{steps.lock_at_once(table="asset_link_pause", condition="last_id > p_swept_id")}}
  {{steps.lock_at_once(table="asset_link_gap", condition="first_id > p_swept_id")}}
  {{steps.lock_at_once(table="asset_link_failed_run", condition="last_event_id > p_swept_id")}}
  UPDATE asset_link_mark SET alias_event_id = p_swept_id WHERE alias_event_id > p_swept_id;
  UPDATE asset_link_pause SET last_id = p_swept_id WHERE last_id > p_swept_id;
  {{steps.delete_unlocked(table="asset_link_gap", key="first_id, last_id", condition="first_id > p_swept_id")}}
  {{steps.delete_unlocked(table="asset_link_seen_pause", key="dag_id, first_id", condition=reaches_beyond(id="p_swept_id"))}}
  {{steps.delete_unlocked(table="asset_link_unqueued", key="dag_id, event_id", condition="event_id > p_swept_id")}}

  -- A failed run's note has only ids. It keeps those that still name its events.
  UPDATE asset_link_failed_run
  SET event_ids = (
    SELECT {{spelling.json_list(item="listed.value")}}
    FROM (SELECT 1 AS one) AS one
    {{spelling.join_numbers(array="asset_link_failed_run.event_ids")}}
    WHERE listed.value <= p_swept_id OR (
      SELECT e.timestamp <= asset_link_failed_run.failed_at
        OR {{model/mark.exception(dag_id="asset_link_failed_run.dag_id", event_id="e.id", event_at="e.timestamp", column="state")}} IS NOT NULL
      FROM asset_event AS e WHERE e.id = listed.value
    )
  )
  WHERE last_event_id > p_swept_id;
  {{steps.delete_unlocked(table="asset_link_failed_run", key="dag_id, run_id", condition="last_event_id > p_swept_id AND event_ids = '[]'")}}
END

-- name: reaches_beyond(id)
-- Of a seen pause. Where one goes, the watch must start again.
last_id > {{id}} OR dag_id = ''
