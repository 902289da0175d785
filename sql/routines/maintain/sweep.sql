-- The sweep sees each event once, when it becomes visible. It finds what a link could not see:
-- an event that has committed behind a Dag's mark, one whose queue row a run has taken, and one that came in a pause.

-- name: asset_link_sweep()
-- Looks at up to most_events events that have become visible, and watches the gaps in their ids for lookback_seconds at least.
-- It does nothing while another transaction sweeps. The routines that link, record and tend call it. It returns nothing.
PROCEDURE (lookback_seconds count, most_events id)
DECLARE
  v_swept_at, v_swept_id_at, v_oldest_new_at time;
  v_swept_id, v_gaps_below, v_highest_id, v_new_events, v_new_id, v_page_from integer;
  v_has_lost_its_place, v_has_gaps, v_default_rule_is_active boolean;
  v_filled_from, v_filled_to text; -- The two ends of each gap in which an event has appeared.
BEGIN
  {{guards.require_any_transaction()}}

  {{locked_progress()}} INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
  IF v_swept_id IS NULL THEN
    -- The first sweep starts a little way back, where a producer may still be at work.
    INSERT INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
    SELECT 1, GREATEST(COALESCE((SELECT MAX(id) FROM asset_event), 0) - {{model/mark.sweep_batch()}}, 0), 0, 0
    WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
    {{steps.unless_there(table="asset_link_progress", column="id")}};
    {{locked_progress()}} INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
  END IF;

  IF v_swept_id IS NOT NULL THEN
    SELECT v_swept_id_at IS NOT NULL AND ((SELECT timestamp FROM asset_event WHERE id = v_swept_id) = v_swept_id_at) IS NOT TRUE,
      (SELECT MAX(id) FROM asset_event), EXISTS (SELECT 1 FROM asset_link_gap), {{model/requeuing.default_rule_is_active()}}, v_swept_id, '[]', '[]'
    INTO v_has_lost_its_place, v_highest_id, v_has_gaps, v_default_rule_is_active, v_new_id, v_filled_from, v_filled_to;
    IF v_has_lost_its_place THEN
      CALL rewind(v_swept_id, v_swept_at);
      SELECT v_swept_id INTO v_new_id;
    END IF;

    -- 1. Read the new events.
    IF v_highest_id > v_swept_id THEN
      SELECT COUNT(*), COALESCE(MAX(id), v_swept_id), MIN(timestamp)
      FROM (SELECT id, timestamp FROM asset_event WHERE id > v_swept_id ORDER BY id LIMIT p_most_events) AS unswept
      INTO v_new_events, v_new_id, v_oldest_new_at;

      IF v_new_events < v_new_id - v_swept_id THEN
        -- All of them become one gap, which is then split like any other.
        INSERT INTO asset_link_gap (first_id, last_id, watched_until)
        SELECT v_swept_id + 1, v_new_id, LEAST({{times.seconds_before(time=times.clock(), seconds="(-p_lookback_seconds)")}}, {{times.end_of_time()}});
        SELECT TRUE INTO v_has_gaps;
      END IF;
    END IF;

    -- 2. Split the gaps in which events have appeared. A cluster that numbers rows in steps has a gap after every event,
    -- so each sweep looks at the newest, and a page of the others.
    IF v_has_gaps THEN
      SELECT COALESCE((SELECT first_id FROM asset_link_gap WHERE {{is_below(id="v_gaps_below")}} ORDER BY first_id DESC LIMIT 1 OFFSET 499), 0)
      INTO v_page_from;
      SELECT {{spelling.json_list(item="first_id")}}, {{spelling.json_list(item="last_id")}}
      FROM (
        SELECT DISTINCT gap.first_id, gap.last_id
        FROM (
          SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= v_page_from AND {{is_below(id="v_gaps_below")}}
          UNION
          SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 100) AS newest
        ) AS gap
        {{scans.join_events_between(first_id="gap.first_id", last_id="gap.last_id")}}
      ) AS filled
      INTO v_filled_from, v_filled_to;

      IF v_filled_from <> '[]' THEN
        -- One statement, so that every id is either seen or still in a gap.
        INSERT INTO asset_link_gap (first_id, last_id, watched_until)
        SELECT previous_id + 1, id - 1, watched_until
        FROM (
          SELECT id, watched_until, COALESCE(LAG(id) OVER (PARTITION BY first_id ORDER BY id), first_id - 1) AS previous_id
          FROM (
            SELECT gap.first_id, gap.watched_until, e.id FROM {{events_in_gaps(filled="v_filled")}}
            UNION ALL
            SELECT first_id, watched_until, last_id + 1 FROM asset_link_gap WHERE {{is_among(filled="v_filled")}}
          ) AS bounds
        ) AS pairs
        WHERE id > previous_id + 1;
      END IF;
    END IF;

    -- 3. Note the events that are behind a mark as owed. Airflow's own rule may have delivered one already.
    IF v_oldest_new_at <= v_swept_at OR v_filled_from <> '[]' THEN
      {{steps.lock_exceptions_at_once(rows=late_events(swept="v_swept", new_id="v_new_id", filled="v_filled"))}}
      {{model/mark.add_exceptions(
        rows=late_events(swept="v_swept", new_id="v_new_id", filled="v_filled"), state=state_of_late_event(), dag_run_id="NULL")}};
    END IF;

    -- 4. Note the events that lack a queue row. A producer that finds one writes none, and a run may then take that row
    -- without its event. The last new event of each source stands for the others, since one row brings them all.
    IF v_default_rule_is_active AND (v_new_id > v_swept_id OR v_filled_from <> '[]') THEN
      INSERT INTO asset_link_unqueued (dag_id, event_id)
      WITH seen AS (
        {{sample(swept="v_swept", new_id="v_new_id", filled="v_filled", more_ids="")}}
      )
      SELECT DISTINCT reached.dag_id, reached.id
      FROM (
        {{subscribers_of_seen()}}
      ) AS reached
      {{scans.join_in_this_order()}} asset_link_mark AS mark ON mark.dag_id = reached.dag_id
      WHERE {{model/requeuing.lacks_its_row(
        dag_id="reached.dag_id", event="reached", linked_at="GREATEST(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at))")}}
      {{steps.unless_there(table="asset_link_unqueued", column="event_id")}};
    END IF;

    -- 5. Note pauses. The newest few events show one that began and ended since the last sweep.
    IF v_new_id > v_swept_id OR v_filled_from <> '[]' THEN
      CALL watch_for_pauses(
        v_swept_id, v_highest_id,
        ({{sample(swept="v_swept", new_id="v_new_id", filled="v_filled", more_ids=newest_few(swept="v_swept", new_id="v_new_id"))}}),
        ({{subscribers_of_seen()}}));
    END IF;

    -- 6. Forget the gaps that have been split, and move on.
    IF v_filled_from <> '[]' THEN
      {{steps.lock_at_once(table="asset_link_gap", condition=is_among(filled="v_filled"))}}
      {{steps.delete_unlocked(table="asset_link_gap", key="first_id, last_id", condition=is_among(filled="v_filled"))}}
    END IF;
    IF v_new_id > v_swept_id OR v_has_lost_its_place OR v_page_from <> v_gaps_below THEN
      UPDATE asset_link_progress
      SET swept_id = v_new_id, swept_id_at = (SELECT timestamp FROM asset_event WHERE id = v_new_id), gaps_below = COALESCE(v_page_from, 0)
      WHERE id = 1;
    END IF;
  END IF;
