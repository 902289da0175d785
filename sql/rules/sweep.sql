-- The sweep sees each event once, when it becomes visible. It finds what a link could not see:
-- an event that has committed behind a Dag's mark, and one whose queue row a run has taken.

-- name: asset_link_sweep()
-- Looks at up to most_events events that have become visible, and watches the gaps in their ids for lookback_seconds.
-- It does nothing while another transaction sweeps. The routines that link, record and tend call it. It returns nothing.
PROCEDURE (lookback_seconds count, most_events id)
DECLARE
  {{progress_variables()}}
  v_now, v_swept_id_at, v_oldest_new_at, v_newest_new_at time;
  v_gaps_below, v_highest_id, v_most_events, v_new_events, v_new_id integer;
  v_page_from integer;
  v_ids_restarted, v_is_after_a_stop, v_has_gaps, v_gives_back boolean;
  v_filled_from, v_filled_to text;
BEGIN
  {{guards.require_any_transaction()}}

  {{statements(most_events="p_most_events")}}
END

-- name: progress_variables()
v_swept_id, v_locked integer;
v_swept_at time;

-- name: call(most_events)
-- Sweeps, and leaves v_swept_id and v_swept_at NULL if another transaction holds the sweep's lock, or a row that it needs.
{{steps.unless_blocked(name="sweep", statements=call_and_read_progress(most_events))}}

-- name: call_and_read_progress(most_events)
{{steps.call(routine="asset_link_sweep", arguments="p_lookback_seconds, {{most_events}}", statements=statements(most_events))}}
SELECT {{times.in_utc()}} swept_id, swept_at FROM asset_link_progress {{steps.for_update_skip_locked()}}
INTO v_swept_id, v_swept_at;

-- name: batch()
-- So many events take a few hundredths of a second to sweep.
10000

-- name: next_ids()
-- The ranges in which a producer that was at work during the last sweep has its events: the newest gaps, and the next ids.
SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 500) AS newest
UNION ALL
SELECT swept_id + 1, swept_id + {{batch()}} FROM asset_link_progress

-- name: statements(most_events)
{{lock()}}
IF v_swept_id IS NULL THEN
  -- The first sweep starts a little way back, where a producer may still be at work.
  INSERT INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
  SELECT 1, GREATEST(COALESCE((SELECT MAX(id) FROM asset_event), 0) - {{batch()}}, 0), 0, 0
  WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
  {{steps.unless_there(table="asset_link_progress", column="id")}};
  {{lock()}}
END IF;

IF v_swept_id IS NOT NULL THEN
  {{look_around()}}

  IF v_highest_id > v_swept_id THEN
    {{read_new_events(most_events)}}
  END IF;

  IF v_has_gaps THEN
    {{split_filled_gaps()}}
  END IF;

  IF v_oldest_new_at <= v_swept_at OR v_filled_from <> '[]' THEN
    {{note_late_events()}}
  END IF;

  IF v_gives_back AND (v_new_id > v_swept_id OR v_filled_from <> '[]') THEN
    {{note_unqueued_events()}}
  END IF;

  IF v_has_gaps THEN
    IF v_filled_from <> '[]' THEN
      {{steps.lock_at_once(table="asset_link_gap", condition=is_filled())}}
      {{delete_gaps(condition=is_filled())}}
    END IF;
    {{delete_gaps(condition="first_id >= v_page_from AND first_id < v_gaps_below AND watched_until < v_now")}}
    UPDATE asset_link_progress SET gaps_below = v_page_from WHERE gaps_below <> v_page_from;
  END IF;

  IF v_new_id > v_swept_id THEN
    {{move_on()}}
  END IF;
END IF;

-- name: delete_gaps(condition)
{{steps.delete_unlocked(table="asset_link_gap", key="first_id, last_id", condition)}}

-- name: lock()
SELECT {{times.in_utc()}} swept_id, swept_id_at, swept_at, COALESCE(NULLIF(gaps_below, 0), {{rules/common.highest_id()}})
FROM asset_link_progress {{steps.for_update_skip_locked()}}
INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;

-- name: look_around()
SELECT {{times.in_utc()}}
  {{times.clock()}},
  (SELECT MAX(id) FROM asset_event),
  CASE
    WHEN (SELECT timestamp FROM asset_event WHERE id = v_swept_id) = v_swept_id_at THEN FALSE
    ELSE (SELECT id <= v_swept_id AND timestamp > v_swept_at FROM asset_event ORDER BY id LIMIT 1)
  END,
  EXISTS (SELECT 1 FROM asset_link_gap),
  {{rules/tend.gives_back()}},
  v_swept_id, '[]', '[]'
INTO v_now, v_highest_id, v_ids_restarted, v_has_gaps, v_gives_back, v_new_id, v_filled_from, v_filled_to;

