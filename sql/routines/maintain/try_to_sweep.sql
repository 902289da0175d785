-- name: try_to_sweep()
-- Sweeps, and says up to which id. That stays NULL if another transaction holds the sweep's lock, or a row that it needs.
INLINE PROCEDURE (lookback_seconds count, most_events id, swept_id integer)
BEGIN
  {{steps.begin_unless_blocked(name="sweep")}}
  CALL asset_link_sweep(p_lookback_seconds, p_most_events);
  SELECT swept_id FROM asset_link_progress {{steps.for_update_skip_locked()}} INTO p_swept_id;
  {{steps.end_unless_blocked()}}
END