END

-- name: locked_progress()
SELECT swept_id, swept_id_at, swept_at, gaps_below
FROM asset_link_progress {{steps.for_update_skip_locked()}}

-- name: is_below(id)
-- Of a gap. 0 starts again from the newest.
first_id < COALESCE(NULLIF({{id}}, 0), {{spelling.highest_id()}})

-- name: is_among(filled)
-- Matches only the original gap rows, since a split piece never keeps both bounds.
first_id IN ({{spelling.numbers(array="{{filled}}_from")}})
  AND {{scans.is_in(value="last_id", set=spelling.numbers(array="{{filled}}_to"))}} IS TRUE

-- name: events_in_gaps(filled)
(SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE {{is_among(filled)}}) AS gap
{{scans.join_events_between(first_id="gap.first_id", last_id="gap.last_id")}}

-- name: in_older_gaps(swept, filled)
-- The events that have filled a gap since an earlier sweep.
SELECT e.id, e.asset_id, e.timestamp FROM {{events_in_gaps(filled)}}
WHERE gap.first_id <= {{swept}}_id

-- name: sample(swept, new_id, filled, more_ids)
-- The last new event of each source, and those that have filled a gap.
SELECT e.id, e.asset_id, e.timestamp
FROM {{scans.events_of(ids=last_of_each_source(first_id="{{swept}}_id + 1", last_id=new_id, more_ids))}}
UNION ALL
{{in_older_gaps(swept, filled)}}