IF v_ids_restarted THEN
  DELETE FROM asset_link_gap WHERE TRUE;
  DELETE FROM asset_link_unqueued WHERE TRUE;
  DELETE FROM asset_link_failed_run WHERE TRUE;
  UPDATE asset_link_mark SET alias_event_id = 0 WHERE TRUE;
  SELECT 0, 0 INTO v_swept_id, v_new_id;
END IF;

-- name: read_new_events(most_events)
SELECT {{times.in_utc()}} ((
  SELECT timestamp FROM asset_event WHERE id > v_swept_id + {{batch()}} ORDER BY id LIMIT 1
) < {{times.seconds_before(time="v_now", seconds="p_lookback_seconds")}}) IS TRUE
INTO v_is_after_a_stop;
SELECT CASE WHEN v_is_after_a_stop THEN {{batch()}} ELSE {{most_events}} END INTO v_most_events;

-- A timestamp from the future must not take the marks with it.
SELECT {{times.in_utc()}} COUNT(*), COALESCE(MAX(id), v_swept_id), MIN(timestamp),
  MAX(CASE WHEN timestamp <= {{rules/common.allowing_for_skew(time="v_now")}} THEN timestamp END)
FROM (SELECT id, timestamp FROM asset_event WHERE id > v_swept_id ORDER BY id LIMIT v_most_events) AS unswept
INTO v_new_events, v_new_id, v_oldest_new_at, v_newest_new_at;

IF v_new_events < v_new_id - v_swept_id THEN
  -- All of them become one gap, which is then split like any other.
  INSERT {{times.in_utc()}} INTO asset_link_gap (first_id, last_id, watched_until)
  SELECT v_swept_id + 1, v_new_id, LEAST({{times.seconds_before(time="v_now", seconds="(-p_lookback_seconds)")}}, {{times.end_of_time()}});
  SELECT TRUE INTO v_has_gaps;
END IF;

-- name: split_filled_gaps()
-- A cluster that numbers rows in steps has a gap after every event. So each sweep looks at the newest, and a page of the others.
SELECT COALESCE(({{gaps_from_the_top(below="v_gaps_below")}} LIMIT 1 OFFSET 499), 0) INTO v_page_from;
SELECT {{spelling.json_list(item="first_id")}}, {{spelling.json_list(item="last_id")}}
FROM (
  SELECT DISTINCT gap.first_id, gap.last_id
  FROM (
    SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= v_page_from AND first_id < v_gaps_below
    UNION
    SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 100) AS newest
  ) AS gap
  {{scans.join_events_between(first_id="gap.first_id", last_id="gap.last_id")}}
) AS filled
INTO v_filled_from, v_filled_to;

IF v_filled_from <> '[]' THEN
  -- One statement, so that every id is either seen or still in a gap.
  INSERT {{times.in_utc()}} INTO asset_link_gap (first_id, last_id, watched_until)
  SELECT previous_id + 1, id - 1, watched_until
  FROM (
    SELECT id, watched_until, COALESCE(LAG(id) OVER (PARTITION BY first_id ORDER BY id), first_id - 1) AS previous_id
    FROM (
      SELECT gap.first_id, gap.watched_until, e.id FROM {{events_in_filled_gaps()}}
      UNION ALL
      SELECT first_id, watched_until, last_id + 1 FROM asset_link_gap WHERE {{is_filled()}}
    ) AS bounds
  ) AS pairs
  WHERE id > previous_id + 1;
END IF;

-- name: gaps_from_the_top(below)
SELECT first_id FROM asset_link_gap WHERE first_id < {{below}} ORDER BY first_id DESC

-- name: is_filled()
-- No piece of a gap has both its ends.
first_id IN ({{spelling.numbers(array="v_filled_from")}})
  AND {{scans.is_in(value="last_id", set=spelling.numbers(array="v_filled_to"))}} IS TRUE

-- name: events_in_filled_gaps()
(SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE {{is_filled()}}) AS gap
{{scans.join_events_between(first_id="gap.first_id", last_id="gap.last_id")}}

-- name: seen(new_ones)
-- The events that this sweep sees for the first time. `new_ones` is a condition on those that filled no gap.
SELECT id, asset_id, timestamp FROM asset_event WHERE id > v_swept_id AND id <= v_new_id AND {{new_ones}}
UNION ALL
SELECT e.id, e.asset_id, e.timestamp FROM {{events_in_filled_gaps()}}
WHERE gap.first_id <= v_swept_id

-- name: note_late_events()
-- Airflow's own rule may have delivered one already.
{{rules/marks.note_at_once(rows=late_events(), state="CASE WHEN {{is_consumed()}} THEN 'delivered' ELSE 'owed' END")}}

-- name: is_consumed()
{{scans.consumed(dag_id="chosen.dag_id", event_id="chosen.id")}}

