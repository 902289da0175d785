-- name: forget_gaps()
-- Forgets the oldest gaps, once they have been watched for long enough and the server says that no open transaction can fill them.
INLINE PROCEDURE (has_more boolean)
DECLARE
  v_closed_at time;
  v_last_gap_id integer;
  v_empty text;
BEGIN
  SELECT {{times.clock()}}, MAX(first_id) FROM ({{oldest_gaps()}}) AS gap WHERE watched_until < {{times.clock()}}
  INTO v_closed_at, v_last_gap_id;
  IF v_last_gap_id IS NOT NULL THEN
    {{steps.allow_for_open_producers(closed_at="v_closed_at", gaps=expired(last_gap_id="v_last_gap_id", closed_at="v_closed_at"))}}
    -- Only now can it be known that a gap stays empty.
    SELECT {{spelling.json_list(item="first_id")}}, COUNT(*) = {{page()}}
    FROM ({{expired(last_gap_id="v_last_gap_id", closed_at="v_closed_at")}}) AS gap
    WHERE (SELECT 1 FROM (SELECT 1 AS one) AS one {{scans.join_events_between(first_id="gap.first_id", last_id="gap.last_id")}} LIMIT 1) IS NULL
    INTO v_empty, p_has_more;
    {{steps.delete_unlocked(table="asset_link_gap", key="first_id, last_id", condition=is_among(ids="v_empty", last_gap_id="v_last_gap_id"))}}
  END IF;
END

-- name: page()
500

-- name: oldest_gaps()
SELECT first_id, last_id, watched_until FROM asset_link_gap ORDER BY first_id LIMIT {{page()}}

-- name: expired(last_gap_id, closed_at)
SELECT first_id, last_id FROM asset_link_gap WHERE first_id <= {{last_gap_id}} AND watched_until < {{closed_at}}

-- name: is_among(ids, last_gap_id)
first_id <= {{last_gap_id}} AND {{scans.is_in(value="first_id", set=spelling.numbers(array=ids))}} IS TRUE