-- name: newest_few(swept, new_id)
UNION
SELECT id FROM asset_event WHERE id > GREATEST({{swept}}_id, {{new_id}} - 20) AND id <= {{new_id}}

-- name: last_of_each_source(first_id, last_id, more_ids)
SELECT MAX(id) AS id
FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN {{first_id}} AND {{last_id}} ORDER BY id LIMIT {{spelling.highest_id()}}) AS fresh
GROUP BY asset_id, source_dag_id
UNION
SELECT MAX(e.id)
FROM ({{scans.aliases_of_events(first_id, last_id)}}) AS emitted
{{scans.join_event(event_id="emitted.event_id")}}
GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
{{more_ids}}

-- name: subscribers_of_seen()
-- Each event of `seen`, with each Dag that has a schedule row for it.
SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
FROM seen AS e
{{scans.join_in_this_order()}} dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
UNION ALL
SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
FROM seen AS e
{{scans.join_in_this_order()}} dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
UNION ALL
SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
FROM seen AS e
{{scans.join_in_this_order()}} dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
UNION ALL
SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
FROM seen AS e
{{scans.join_aliases(event_id="e.id")}}
{{scans.join_in_this_order()}} dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id

-- name: late_events(swept, new_id, filled)
WITH seen AS (
  SELECT id, asset_id, timestamp FROM asset_event WHERE id > {{swept}}_id AND id <= {{new_id}} AND timestamp <= {{swept}}_at
  UNION ALL
  {{in_older_gaps(swept, filled)}}
),
-- A Dag has no schedule rows while its file is broken or missing. Its mark still lists its assets, and its condition names its aliases.
broken AS (
  SELECT dag.dag_id
  FROM (
    SELECT dag_id FROM asset_link_mark
    WHERE event_at >= (SELECT MIN(timestamp) FROM seen) OR alias_event_id >= (SELECT MIN(id) FROM seen)
  ) AS mark
  {{scans.join_in_this_order()}} dag ON dag.dag_id = {{spelling.as_airflows(text="mark.dag_id")}}
  WHERE dag.is_stale OR dag.has_import_errors
)
SELECT DISTINCT reached.dag_id, reached.id, reached.timestamp
FROM (
  {{subscribers_of_seen()}}
  UNION ALL
  SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'former asset', NULL
  FROM broken
  {{scans.join_in_this_order()}} asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
  {{spelling.join_numbers(array="its_mark.asset_ids")}}
  {{scans.join_in_this_order()}} seen AS e ON e.asset_id = listed.value
  UNION ALL
  SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'alias', NULL
  FROM broken
  {{scans.join_in_this_order()}} dag ON dag.dag_id = broken.dag_id
  {{spelling.join_members(json="dag.asset_expression", key="name")}}
  {{scans.join_in_this_order()}} asset_alias ON asset_alias.name = {{spelling.item_text()}}
  {{scans.join_in_this_order()}} seen AS e
    ON (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = asset_alias.id AND event_id = e.id) = 1
  WHERE (SELECT 1 FROM asset WHERE name = asset_alias.name LIMIT 1) IS NULL
) AS reached
{{scans.join_in_this_order()}} asset_link_mark AS mark ON mark.dag_id = reached.dag_id
WHERE reached.timestamp > mark.since AND CASE
  WHEN reached.kind = 'alias' AND reached.id > mark.alias_event_id THEN FALSE
  WHEN reached.kind <> 'alias' AND (reached.timestamp, reached.id) > (mark.event_at, mark.event_id) THEN FALSE
  ELSE {{model/subscriptions.condition_has_kind(dag_id="reached.dag_id", column="reached.kind")}}
    AND {{model/mark.exception(dag_id="mark.dag_id", event_id="reached.id", event_at="reached.timestamp", column="state")}} IS NULL
END

-- name: state_of_late_event()
CASE WHEN {{scans.consumed(dag_id="chosen.dag_id", event_id="chosen.id")}} THEN 'delivered' ELSE 'owed' END