-- name: late_events()
WITH seen AS (
  {{seen(new_ones="timestamp <= v_swept_at")}}
),
broken AS (
  {{broken_dags(events="seen")}}
)
SELECT DISTINCT reached.dag_id, reached.id, reached.timestamp
FROM {{subscribers(events="seen", more=former_subscribers(events="seen"))}}
WHERE reached.timestamp > mark.since AND CASE
  WHEN reached.kind = 'alias' AND reached.id > mark.alias_event_id THEN FALSE
  WHEN reached.kind <> 'alias' AND (reached.timestamp, reached.id) > (mark.event_at, mark.event_id) THEN FALSE
  ELSE {{rules/common.keeps_kind(dag_id="reached.dag_id", column="reached.kind")}}
    AND {{rules/marks.exception(dag_id="mark.dag_id", event_id="reached.id", event_at="reached.timestamp")}} IS NULL
END

-- name: broken_dags(events)
-- Those whose mark one of `events` may be behind. A Dag has no schedule rows while its file is broken or missing.
SELECT dag.dag_id
FROM (
  SELECT dag_id FROM asset_link_mark
  WHERE event_at >= (SELECT MIN(timestamp) FROM {{events}}) OR alias_event_id >= (SELECT MIN(id) FROM {{events}})
) AS mark
{{scans.join_in_this_order()}} dag ON dag.dag_id = {{spelling.as_airflows(text="mark.dag_id")}}
WHERE dag.is_stale OR dag.has_import_errors

-- name: former_subscribers(events)
-- The mark still lists such a Dag's assets, and its condition names its aliases.
UNION ALL
SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'former asset'
FROM broken
{{scans.join_in_this_order()}} asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
{{spelling.join_numbers(array="its_mark.asset_ids")}}
{{scans.join_in_this_order()}} {{events}} AS e ON e.asset_id = listed.value
UNION ALL
SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'alias'
FROM broken
{{scans.join_in_this_order()}} dag ON dag.dag_id = broken.dag_id
{{spelling.join_members(json="dag.asset_expression", key="name")}}
{{scans.join_in_this_order()}} asset_alias ON asset_alias.name = {{spelling.item_text()}}
{{scans.join_in_this_order()}} {{events}} AS e
  ON (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = asset_alias.id AND event_id = e.id) = 1
WHERE (SELECT 1 FROM asset WHERE name = asset_alias.name LIMIT 1) IS NULL

-- name: note_unqueued_events()
-- A producer that finds a queue row writes none, and a run may then take that row without its event.
-- The last event of each source stands for the others, since one row brings them all.
INSERT {{times.in_utc()}} INTO asset_link_unqueued (dag_id, event_id)
WITH seen AS (
  SELECT e.id, e.asset_id, e.timestamp
  FROM {{scans.events_of(ids=last_of_each_source())}}
)
SELECT DISTINCT reached.dag_id, reached.id
FROM {{subscribers(events="seen", more="")}}
WHERE {{rules/tend.lacks_its_row(dag_id="reached.dag_id", event="reached", linked_at=last_taking_of_rows())}}
{{steps.unless_there(table="asset_link_unqueued", column="event_id")}};

-- name: last_taking_of_rows()
GREATEST(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at))

-- name: last_of_each_source()
SELECT DISTINCT MAX(fresh.id) AS id
FROM (
  {{seen(new_ones="TRUE")}}
) AS fresh
GROUP BY fresh.asset_id, {{scans.first_alias(event_id="fresh.id")}},
  (SELECT source_dag_id FROM asset_event WHERE id = fresh.id)

-- name: subscribers(events, more)
-- For a FROM clause: each of `events` with each Dag that it has `reached`, and that Dag's `mark`.
(
  SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind
  FROM {{events}} AS e
  {{scans.join_in_this_order()}} dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
  UNION ALL
  SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name'
  FROM {{events}} AS e
  {{scans.join_in_this_order()}} dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
  UNION ALL
  SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri'
  FROM {{events}} AS e
  {{scans.join_in_this_order()}} dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
  UNION ALL
  SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias'
  FROM {{events}} AS e
  {{scans.join_aliases(event_id="e.id")}}
  {{scans.join_in_this_order()}} dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
  {{more}}
) AS reached
{{scans.join_in_this_order()}} asset_link_mark AS mark ON mark.dag_id = reached.dag_id

-- name: move_on()
IF v_is_after_a_stop THEN
  -- No mark moved meanwhile, and what is older than the lookback has committed. So the sweep need not see it.
  SELECT {{times.in_utc()}} GREATEST(id, v_new_id), GREATEST(timestamp, COALESCE(v_newest_new_at, timestamp))
  FROM asset_event
  WHERE timestamp < {{times.seconds_before(time="v_now", seconds="p_lookback_seconds")}}
  ORDER BY id DESC
  LIMIT 1
  INTO v_new_id, v_newest_new_at;
END IF;

UPDATE {{times.in_utc()}} asset_link_progress
SET swept_id = v_new_id, swept_id_at = (SELECT timestamp FROM asset_event WHERE id = v_new_id),
  swept_at = GREATEST(COALESCE(swept_at, v_newest_new_at), COALESCE(v_newest_new_at, swept_at))
WHERE id = 1;
