-- Made from sql/routines/maintain/sweep.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Looks at up to most_events events that have become visible, and watches the gaps in their ids for lookback_seconds at least.
-- It does nothing while another transaction sweeps. The routines that link, record and tend call it. It returns nothing.
CREATE OR REPLACE PROCEDURE asset_link_sweep(
  p_lookback_seconds bigint,
  p_most_events bigint
)
LANGUAGE plpgsql
-- A routine's own settings, which PostgreSQL undoes when it returns.
SET search_path FROM CURRENT
-- One plan of index probes serves every call. Statistics lag behind a burst of events, and a
-- plan made from them can read all of history, or compile for longer than it runs.
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET enable_sort = off
SET enable_incremental_sort = off
SET jit = off
AS $$
#variable_conflict use_column
DECLARE
  v_swept_at timestamptz;
  v_swept_id_at timestamptz;
  v_oldest_new_at timestamptz;
  v_swept_id bigint;
  v_gaps_below bigint;
  v_highest_id bigint;
  v_new_events bigint;
  v_new_id bigint;
  v_page_from bigint;
  v_has_lost_its_place boolean;
  v_has_gaps boolean;
  v_default_rule_is_active boolean;
  v_filled_from text;
  v_filled_to text;
  v_watch_for_pauses_is_watching boolean;
  v_watch_for_pauses_has_watched boolean;
