-- name: watch_for_pauses()
-- On Airflow 3.4, notes each Dag that has been left out of a new event although it had subscribed. Airflow does that only
-- for a pause. Later the same rows could mean a loss, since a broken Dag file or a user can delete a queue row.
-- `seen` is the events to look at, and `subscribers` has their Dags.
INLINE PROCEDURE (swept_id integer, highest_id integer, seen query, subscribers query)
DECLARE
  v_is_watching, v_has_watched boolean;
BEGIN
  SELECT EXISTS (
    SELECT 1 FROM asset_link_scheduler WHERE rule = 'queue' AND noted_at > {{times.seconds_before(time=times.clock(), seconds="60")}}
  ), {{model/pauses.unwatched_up_to()}} IS NOT NULL
  INTO v_is_watching, v_has_watched;

  -- The watch starts, or the schedulers have been away while these events came.
  IF v_is_watching <> v_has_watched THEN
    {{steps.lock_at_once(table="asset_link_seen_pause", condition="dag_id = ''")}}
    INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
    SELECT '', 0, CASE WHEN v_is_watching THEN p_swept_id ELSE p_highest_id END
    {{steps.or_update(key="dag_id, first_id", assignments="last_id = p_highest_id")}};
  END IF;

  IF v_is_watching THEN
    INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
    WITH seen AS p_seen
    SELECT e.dag_id, LEAST(MIN(e.id), p_swept_id + 1), {{spelling.highest_id()}}
    FROM p_subscribers AS e
    WHERE CASE
      WHEN {{model/releases.queued(dag_id="e.dag_id", event_id="e.id")}} THEN FALSE
      WHEN {{model/pauses.was_seen(dag_id="e.dag_id", event_id="e.id")}} THEN FALSE
      WHEN {{model/runs.is_consumed(dag_id="e.dag_id")}} THEN FALSE
      ELSE e.timestamp > e.subscribed_at AND {{model/pauses.could_hold_back(dag_id="e.dag_id")}}
    END
    GROUP BY e.dag_id
    {{steps.unless_there(table="asset_link_seen_pause", column="last_id")}};
  END IF;
END
