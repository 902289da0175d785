-- Made from sql/routines/operate/dismiss.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Notes that the events in the JSON array event_ids need no run of the Dag, and takes them out of its queue.
-- With undo, it puts them back.
CREATE OR REPLACE PROCEDURE asset_link_dismiss(
  p_dag_id text,
  p_event_ids text,
  p_note text,
  p_undo boolean,
  INOUT changed integer DEFAULT NULL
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
  v_before bigint;
  v_changed bigint;
  v_last_run_at timestamptz;
  v_queue_names_events boolean;
  v_may_take_rows boolean;
  v_needs_several_assets boolean;
  v_to_queue text;
  v_assets_with_news text;
  v_mark_since timestamptz;
  v_mark_event_at timestamptz;
  v_mark_event_id bigint;
  v_mark_alias_event_id bigint;
  v_mark_max_id_linked_by_airflow bigint;
  v_mark_assets text;
  v_mark_has_aliases boolean;
BEGIN
  IF p_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_id must be text';
  END IF;
  IF p_event_ids IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: event_ids must be text';
  END IF;
  IF p_undo IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: undo must be true or false';
  END IF;
  -- A scheduler holds this row while it makes a run, and passes over the Dag while we do. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag';
  END IF;
  SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') INTO v_queue_names_events;

  -- A dismissal goes with its event.
  DELETE FROM asset_link_dismissal
  WHERE dag_id = p_dag_id AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE;
  SELECT COUNT(*), '[]' FROM asset_link_dismissal WHERE dag_id = p_dag_id INTO v_before, v_to_queue;

  IF p_undo THEN
    SELECT COALESCE(json_agg(e.id)::text, '[]')
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT DISTINCT id FROM (
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
      ) AS given
    )) OFFSET 0) AS e
    WHERE (SELECT state = 'dismissed' AND was_queued FROM asset_link_exception AS noted
      WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id)
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
    INTO v_to_queue;
    DELETE FROM asset_link_dismissal WHERE dag_id = p_dag_id AND (event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
    UPDATE asset_link_exception SET state = 'owed', was_queued = NULL
    WHERE dag_id = p_dag_id AND state = 'dismissed' AND (event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
  END IF;

  IF NOT p_undo THEN
    INSERT INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
    SELECT p_dag_id, e.timestamp, e.id, now(), p_note
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT DISTINCT id FROM (
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
      ) AS given
    )) OFFSET 0) AS e
    ON CONFLICT DO NOTHING;

    -- Those that a run would take become exceptions, which say whether an undo must queue them again.
    SELECT CASE
      WHEN (SELECT 1 FROM dag_run WHERE dag_id = p_dag_id LIMIT 1 OFFSET 1000) IS NULL
      -- A Dag with few runs: read them all.
      THEN (
        SELECT MAX(COALESCE(run_after))
        FROM dag_run
        WHERE dag_id = p_dag_id AND run_type = 'asset_triggered' AND COALESCE(run_after) < timestamptz 'infinity'
      )
      -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
      ELSE (
        SELECT run_after
        FROM dag_run
        WHERE COALESCE(dag_id) = p_dag_id AND run_type = 'asset_triggered' AND run_after < timestamptz 'infinity'
        ORDER BY run_after DESC
        LIMIT 1
      )
    END
    INTO v_last_run_at;
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'dismissed', NULL
    FROM (
      SELECT p_dag_id AS dag_id, e.id, e.timestamp
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT DISTINCT id FROM (
          SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
        ) AS given
      )) OFFSET 0) AS e
      WHERE (NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE)) AND (
        COALESCE(COALESCE((SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
          SELECT CASE
            WHEN ((
              SELECT 1
              FROM asset_link_pause AS pause
              WHERE pause.dag_id = p_dag_id AND CASE
                WHEN (
                  SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
                  WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                  LIMIT 1
                ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                WHEN e.id > pause.after_id AND e.id <= pause.last_id
                THEN ((
                  SELECT 1
                  FROM dag_schedule_asset_alias_reference AS by_alias
                  WHERE by_alias.dag_id = p_dag_id AND by_alias.created_at < e.timestamp
                    AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                    AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                      '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                  LIMIT 1
                ) IS NOT NULL)
              END
              LIMIT 1
            ) IS NOT NULL) THEN 'owed'
            WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
            ELSE 'waiting'
          END
          FROM asset_link_mark AS mark
          WHERE mark.dag_id = p_dag_id AND e.timestamp > mark.since
        )) IN ('waiting', 'owed'), e.timestamp > v_last_run_at, TRUE)
        OR (
          SELECT EXISTS (
            SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_event_id = e.id
          )
          FROM (SELECT 0 AS asset_event_id) AS before_3_4
        )
      )
    ) AS chosen
    ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET state = 'dismissed', dag_run_id = NULL;
    UPDATE asset_link_exception
    SET was_queued = CASE
      WHEN v_queue_names_events THEN (
        SELECT EXISTS (
          SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND asset_event_id = asset_link_exception.event_id
        )
        FROM (SELECT 0 AS asset_event_id) AS before_3_4
      )
      ELSE EXISTS (
        SELECT 1 FROM asset_dag_run_queue
        WHERE target_dag_id = p_dag_id AND asset_id = (SELECT asset_id FROM asset_event WHERE id = asset_link_exception.event_id)
      )
    END
    WHERE dag_id = p_dag_id AND state = 'dismissed' AND was_queued IS NULL AND (event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
  END IF;

  SELECT ABS(COUNT(*) - v_before) FROM asset_link_dismissal WHERE dag_id = p_dag_id INTO v_changed;

  -- Before 3.4 a queue row stands for all its asset's events. Where any asset starts a run, it may stand for the other assets too.
  -- While a Dag's file is broken, nothing says which of its rows still stand for an event.
  SELECT NOT p_undo AND NOT v_queue_names_events AND (
    SELECT MIN(created_at)
    FROM (
      SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
      UNION ALL
      SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
      UNION ALL
      SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
      UNION ALL
      SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
    ) AS schedule_row
    WHERE CASE kind
      WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
      WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
      WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
      WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
      ELSE TRUE
    END
  ) IS NOT NULL
    AND EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id),
    (SELECT jsonb_path_exists(CAST(asset_expression AS jsonb), '$.**.all[1]') FROM dag AS asked WHERE asked.dag_id = p_dag_id) IS TRUE
  INTO v_may_take_rows, v_needs_several_assets;
  IF v_may_take_rows THEN
    -- Locks the mark, and reads it with today's schedule.
    SELECT since, event_at, event_id, alias_event_id, shared_up_to
    FROM asset_link_mark WHERE dag_id = p_dag_id FOR UPDATE
    INTO v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow;

    SELECT COALESCE(json_agg(asset_id)::text, '[]'), ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
      '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
    FROM (
      SELECT DISTINCT asset_id
      FROM (
        SELECT dag_id, asset_id, 'direct' AS route, created_at
        FROM dag_schedule_asset_reference AS scheduled
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_name_reference AS scheduled
        JOIN asset ON asset.name = scheduled.name
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, 'reference', scheduled.created_at
        FROM dag_schedule_asset_uri_reference AS scheduled
        JOIN asset ON asset.uri = scheduled.uri
        WHERE dag_id = p_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
          '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
      ) AS subscription
    ) AS assets
    INTO v_mark_assets, v_mark_has_aliases;
    IF v_mark_since IS NULL THEN
      SELECT COALESCE(
        CASE
          WHEN (SELECT 1 FROM dag_run WHERE dag_id = p_dag_id LIMIT 1 OFFSET 1000) IS NULL
          -- A Dag with few runs: read them all.
          THEN (
            SELECT MAX(COALESCE(run_after))
            FROM dag_run
            WHERE dag_id = p_dag_id AND run_type = 'asset_triggered' AND COALESCE(run_after) < timestamptz 'infinity'
          )
          -- A Dag with many: its previous run is near, so walk back through every Dag's runs.
          ELSE (
            SELECT run_after
            FROM dag_run
            WHERE COALESCE(dag_id) = p_dag_id AND run_type = 'asset_triggered' AND run_after < timestamptz 'infinity'
            ORDER BY run_after DESC
            LIMIT 1
          )
        END,
        CASE WHEN NOT FALSE THEN (
          SELECT MIN(since)
          FROM (
            SELECT (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
              ) AS schedule_row
              WHERE CASE kind
                WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                ELSE TRUE
              END
            ) AS since
            UNION ALL
            SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = p_dag_id) >= (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
              ) AS schedule_row
              WHERE CASE kind
                WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                ELSE TRUE
              END
            )) IS NOT TRUE
              THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = p_dag_id) END
            UNION ALL
            SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) - interval '1 microsecond'
            FROM (
              SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id GROUP BY asset_id
            ) AS queued
            WHERE queued.created_at < (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = p_dag_id
                UNION ALL
                SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = p_dag_id
              ) AS schedule_row
              WHERE CASE kind
                WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = p_dag_id) IS NOT FALSE)
                ELSE TRUE
              END
            )
          ) AS signs
        ) END,
        timestamptz '-infinity'
      )
      INTO v_mark_since;
      SELECT v_mark_since, 9223372036854775807, 0 INTO v_mark_event_at, v_mark_event_id, v_mark_alias_event_id;
    END IF;
    SELECT COALESCE(json_agg(asset_id)::text, '[]')
    FROM (SELECT DISTINCT e.asset_id FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT id
      FROM (
        SELECT e.id, e.timestamp
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            SELECT wanted.*, e.id, e.timestamp
            FROM (
              SELECT id AS asset_id, CAST(v_mark_event_at AS timestamptz) AS since, timestamptz 'infinity' AS until
              FROM (SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)) AS assets
            ) AS wanted
            CROSS JOIN LATERAL (
              SELECT id, timestamp
              FROM asset_event
              WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
              ORDER BY timestamp
              OFFSET 0
            ) AS e
          ) AS e
          WHERE (e.timestamp > v_mark_event_at OR e.id > v_mark_event_id)
          UNION ALL
          SELECT e.id, e.timestamp
          FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
            SELECT DISTINCT emitted.event_id AS id
            FROM dag_schedule_asset_alias_reference AS reference
            CROSS JOIN (
              SELECT v_mark_alias_event_id + 1 AS first_id, CASE WHEN v_mark_has_aliases THEN 9223372036854775807 ELSE 0 END AS last_id
            ) AS span
            CROSS JOIN LATERAL (
              -- Only the primary key can serve this comparison and this order.
              SELECT event_id
              FROM asset_alias_asset_event
              WHERE (alias_id, event_id) >= (reference.alias_id, span.first_id)
                AND alias_id <= reference.alias_id AND event_id <= span.last_id
              ORDER BY alias_id, event_id
              OFFSET 0
            ) AS emitted
            WHERE reference.dag_id = p_dag_id
          )) OFFSET 0) AS e
          WHERE e.timestamp > v_mark_since AND NOT (e.asset_id IN (SELECT unnest(ARRAY(
            SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)
          ))))
        ) AS e
        WHERE NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN e.id AND e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL)
          AND (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = p_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
        UNION ALL
        SELECT e.id, e.timestamp
        FROM asset_link_exception AS noted
        CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = noted.event_id OFFSET 0) AS e
        WHERE noted.state = 'owed' AND noted.dag_id = p_dag_id AND e.timestamp = noted.event_at
          AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND (noted.state = 'owed' AND (noted.again_at IS NOT NULL OR NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id BETWEEN e.id AND e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = p_dag_id
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)))
      ) AS owed
    )) OFFSET 0) AS e) AS with_news
    INTO v_assets_with_news;
    DELETE FROM asset_dag_run_queue
    WHERE target_dag_id = p_dag_id AND (v_needs_several_assets OR v_assets_with_news = '[]')
      AND NOT ((asset_id IN (SELECT unnest(ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_assets_with_news AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )))) IS TRUE);
    -- A producer may just have found one of those rows, and written none. The sweep then gives it back.
    UPDATE asset_link_mark SET withdrawn_at = statement_timestamp() WHERE dag_id = p_dag_id;
  END IF;

  -- Writes queue rows for the events in the JSON array event_ids: one for each asset, or from 3.4 one for each event.
  IF NOT v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT DISTINCT e.asset_id, p_dag_id, statement_timestamp()
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_to_queue AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    ON CONFLICT DO NOTHING;
  END IF;

  IF v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, p_dag_id, statement_timestamp(), e.id
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_to_queue AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    ON CONFLICT DO NOTHING;
  END IF;
  IF v_queue_names_events AND NOT p_undo THEN
    DELETE FROM asset_dag_run_queue WHERE target_dag_id = p_dag_id AND (asset_event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(p_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
  END IF;
  SELECT v_changed AS changed INTO changed;
END
$$;
