-- Made from sql/routines/link/unconsumed.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Links a run to every event that its Dag is owed, and moves the Dag's mark and the run's run_after past them.
-- It clears the Dag's queue. Airflow 3.0 to 3.3.
CREATE OR REPLACE PROCEDURE asset_link_unconsumed(
  p_dag_run_id bigint,
  p_catchup boolean,
  p_lookback_seconds bigint,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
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
  v_dag_id text;
  v_run_after timestamptz;
  v_swept_id bigint;
  v_run_is_new boolean;
  v_mark_since timestamptz;
  v_mark_event_at timestamptz;
  v_mark_event_id bigint;
  v_mark_alias_event_id bigint;
  v_mark_max_id_linked_by_airflow bigint;
  v_mark_assets text;
  v_mark_has_aliases boolean;
  v_links_count bigint;
  v_links_highest_id bigint;
  v_links_pass_id bigint;
  v_links_pass_alias_id bigint;
  v_links_made_at timestamptz;
  v_links_oldest_at timestamptz;
  v_links_newest_at timestamptz;
  v_links_pass_at timestamptz;
  v_open_mark_mark_is_current boolean;
  v_open_mark_most_events bigint;
  v_note_unswept_late_events_late text;
  v_finish_link_has_reference boolean;
  v_finish_link_may_have_teams boolean;
  v_finish_link_barred text;
  v_finish_link_move_mark_may_settle boolean;
  v_finish_link_move_mark_has_pauses boolean;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_catchup IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: catchup must be true or false';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  -- Every column that these rules read is still there in 3.4, so only this stops them giving a wrong answer.
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the unconsumed rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> FALSE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the unconsumed rule needs Airflow 3.0 to 3.3; from 3.4 use the queue rule';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the unconsumed rule needs a READ COMMITTED transaction';
  END IF;
  -- The Dag before the run, as the scheduler does. NO KEY lets producers go on queueing for it.
  PERFORM FROM dag WHERE dag_id = (SELECT dag_id FROM dag_run WHERE id = p_dag_run_id) FOR NO KEY UPDATE;
  -- Locks the run, refuses it if it is missing or there is a `misfit`, and counts the links that it has already.
  DECLARE
    v_misfit text;
  BEGIN
    SELECT dag_id, run_after INTO v_dag_id, v_run_after FROM dag_run WHERE id = p_dag_run_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
      RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no Dag run has id ' || p_dag_run_id;
    END IF;

    v_misfit := ((
    SELECT (
      SELECT COALESCE(
        CASE
          WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
          WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
        END,
        CASE
          WHEN run.start_date IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
          THEN 'the run started with no events, and would take those of the next run'
        END
      )
      FROM dag_run AS run
      WHERE run.id = p_dag_run_id
    )
    FROM (SELECT NULL AS partition_key) AS before_3_2
  ));
    IF v_misfit IS NOT NULL THEN
      RAISE SQLSTATE 'AL004' USING MESSAGE = 'AL004: ' || v_misfit;
    END IF;
  END;
  SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id  INTO v_links_count;
  IF v_links_count > 0 THEN
    SELECT 0 AS linked, v_links_count AS consumed INTO linked, consumed;
    RETURN;
  END IF;

  -- Readies a Dag's mark for a run, reads it, and sweeps. its_events is how many the caller is about to read, and may use the mark.
  -- A mark is current if the Dag has had no run, and no new version, since the run that last moved it.
  SELECT
    (
      SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE AND NOT CASE
        WHEN (SELECT MAX(id) FROM dag_run) - mark.dag_run_id > 1000 AND (SELECT 1 FROM dag_run WHERE dag_id = v_dag_id LIMIT 1 OFFSET 1000) IS NULL
        THEN EXISTS (
          SELECT FROM dag_run AS other
          WHERE other.dag_id = v_dag_id AND other.run_type = 'asset_triggered' AND other.id + 0 > mark.dag_run_id AND other.id <> p_dag_run_id
        )
        ELSE EXISTS (
          SELECT FROM dag_run AS other
          WHERE COALESCE(other.dag_id) = v_dag_id AND other.run_type = 'asset_triggered' AND other.id > mark.dag_run_id AND other.id <> p_dag_run_id
        )
      END
        AND NOT ((SELECT created_at FROM dag_version WHERE dag_id = v_dag_id ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = v_dag_id
    ) IS TRUE,
    NOT ((
      SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
        run.id < mark.dag_run_id AND run.run_after <= mark.run_after
        AND (run.queued_at > mark.linked_at AND (
          SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
          FROM (SELECT timestamptz '-infinity' AS created_at) AS earlier_release
        ) > mark.linked_at) IS NOT TRUE
      ))
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = run.dag_id
    ) IS TRUE)
  FROM dag_run AS run
  WHERE run.id = p_dag_run_id
  INTO v_open_mark_mark_is_current, v_run_is_new;
  IF NOT v_open_mark_mark_is_current THEN
    CALL asset_link_resume(p_dag_run_id, p_catchup, p_lookback_seconds);
  END IF;

  -- Locks the mark, and reads it with today's schedule.
  SELECT since, event_at, event_id, alias_event_id, shared_up_to
  FROM asset_link_mark WHERE dag_id = v_dag_id FOR UPDATE
  INTO v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow;

  SELECT COALESCE(json_agg(asset_id)::text, '[]'), ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
    '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
  FROM (
    SELECT DISTINCT asset_id
    FROM (
      SELECT dag_id, asset_id, 'direct' AS route, created_at
      FROM dag_schedule_asset_reference AS scheduled
      WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
      UNION ALL
      SELECT dag_id, asset.id, 'reference', scheduled.created_at
      FROM dag_schedule_asset_name_reference AS scheduled
      JOIN asset ON asset.name = scheduled.name
      WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
      UNION ALL
      SELECT dag_id, asset.id, 'reference', scheduled.created_at
      FROM dag_schedule_asset_uri_reference AS scheduled
      JOIN asset ON asset.uri = scheduled.uri
      WHERE dag_id = v_dag_id AND ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
        '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
    ) AS subscription
  ) AS assets
  INTO v_mark_assets, v_mark_has_aliases;

  -- A link that is ahead of the sweep needs an exception, which costs as much as sweeping ten events.
  SELECT 10000 + CASE
    WHEN (SELECT MAX(id) FROM asset_event) > (SELECT swept_id FROM asset_link_progress) + 10000 THEN 10 * (SELECT COUNT(*)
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
          WHERE reference.dag_id = v_dag_id
        )) OFFSET 0) AS e
        WHERE e.timestamp > v_mark_since AND NOT (e.asset_id IN (SELECT unnest(ARRAY(
          SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)
        ))))
      ) AS e
      WHERE NOT FALSE
        AND (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
    ) AS backlog)
    ELSE 0
  END
  INTO v_open_mark_most_events;
  -- Sweeps, and says up to which id. That stays NULL if another transaction holds the sweep's lock, or a row that it needs.
  DECLARE
    usual_lock_timeout text := current_setting('lock_timeout');
  BEGIN
    SET LOCAL lock_timeout = '20ms';
  CALL asset_link_sweep(p_lookback_seconds, v_open_mark_most_events);
  SELECT swept_id FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id;
    PERFORM set_config('lock_timeout', usual_lock_timeout, TRUE);
  EXCEPTION WHEN lock_not_available THEN
    NULL;
  END;
  -- The sweep may have gone back, and the mark with it.
  SELECT alias_event_id FROM asset_link_mark WHERE dag_id = v_dag_id INTO v_mark_alias_event_id;
  -- Whoever holds the sweep's lock may never commit, so without it we look for this Dag's late events ourselves.
  IF v_swept_id IS NULL THEN
    SELECT COALESCE(json_agg(e.id)::text, '[]')
    FROM (
      SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 500) AS newest
      UNION ALL
      SELECT swept_id + 1, swept_id + 10000 FROM asset_link_progress
    ) AS unswept
    CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN unswept.first_id AND unswept.last_id OFFSET 0) AS e
    WHERE CASE
      WHEN e.timestamp <= v_mark_since THEN FALSE
      WHEN (e.asset_id IN (SELECT unnest(ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )))) THEN (e.timestamp, e.id) <= (v_mark_event_at, v_mark_event_id)
      ELSE e.id <= v_mark_alias_event_id AND ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = v_dag_id AND TRUE
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
            '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        LIMIT 1
      ) IS NOT NULL)
    END
      AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
        AND (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
    INTO v_note_unswept_late_events_late;
  END IF;
  IF v_note_unswept_late_events_late <> '[]' THEN
    DECLARE
      usual_lock_timeout text := current_setting('lock_timeout');
    BEGIN
      SET LOCAL lock_timeout = '20ms';
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'owed', NULL
    FROM (
      SELECT v_dag_id AS dag_id, e.id, e.timestamp FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_note_unswept_late_events_late AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )) OFFSET 0) AS e
    ) AS chosen
    ON CONFLICT DO NOTHING;
      PERFORM set_config('lock_timeout', usual_lock_timeout, TRUE);
    EXCEPTION WHEN lock_not_available THEN
      NULL;
    END;
  END IF;

  INSERT INTO dagrun_asset_event (dag_run_id, event_id)
  SELECT p_dag_run_id, owed.id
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
        WHERE reference.dag_id = v_dag_id
      )) OFFSET 0) AS e
      WHERE e.timestamp > v_mark_since AND NOT (e.asset_id IN (SELECT unnest(ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)
      ))))
    ) AS e
    WHERE NOT (CASE
      WHEN e.id > v_mark_max_id_linked_by_airflow THEN FALSE
      WHEN (e.id IN (SELECT unnest(ARRAY(
        SELECT link.event_id
        FROM dag_run AS run
        CROSS JOIN LATERAL (SELECT event_id FROM dagrun_asset_event WHERE dag_run_id = run.id OFFSET 0) AS link
        WHERE run.id > (SELECT NULLIF(dag_run_id, 0) FROM asset_link_mark AS mark WHERE mark.dag_id = v_dag_id) AND COALESCE(run.dag_id, '') = v_dag_id
      )))) THEN TRUE
      ELSE ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
    END)
      AND (SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS NULL
    UNION ALL
    SELECT e.id, e.timestamp
    FROM asset_link_exception AS noted
    CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = noted.event_id OFFSET 0) AS e
    WHERE noted.state = 'owed' AND noted.dag_id = v_dag_id AND e.timestamp = noted.event_at
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND (noted.state = 'owed' AND (noted.again_at IS NOT NULL OR NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)))
  ) AS owed
  ORDER BY owed.timestamp, owed.id;

  -- How far the links of runs up to this one take the mark. It passes only what has been swept, so it stays put if the sweep was not ours.
  SELECT (
    SELECT CASE
      WHEN statement_timestamp() NOT BETWEEN queued_at AND queued_at - make_interval(secs => (-10)) THEN queued_at
      ELSE statement_timestamp()
    END
    FROM dag_run WHERE id = p_dag_run_id
  ) INTO v_links_made_at;
  SELECT COUNT(*), MIN(e.timestamp), MAX(e.timestamp), MAX(e.id),
    MAX(CASE WHEN e.id <= v_swept_id THEN CASE WHEN e.timestamp <= v_links_made_at - make_interval(secs => (-60)) THEN e.timestamp ELSE v_links_made_at END END), 9223372036854775807,
    COALESCE(MAX(CASE WHEN e.id <= v_swept_id THEN e.id END), 0)
  FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
    SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id
  )) OFFSET 0) AS e
  INTO v_links_count, v_links_oldest_at, v_links_newest_at, v_links_highest_id, v_links_pass_at, v_links_pass_id, v_links_pass_alias_id;
  -- What follows the links of the default rule, capped or not. is_cut says that the Dag is owed more.
  -- The run goes up to its newest event, so that Airflow's own window can take over and repeat nothing. But Airflow starts no run
  -- before its run_after, so that moves towards the event only on the near side of now.
  UPDATE dag_run SET run_after = GREATEST(LEAST(run_after, v_links_made_at), LEAST(GREATEST(run_after, v_links_made_at), v_links_newest_at))
  WHERE id = p_dag_run_id AND run_after <> GREATEST(LEAST(run_after, v_links_made_at), LEAST(GREATEST(run_after, v_links_made_at), v_links_newest_at)) AND v_links_count > 0;

  IF v_links_pass_at > v_mark_event_at OR (v_links_pass_at = v_mark_event_at AND v_links_pass_id > v_mark_event_id) THEN
    SELECT v_links_pass_at, v_links_pass_id INTO v_mark_event_at, v_mark_event_id;
    UPDATE asset_link_progress SET swept_at = v_mark_event_at WHERE id = 1 AND (swept_at >= v_mark_event_at) IS NOT TRUE;
  END IF;
  SELECT GREATEST(v_mark_alias_event_id, v_links_pass_alias_id) INTO v_mark_alias_event_id;

  UPDATE asset_link_mark
  SET event_at = v_mark_event_at, event_id = v_mark_event_id, alias_event_id = v_mark_alias_event_id, asset_ids = v_mark_assets,
    linked_at = GREATEST(linked_at, COALESCE(
      (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = p_dag_run_id AND v_run_is_new), linked_at))
  WHERE dag_id = v_dag_id;
  -- Without the sweep's lock, or with every link ahead of the sweep, the mark stays. A scheduler records the run later.
  IF v_run_is_new AND (v_links_count > 0) AND v_swept_id IS NOT NULL AND (v_links_pass_at IS NOT NULL OR v_links_count = 0) THEN
    UPDATE asset_link_mark
    SET dag_run_id = p_dag_run_id, run_id = (SELECT run_id FROM dag_run WHERE id = p_dag_run_id),
      run_after = GREATEST(run_after, (SELECT run_after FROM dag_run WHERE id = p_dag_run_id))
    WHERE dag_id = v_dag_id;
  END IF;

  -- What has been delivered has a row only until the mark has passed it.
  IF v_links_newest_at > v_mark_event_at OR v_links_highest_id > LEAST(v_mark_event_id, v_mark_alias_event_id) THEN
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'delivered', p_dag_run_id
    FROM (
      SELECT v_dag_id AS dag_id, e.id, e.timestamp
      FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id
      )) OFFSET 0) AS e
      WHERE NOT ((e.timestamp, e.id) <= (v_mark_event_at, v_mark_event_id) AND e.id <= v_mark_alias_event_id)
        AND (v_swept_id IS NOT NULL OR NOT CASE
          WHEN e.timestamp <= v_mark_since THEN FALSE
          WHEN (e.asset_id IN (SELECT unnest(ARRAY(
            SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_mark_assets AS jsonb)) WITH ORDINALITY AS listed (value, place)
          )))) THEN (e.timestamp, e.id) <= (v_mark_event_at, v_mark_event_id)
          ELSE e.id <= v_mark_alias_event_id AND TRUE
        END)
    ) AS chosen
    ON CONFLICT DO NOTHING;
  END IF;
  -- Asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
  SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE dag_id = v_dag_id AND event_at BETWEEN v_links_oldest_at AND v_links_newest_at AND NOT (state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE),
    EXISTS (SELECT 1 FROM asset_link_pause WHERE dag_id = v_dag_id)
  INTO v_finish_link_move_mark_may_settle, v_finish_link_move_mark_has_pauses;
  IF v_finish_link_move_mark_may_settle THEN
    -- A later run's id would make it seem that the one with the event had been replayed in its turn.
    UPDATE asset_link_exception
    SET state = CASE WHEN again_at IS NULL THEN 'delivered' ELSE 'replayed' END, dag_run_id = p_dag_run_id,
      again_at = CASE WHEN again_at > v_links_made_at THEN v_links_made_at ELSE again_at END
    WHERE dag_id = v_dag_id AND event_at BETWEEN v_links_oldest_at AND v_links_newest_at AND NOT (state IN ('delivered', 'taken', 'replayed', 'doubled')) IS TRUE
      AND CASE WHEN again_at IS NULL THEN ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN asset_link_exception.event_id AND asset_link_exception.event_id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) ELSE (((SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id AND event_id = asset_link_exception.event_id) IS NOT NULL)) END;
  END IF;
  IF v_swept_id IS NOT NULL AND v_finish_link_move_mark_has_pauses THEN
    UPDATE asset_link_exception SET state = 'taken'
    WHERE state = 'delivered' AND dag_id = v_dag_id AND event_at <= v_mark_event_at
      AND ((event_at, event_id) <= (v_mark_event_at, v_mark_event_id) AND event_id <= v_mark_alias_event_id)
      AND ((
        SELECT 1
        FROM asset_link_pause AS pause
        WHERE pause.dag_id = v_dag_id AND CASE
          WHEN (
            SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
            WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = asset_link_exception.event_id)
            LIMIT 1
          ) = 1 THEN asset_link_exception.event_at > pause.after_at AND asset_link_exception.event_at <= pause.last_at
          WHEN asset_link_exception.event_id > pause.after_id AND asset_link_exception.event_id <= pause.last_id
          THEN ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = v_dag_id AND by_alias.created_at < asset_link_exception.event_at
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = asset_link_exception.event_id) = 1
              AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            LIMIT 1
          ) IS NOT NULL)
        END
        LIMIT 1
      ) IS NOT NULL);
  END IF;
  IF v_swept_id IS NOT NULL THEN
    DELETE FROM asset_link_exception
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_exception WHERE state = 'delivered' AND dag_id = v_dag_id AND event_at <= v_mark_event_at
      AND ((event_at, event_id) <= (v_mark_event_at, v_mark_event_id) AND event_id <= v_mark_alias_event_id) FOR UPDATE SKIP LOCKED));
  END IF;

  -- With no link and no sweep, a row may stand for a late event that another scheduler is just noting.
  IF NOT FALSE AND (v_links_count > 0 OR v_swept_id IS NOT NULL) THEN
    DELETE FROM asset_dag_run_queue
    WHERE target_dag_id = v_dag_id
      AND asset_id = ANY (ARRAY(SELECT asset_id FROM asset_dag_run_queue WHERE target_dag_id = v_dag_id FOR UPDATE SKIP LOCKED));
  END IF;

  SELECT EXISTS (SELECT 1 FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id)
    OR EXISTS (SELECT 1 FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id), FALSE
  INTO v_finish_link_has_reference, v_finish_link_may_have_teams;
  IF v_finish_link_has_reference THEN
    SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('dag_schedule_asset_reference') AND attname = 'allow_producer_teams') INTO v_finish_link_may_have_teams;
  END IF;

  -- It takes links back, since the statement that writes them must prepare where the teams' tables are missing.
  IF v_finish_link_may_have_teams THEN
    SELECT COALESCE(json_agg(link.event_id)::text, '[]')
    FROM dagrun_asset_event AS link
    WHERE link.dag_run_id = p_dag_run_id AND EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1)
      AND (
        (
          SELECT CASE
            WHEN ours.team_name = theirs.team_name THEN TRUE
            WHEN ours.team_name IS NULL THEN outlet.allow_global_consumers IS NOT FALSE
            WHEN CAST(outlet.allow_consumer_teams AS text) <> 'null'
              AND NOT (CAST(outlet.allow_consumer_teams AS jsonb) @> to_jsonb(ours.team_name)) THEN FALSE
            WHEN theirs.team_name IS NULL THEN welcome.allow_global_producers IS NOT FALSE
            ELSE (CAST(welcome.allow_producer_teams AS jsonb) @> to_jsonb(theirs.team_name)) IS TRUE
          END
          FROM asset_event AS sent
          JOIN dag AS sender ON sender.dag_id = sent.source_dag_id
          CROSS JOIN dag AS receiver
          LEFT JOIN dag_bundle_team AS theirs ON theirs.dag_bundle_name = sender.bundle_name
          LEFT JOIN dag_bundle_team AS ours ON ours.dag_bundle_name = receiver.bundle_name
          LEFT JOIN task_outlet_asset_reference AS outlet
            ON outlet.asset_id = sent.asset_id AND outlet.dag_id = sent.source_dag_id AND outlet.task_id = sent.source_task_id
          LEFT JOIN dag_schedule_asset_reference AS welcome
            ON welcome.asset_id = sent.asset_id AND welcome.dag_id = receiver.dag_id
          WHERE sent.id = link.event_id AND receiver.dag_id = v_dag_id
        )
        OR (SELECT asset_id FROM asset_event WHERE id = link.event_id) IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id)
        OR ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = v_dag_id AND TRUE
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = link.event_id) = 1
            AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL)
      ) IS NOT TRUE
    INTO v_finish_link_barred;
    DELETE FROM dagrun_asset_event
    WHERE dag_run_id = p_dag_run_id AND (event_id IN (SELECT unnest(ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_finish_link_barred AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )))) IS TRUE;
    INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, 'unknown', NULL
    FROM (
      SELECT v_dag_id AS dag_id, e.id, e.timestamp FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_finish_link_barred AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )) OFFSET 0) AS e
    ) AS chosen
    ON CONFLICT (dag_id, event_at, event_id) DO UPDATE SET state = 'unknown', dag_run_id = NULL;
    SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id INTO v_links_count;
  END IF;
  SELECT v_links_count AS linked, v_links_count AS consumed INTO linked, consumed;
END
$$;