BEGIN
  IF p_lookback_seconds IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  IF p_most_events IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: most_events must be an integer';
  END IF;
  SELECT swept_id, swept_id_at, swept_at, gaps_below
  FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
  IF v_swept_id IS NULL THEN
    -- The first sweep starts a little way back, where a producer may still be at work.
    INSERT INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
    SELECT 1, GREATEST(COALESCE((SELECT MAX(id) FROM asset_event), 0) - 10000, 0), 0, 0
    WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
    ON CONFLICT DO NOTHING;
    SELECT swept_id, swept_id_at, swept_at, gaps_below
    FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id, v_swept_id_at, v_swept_at, v_gaps_below;
  END IF;

  IF v_swept_id IS NOT NULL THEN
    SELECT v_swept_id_at IS NOT NULL AND ((SELECT timestamp FROM asset_event WHERE id = v_swept_id) = v_swept_id_at) IS NOT TRUE,
      (SELECT MAX(id) FROM asset_event), EXISTS (SELECT 1 FROM asset_link_gap), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed'), v_swept_id, '[]', '[]'
    INTO v_has_lost_its_place, v_highest_id, v_has_gaps, v_default_rule_is_active, v_new_id, v_filled_from, v_filled_to;
    IF v_has_lost_its_place THEN
      SELECT COALESCE((
        SELECT e.id FROM asset_event AS e
        WHERE e.id < v_swept_id AND CASE WHEN e.timestamp > v_swept_at THEN FALSE
          ELSE (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id LIMIT 1) IS NULL END
        ORDER BY e.id DESC
        LIMIT 1
      ), 0)
      INTO v_swept_id;

      PERFORM FROM asset_link_mark WHERE alias_event_id > v_swept_id FOR UPDATE NOWAIT;
      PERFORM FROM asset_link_pause WHERE last_id > v_swept_id FOR UPDATE NOWAIT;
      PERFORM FROM asset_link_gap WHERE first_id > v_swept_id FOR UPDATE NOWAIT;
      PERFORM FROM asset_link_failed_run WHERE last_event_id > v_swept_id FOR UPDATE NOWAIT;
      UPDATE asset_link_mark SET alias_event_id = v_swept_id WHERE alias_event_id > v_swept_id;
      UPDATE asset_link_pause SET last_id = v_swept_id WHERE last_id > v_swept_id;
      DELETE FROM asset_link_gap
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_gap WHERE first_id > v_swept_id FOR UPDATE SKIP LOCKED));
      DELETE FROM asset_link_seen_pause
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_seen_pause WHERE last_id > v_swept_id OR dag_id = '' FOR UPDATE SKIP LOCKED));
      DELETE FROM asset_link_unqueued
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_unqueued WHERE event_id > v_swept_id FOR UPDATE SKIP LOCKED));

      -- A failed run's note has only ids. It keeps those that still name its events.
      UPDATE asset_link_failed_run
      SET event_ids = (
        SELECT COALESCE(json_agg(listed.value)::text, '[]')
        FROM (SELECT 1 AS one) AS one
        CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(asset_link_failed_run.event_ids AS jsonb)) AS item) AS listed
        WHERE listed.value <= v_swept_id OR (
          SELECT e.timestamp <= asset_link_failed_run.failed_at
            OR (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = asset_link_failed_run.dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NOT NULL
          FROM asset_event AS e WHERE e.id = listed.value
        )
      )
      WHERE last_event_id > v_swept_id;
      DELETE FROM asset_link_failed_run
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_failed_run WHERE last_event_id > v_swept_id AND event_ids = '[]' FOR UPDATE SKIP LOCKED));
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
        SELECT v_swept_id + 1, v_new_id, LEAST(statement_timestamp() - make_interval(secs => (-p_lookback_seconds)), timestamptz 'infinity');
        SELECT TRUE INTO v_has_gaps;
      END IF;
    END IF;

    -- 2. Split the gaps in which events have appeared. A cluster that numbers rows in steps has a gap after every event,
    -- so each sweep looks at the newest, and a page of the others.
    IF v_has_gaps THEN
      SELECT COALESCE((SELECT first_id FROM asset_link_gap WHERE first_id < COALESCE(NULLIF(v_gaps_below, 0), 9223372036854775807) ORDER BY first_id DESC LIMIT 1 OFFSET 499), 0)
      INTO v_page_from;
      SELECT COALESCE(json_agg(first_id)::text, '[]'), COALESCE(json_agg(last_id)::text, '[]')
      FROM (
        SELECT DISTINCT gap.first_id, gap.last_id
        FROM (
          SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= v_page_from AND first_id < COALESCE(NULLIF(v_gaps_below, 0), 9223372036854775807)
          UNION
          SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 100) AS newest
        ) AS gap
        CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN gap.first_id AND gap.last_id OFFSET 0) AS e
      ) AS filled
      INTO v_filled_from, v_filled_to;

      IF v_filled_from <> '[]' THEN
        -- One statement, so that every id is either seen or still in a gap.
        INSERT INTO asset_link_gap (first_id, last_id, watched_until)
        SELECT previous_id + 1, id - 1, watched_until
        FROM (
          SELECT id, watched_until, COALESCE(LAG(id) OVER (PARTITION BY first_id ORDER BY id), first_id - 1) AS previous_id
          FROM (
            SELECT gap.first_id, gap.watched_until, e.id FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_from AS jsonb)) WITH ORDINALITY AS listed (value, place))
              AND (last_id IN (SELECT unnest(ARRAY(
                SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_to AS jsonb)) WITH ORDINALITY AS listed (value, place)
              )))) IS TRUE) AS gap
            CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN gap.first_id AND gap.last_id OFFSET 0) AS e
            UNION ALL
            SELECT first_id, watched_until, last_id + 1 FROM asset_link_gap WHERE first_id IN (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_from AS jsonb)) WITH ORDINALITY AS listed (value, place))
              AND (last_id IN (SELECT unnest(ARRAY(
                SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_to AS jsonb)) WITH ORDINALITY AS listed (value, place)
              )))) IS TRUE
          ) AS bounds
        ) AS pairs
        WHERE id > previous_id + 1;
      END IF;
    END IF;

    -- 3. Note the events that are behind a mark as owed. Airflow's own rule may have delivered one already.
    IF v_oldest_new_at <= v_swept_at OR v_filled_from <> '[]' THEN
      INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, CASE WHEN ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN chosen.id AND chosen.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = chosen.dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) THEN 'delivered' ELSE 'owed' END, NULL
      FROM (
        WITH seen AS (
          SELECT id, asset_id, timestamp FROM asset_event WHERE id > v_swept_id AND id <= v_new_id AND timestamp <= v_swept_at
          UNION ALL
          SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_from AS jsonb)) WITH ORDINALITY AS listed (value, place))
            AND (last_id IN (SELECT unnest(ARRAY(
              SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_to AS jsonb)) WITH ORDINALITY AS listed (value, place)
            )))) IS TRUE) AS gap
          CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN gap.first_id AND gap.last_id OFFSET 0) AS e
          WHERE gap.first_id <= v_swept_id
        ),
        -- A Dag has no schedule rows while its file is broken or missing. Its mark still lists its assets, and its condition names its aliases.
        broken AS (
          SELECT dag.dag_id
          FROM (
            SELECT dag_id FROM asset_link_mark
            WHERE event_at >= (SELECT MIN(timestamp) FROM seen) OR alias_event_id >= (SELECT MIN(id) FROM seen)
          ) AS mark
          JOIN dag ON dag.dag_id = mark.dag_id
          WHERE dag.is_stale OR dag.has_import_errors
        )
        SELECT DISTINCT reached.dag_id, reached.id, reached.timestamp
        FROM (
          SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
          FROM seen AS e
          JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
          UNION ALL
          SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
          FROM seen AS e
          JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
          FROM seen AS e
          JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
          FROM seen AS e
          CROSS JOIN LATERAL (
            -- In order, for the reason given in `consumed`.
            SELECT alias_id FROM asset_alias_asset_event WHERE event_id BETWEEN e.id AND e.id ORDER BY event_id OFFSET 0
          ) AS emitted
          JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
          UNION ALL
          SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'former asset', NULL
          FROM broken
          JOIN asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
          CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(its_mark.asset_ids AS jsonb)) AS item) AS listed
          JOIN seen AS e ON e.asset_id = listed.value
          UNION ALL
          SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, 'alias', NULL
          FROM broken
          JOIN dag ON dag.dag_id = broken.dag_id
          CROSS JOIN jsonb_path_query(CAST(dag.asset_expression AS jsonb), 'strict $.**.name') AS listed (value)
          JOIN asset_alias ON asset_alias.name = (listed.value #>> '{}')
          JOIN seen AS e
            ON (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = asset_alias.id AND event_id = e.id) = 1
          WHERE (SELECT 1 FROM asset WHERE name = asset_alias.name LIMIT 1) IS NULL
        ) AS reached
        JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
        WHERE reached.timestamp > mark.since AND CASE
          WHEN reached.kind = 'alias' AND reached.id > mark.alias_event_id THEN FALSE
          WHEN reached.kind <> 'alias' AND (reached.timestamp, reached.id) > (mark.event_at, mark.event_id) THEN FALSE
          ELSE CASE reached.kind
            WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
            WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
            WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
            WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
            ELSE TRUE
          END
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = mark.dag_id AND noted.event_at = reached.timestamp AND noted.event_id = reached.id) IS NULL
        END
      ) AS chosen
      ON CONFLICT DO NOTHING;
    END IF;

    -- 4. Note the events that lack a queue row. A producer that finds one writes none, and a run may then take that row
    -- without its event. The last new event of each source stands for the others, since one row brings them all.
    IF v_default_rule_is_active AND (v_new_id > v_swept_id OR v_filled_from <> '[]') THEN
      INSERT INTO asset_link_unqueued (dag_id, event_id)
      WITH seen AS (
        SELECT e.id, e.asset_id, e.timestamp
        FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
          SELECT MAX(id) AS id
          FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN v_swept_id + 1 AND v_new_id ORDER BY id LIMIT 9223372036854775807) AS fresh
          GROUP BY asset_id, source_dag_id
          UNION
          SELECT MAX(e.id)
          FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN v_swept_id + 1 AND v_new_id ORDER BY event_id OFFSET 0) AS emitted
          CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = emitted.event_id OFFSET 0) AS e
          GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)

        )) OFFSET 0) AS e
        UNION ALL
        SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_from AS jsonb)) WITH ORDINALITY AS listed (value, place))
          AND (last_id IN (SELECT unnest(ARRAY(
            SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_to AS jsonb)) WITH ORDINALITY AS listed (value, place)
          )))) IS TRUE) AS gap
        CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN gap.first_id AND gap.last_id OFFSET 0) AS e
        WHERE gap.first_id <= v_swept_id
      )
      SELECT DISTINCT reached.dag_id, reached.id
      FROM (
        SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
        FROM seen AS e
        JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
        UNION ALL
        SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
        FROM seen AS e
        JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
        FROM seen AS e
        JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
        FROM seen AS e
        CROSS JOIN LATERAL (
          -- In order, for the reason given in `consumed`.
          SELECT alias_id FROM asset_alias_asset_event WHERE event_id BETWEEN e.id AND e.id ORDER BY event_id OFFSET 0
        ) AS emitted
        JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
      ) AS reached
      JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
      WHERE CASE WHEN reached.timestamp <= GREATEST(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) - make_interval(secs => (-300))
        AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = reached.asset_id AND target_dag_id = reached.dag_id LIMIT 1) IS NULL
      THEN
        (reached.timestamp <= GREATEST(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) OR (SELECT is_paused FROM dag WHERE dag_id = reached.dag_id) IS NOT TRUE)
        AND (
          SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = reached.id)
          FROM (SELECT NULL AS partition_key) AS earlier_release
        ) IS NULL
      END
      ON CONFLICT DO NOTHING;
    END IF;

    -- 5. Note pauses. The newest few events show one that began and ended since the last sweep.
    IF v_new_id > v_swept_id OR v_filled_from <> '[]' THEN
      SELECT EXISTS (
        SELECT 1 FROM asset_link_scheduler WHERE rule = 'queue' AND noted_at > statement_timestamp() - make_interval(secs => 60)
      ), (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '' AND first_id = 0) IS NOT NULL
      INTO v_watch_for_pauses_is_watching, v_watch_for_pauses_has_watched;

      -- The watch starts, or the schedulers have been away while these events came.
      IF v_watch_for_pauses_is_watching <> v_watch_for_pauses_has_watched THEN
        PERFORM FROM asset_link_seen_pause WHERE dag_id = '' FOR UPDATE NOWAIT;
        INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
        SELECT '', 0, CASE WHEN v_watch_for_pauses_is_watching THEN v_swept_id ELSE v_highest_id END
        ON CONFLICT (dag_id, first_id) DO UPDATE SET last_id = v_highest_id;
      END IF;

      IF v_watch_for_pauses_is_watching THEN
        INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
        WITH seen AS (SELECT e.id, e.asset_id, e.timestamp
            FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
              SELECT MAX(id) AS id
              FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN v_swept_id + 1 AND v_new_id ORDER BY id LIMIT 9223372036854775807) AS fresh
              GROUP BY asset_id, source_dag_id
              UNION
              SELECT MAX(e.id)
              FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN v_swept_id + 1 AND v_new_id ORDER BY event_id OFFSET 0) AS emitted
              CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = emitted.event_id OFFSET 0) AS e
              GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
              UNION
              SELECT id FROM asset_event WHERE id > GREATEST(v_swept_id, v_new_id - 20) AND id <= v_new_id
            )) OFFSET 0) AS e
            UNION ALL
            SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_from AS jsonb)) WITH ORDINALITY AS listed (value, place))
              AND (last_id IN (SELECT unnest(ARRAY(
                SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_to AS jsonb)) WITH ORDINALITY AS listed (value, place)
              )))) IS TRUE) AS gap
            CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN gap.first_id AND gap.last_id OFFSET 0) AS e
            WHERE gap.first_id <= v_swept_id)
        SELECT e.dag_id, LEAST(MIN(e.id), v_swept_id + 1), 9223372036854775807
        FROM (SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, 'asset' AS kind, direct.created_at AS subscribed_at
            FROM seen AS e
            JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
            UNION ALL
            SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, 'name', by_name.created_at
            FROM seen AS e
            JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
            UNION ALL
            SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, 'uri', by_uri.created_at
            FROM seen AS e
            JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
            UNION ALL
            SELECT through.dag_id, e.id, e.asset_id, e.timestamp, 'alias', through.created_at
            FROM seen AS e
            CROSS JOIN LATERAL (
              -- In order, for the reason given in `consumed`.
              SELECT alias_id FROM asset_alias_asset_event WHERE event_id BETWEEN e.id AND e.id ORDER BY event_id OFFSET 0
            ) AS emitted
            JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id) AS e
        WHERE CASE
          WHEN (
            SELECT EXISTS (
              SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = e.dag_id AND asset_event_id = e.id
            )
            FROM (SELECT 0 AS asset_event_id) AS before_3_4
          ) THEN FALSE
          WHEN ((
            SELECT seen_pause.last_id FROM asset_link_seen_pause AS seen_pause
            WHERE seen_pause.dag_id = e.dag_id AND seen_pause.first_id <= e.id
            ORDER BY seen_pause.first_id DESC
            LIMIT 1
          ) >= e.id) IS TRUE THEN FALSE
          WHEN ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id BETWEEN e.id AND e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = e.dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL) THEN FALSE
          ELSE e.timestamp > e.subscribed_at AND NOT ((
            SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = e.dag_id)
            FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
          ) IS TRUE) AND (
            SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
            FROM (SELECT NULL AS partition_key) AS earlier_release
          ) IS NULL
        END
        GROUP BY e.dag_id
        ON CONFLICT DO NOTHING;
      END IF;
    END IF;

    -- 6. Forget the gaps that have been split, and move on.
    IF v_filled_from <> '[]' THEN
      PERFORM FROM asset_link_gap WHERE first_id IN (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_from AS jsonb)) WITH ORDINALITY AS listed (value, place))
        AND (last_id IN (SELECT unnest(ARRAY(
          SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_to AS jsonb)) WITH ORDINALITY AS listed (value, place)
        )))) IS TRUE FOR UPDATE NOWAIT;
      DELETE FROM asset_link_gap
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_gap WHERE first_id IN (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_from AS jsonb)) WITH ORDINALITY AS listed (value, place))
        AND (last_id IN (SELECT unnest(ARRAY(
          SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_filled_to AS jsonb)) WITH ORDINALITY AS listed (value, place)
        )))) IS TRUE FOR UPDATE SKIP LOCKED));
    END IF;
    IF v_new_id > v_swept_id OR v_has_lost_its_place OR v_page_from <> v_gaps_below THEN
      UPDATE asset_link_progress
      SET swept_id = v_new_id, swept_id_at = (SELECT timestamp FROM asset_event WHERE id = v_new_id), gaps_below = COALESCE(v_page_from, 0)
      WHERE id = 1;
    END IF;
  END IF;
END
$$;
