-- Made from sql/routines/maintain/tend.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- A scheduler's round between its steps. It sweeps, notes the rule in use, gives one Dag back the queue rows that were
-- taken too soon, and names one run that Airflow has linked alone. Record that run, commit, and call again while there is more.
CREATE OR REPLACE PROCEDURE asset_link_tend(
  p_rule text,
  p_lookback_seconds bigint,
  INOUT run_to_record integer DEFAULT NULL,
  INOUT more boolean DEFAULT NULL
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
  v_now timestamptz;
  v_swept_id bigint;
  v_highest_event_id bigint;
  v_ended_pause_id bigint;
  v_checked_run_id bigint;
  v_page_end bigint;
  v_highest_run_id bigint;
  v_missed_run_id bigint;
  v_run_to_record bigint;
  v_is_behind boolean;
  v_has_more_gaps boolean;
  v_has_unqueued boolean;
  v_has_rows_to_give boolean;
  v_may_have_teams boolean;
  v_queue_names_events boolean;
  v_was_away boolean;
  v_was_upgraded boolean;
  v_has_lost_its_schedule boolean;
  v_event_ids text;
  v_forget_gaps_closed_at timestamptz;
  v_forget_gaps_last_gap_id bigint;
  v_forget_gaps_empty text;
BEGIN
  IF p_rule IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: rule must be text';
  END IF;
  IF p_lookback_seconds IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be an integer';
  END IF;
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  IF p_rule NOT IN ('unconsumed', 'window', 'queue', 'stock') THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: rule must be unconsumed, window, queue or stock';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the tend rule needs a READ COMMITTED transaction';
  END IF;

  -- Sweeps, and says up to which id. That stays NULL if another transaction holds the sweep's lock, or a row that it needs.
  DECLARE
    usual_lock_timeout text := current_setting('lock_timeout');
  BEGIN
    SET LOCAL lock_timeout = '20ms';
  CALL asset_link_sweep(p_lookback_seconds, 10000);
  SELECT swept_id FROM asset_link_progress FOR UPDATE SKIP LOCKED INTO v_swept_id;
    PERFORM set_config('lock_timeout', usual_lock_timeout, TRUE);
  EXCEPTION WHEN lock_not_available THEN
    NULL;
  END;

  -- 1. Note the rule. The notes are the only sign that Airflow may have had 3.4's queue to itself since the last round,
  -- and making up for that takes the sweep's lock.
  SELECT statement_timestamp(), p_rule = 'queue' AND (
    EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule IN ('stock', 'unconsumed'))
    OR NOT EXISTS (SELECT 1 FROM asset_link_scheduler WHERE noted_at > statement_timestamp() - make_interval(secs => 10))
  ), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed'), FALSE, FALSE, FALSE
  INTO v_now, v_was_away, v_was_upgraded, v_has_unqueued, v_may_have_teams, v_queue_names_events;
  IF v_swept_id IS NOT NULL OR NOT v_was_away THEN
    DECLARE
      usual_lock_timeout text := current_setting('lock_timeout');
    BEGIN
      SET LOCAL lock_timeout = '20ms';
    PERFORM FROM asset_link_scheduler WHERE TRUE FOR UPDATE NOWAIT;
    INSERT INTO asset_link_scheduler (rule, noted_at)
    SELECT p_rule, v_now
    ON CONFLICT (rule) DO UPDATE SET noted_at = v_now;
    DELETE FROM asset_link_scheduler
    WHERE noted_at < v_now - make_interval(secs => 60)
      OR (rule = 'unconsumed' AND p_rule = 'queue');
      PERFORM set_config('lock_timeout', usual_lock_timeout, TRUE);
    EXCEPTION WHEN lock_not_available THEN
      NULL;
    END;
  END IF;

  IF v_swept_id IS NOT NULL THEN
    SELECT (SELECT MAX(id) FROM asset_event) > v_swept_id + 100, (SELECT COALESCE(MAX(id), 0) FROM asset_event),
      (SELECT COALESCE(MAX(id), 0) FROM dag_run), checked_run_id
    FROM asset_link_progress
    INTO v_is_behind, v_highest_event_id, v_highest_run_id, v_checked_run_id;

    -- 2. Stop watching the ids that no producer will commit.
    -- Forgets the oldest gaps, once they have been watched for long enough and the server says that no open transaction can fill them.
    SELECT statement_timestamp(), MAX(first_id) FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap ORDER BY first_id LIMIT 500) AS gap WHERE watched_until < statement_timestamp()
    INTO v_forget_gaps_closed_at, v_forget_gaps_last_gap_id;
    IF v_forget_gaps_last_gap_id IS NOT NULL THEN
      SELECT LEAST(v_forget_gaps_closed_at, MIN(COALESCE(producer.xact_start, timestamptz '-infinity')))
      FROM pg_locks AS held
      LEFT JOIN pg_stat_activity AS producer ON producer.pid = held.pid
      WHERE held.relation = 'asset_event'::regclass AND held.mode = 'RowExclusiveLock'
        AND held.database = (SELECT oid FROM pg_database WHERE datname = current_database())
      INTO v_forget_gaps_closed_at;
      -- Only now can it be known that a gap stays empty.
      SELECT COALESCE(json_agg(first_id)::text, '[]'), COUNT(*) = 500
      FROM (SELECT first_id, last_id FROM asset_link_gap WHERE first_id <= v_forget_gaps_last_gap_id AND watched_until < v_forget_gaps_closed_at) AS gap
      WHERE (SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id BETWEEN gap.first_id AND gap.last_id OFFSET 0) AS e LIMIT 1) IS NULL
      INTO v_forget_gaps_empty, v_has_more_gaps;
      DELETE FROM asset_link_gap
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_gap WHERE first_id <= v_forget_gaps_last_gap_id AND (first_id IN (SELECT unnest(ARRAY(
        SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_forget_gaps_empty AS jsonb)) WITH ORDINALITY AS listed (value, place)
      )))) IS TRUE FOR UPDATE SKIP LOCKED));
    END IF;

    -- 3. Find a run that Airflow has linked alone since the first call. The newest hundred are looked at again, as some may commit late.
    SELECT LEAST(COALESCE(v_checked_run_id, v_highest_run_id), v_highest_run_id) INTO v_checked_run_id;
    SELECT COALESCE(MIN(id), v_checked_run_id) + 2000 FROM dag_run WHERE id > v_checked_run_id INTO v_page_end;
    SELECT (
      SELECT run.id
      FROM dag_run AS run
      WHERE run.id > v_checked_run_id AND run.id <= v_page_end
        AND CASE WHEN run.run_type = 'asset_triggered' AND NOT ((
          SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
            run.id < mark.dag_run_id AND run.run_after <= mark.run_after
            AND (run.queued_at > mark.linked_at AND (
              SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
              FROM (SELECT timestamptz '-infinity' AS created_at) AS earlier_release
            ) > mark.linked_at) IS NOT TRUE
          ))
          FROM asset_link_mark AS mark
          WHERE mark.dag_id = run.dag_id
        ) IS TRUE) THEN
          (
            SELECT (SELECT partition_key FROM dag_run AS later WHERE later.id = run.id)
            FROM (SELECT NULL AS partition_key) AS earlier_release
          ) IS NULL
          AND (SELECT 1 FROM dag WHERE dag_id = run.dag_id) = 1
        END
      ORDER BY run.id
      LIMIT 1
    )
    INTO v_missed_run_id;
    SELECT GREATEST(v_checked_run_id, LEAST(COALESCE(v_missed_run_id - 1, v_page_end), v_highest_run_id - 100))
    INTO v_checked_run_id;
    UPDATE asset_link_progress SET checked_run_id = v_checked_run_id WHERE COALESCE(checked_run_id, -1) <> v_checked_run_id;

    IF v_missed_run_id IS NOT NULL THEN
      -- It stays locked, with its Dag, for the caller to record. If it cannot be, another call at once would do no better.
      SELECT run.id
      FROM dag_run AS run
      JOIN dag ON dag.dag_id = run.dag_id
      WHERE run.id = v_missed_run_id AND p_rule <> 'stock' AND v_is_behind IS NOT TRUE FOR UPDATE SKIP LOCKED
      INTO v_run_to_record;
      SELECT v_highest_run_id INTO v_checked_run_id;
    END IF;

    -- 4. Left to itself, Airflow 3.4 deletes the queue row of any event that a run has had, and so those of replays.
    -- And the upgrade to it queues nothing that is older than a Dag's last run.
    IF v_was_away THEN
      INSERT INTO asset_link_unqueued (dag_id, event_id)
      SELECT noted.dag_id, e.id
      FROM dag
      JOIN asset_link_exception AS noted ON noted.state = 'owed' AND noted.dag_id = dag.dag_id
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = noted.event_id OFFSET 0) AS e
      WHERE (noted.again_at IS NOT NULL OR v_was_upgraded) AND e.timestamp = noted.event_at AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
        AND NOT (
          SELECT EXISTS (
            SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = dag.dag_id AND asset_event_id = e.id
          )
          FROM (SELECT 0 AS asset_event_id) AS before_3_4
        )
        AND (SELECT 1 FROM asset_link_unqueued WHERE dag_id = noted.dag_id AND event_id = e.id) IS NULL
      ON CONFLICT DO NOTHING;
    END IF;

    -- 5. Note that a Dag has been taken off its assets, or a schedule that is put back would look like a broken file that was
    -- mended. Airflow numbers versions by time. Events that still wait keep the assets on the mark, and so come with the schedule.
    SELECT latest.dag_id, TRUE
    FROM (SELECT dag_id, created_at FROM dag_version ORDER BY id DESC LIMIT 20) AS latest
    WHERE (
        SELECT COALESCE(CAST(asset_expression AS text), 'null') = 'null' AND (is_stale OR has_import_errors) IS NOT TRUE
        FROM dag WHERE dag.dag_id = latest.dag_id
      )
      AND (SELECT asset_ids <> '[]' AND linked_at < latest.created_at FROM asset_link_mark AS mark WHERE mark.dag_id = latest.dag_id)
    LIMIT 1
    INTO v_dag_id, v_has_lost_its_schedule;
    IF v_has_lost_its_schedule THEN
      SELECT NOT EXISTS (SELECT e.dag_id, e.id, e.timestamp
      FROM (
        SELECT wanted.*, e.id, e.timestamp
        FROM (
          SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
            (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
          FROM (
            SELECT dag_id, NOT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset', '.', '":{"') || '":') > 0) AS has_no_asset,
              NOT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) AS has_no_name, NOT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) AS has_no_uri
            FROM dag
            WHERE dag_id = v_dag_id AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
            LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
          ) AS dags
          JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
          CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(mark.asset_ids AS jsonb)) AS item) AS listed
          WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
            AND NOT EXISTS (
              SELECT 1 FROM asset
              WHERE asset.id = listed.value AND (
                (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
                OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
              )
            )
        ) AS wanted
        CROSS JOIN LATERAL (
          SELECT id, timestamp
          FROM asset_event
          WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
          ORDER BY timestamp
          OFFSET 0
        ) AS e
      ) AS e
      WHERE NOT ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = e.dag_id AND TRUE
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
            '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
        LIMIT 1
      ) IS NOT NULL)
        AND COALESCE((SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
          SELECT CASE
            WHEN ((
              SELECT 1
              FROM asset_link_pause AS pause
              WHERE pause.dag_id = v_dag_id AND CASE
                WHEN (
                  SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
                  WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                  LIMIT 1
                ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
                WHEN e.id > pause.after_id AND e.id <= pause.last_id
                THEN ((
                  SELECT 1
                  FROM dag_schedule_asset_alias_reference AS by_alias
                  WHERE by_alias.dag_id = v_dag_id AND by_alias.created_at < e.timestamp
                    AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                    AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                      '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
                  LIMIT 1
                ) IS NOT NULL)
              END
              LIMIT 1
            ) IS NOT NULL) THEN 'owed'
            WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
            ELSE 'waiting'
          END
          FROM asset_link_mark AS mark
          WHERE mark.dag_id = v_dag_id AND e.timestamp > mark.since
        )) = 'waiting' AND NOT ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN e.id AND e.id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL))
        AND (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, 'asset' AS kind FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'alias' FROM dag_schedule_asset_alias_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'name' FROM dag_schedule_asset_name_reference WHERE dag_id = v_dag_id
            UNION ALL
            SELECT dag_id, created_at, 'uri' FROM dag_schedule_asset_uri_reference WHERE dag_id = v_dag_id
          ) AS schedule_row
          WHERE CASE kind
            WHEN 'asset' THEN ((SELECT (strpos(CASE WHEN 'asset' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            WHEN 'alias' THEN ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            WHEN 'name' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.name' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.name', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            WHEN 'uri' THEN ((SELECT (strpos(CASE WHEN 'asset_ref.uri' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
              '"' || replace('asset_ref.uri', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
            ELSE TRUE
          END
        ) IS NULL
        AND (SELECT 1 FROM asset_link_mark WHERE dag_id = v_dag_id FOR UPDATE SKIP LOCKED) = 1
      INTO v_has_lost_its_schedule;
      IF v_has_lost_its_schedule THEN
        UPDATE asset_link_mark SET asset_ids = '[]' WHERE dag_id = v_dag_id;
      END IF;
    END IF;

    -- 6. Note that one Dag's pause has ended.
    IF p_rule = 'queue' THEN
      SELECT pause.dag_id, pause.first_id
      FROM asset_link_seen_pause AS pause
      WHERE pause.last_id = 9223372036854775807
        AND (SELECT is_paused FROM dag WHERE dag.dag_id = pause.dag_id) IS FALSE
        AND NOT ((
          SELECT (SELECT is_draining FROM dag AS later WHERE later.dag_id = pause.dag_id)
          FROM (SELECT FALSE AS is_draining) AS earlier_release
        ) IS TRUE)
      LIMIT 1 FOR UPDATE SKIP LOCKED
      INTO v_dag_id, v_ended_pause_id;
    END IF;
    IF v_ended_pause_id IS NOT NULL THEN
      UPDATE asset_link_seen_pause SET last_id = v_highest_event_id WHERE dag_id = v_dag_id AND first_id = v_ended_pause_id;
    END IF;

    -- 7. Give one Dag its queue rows back. A run that has yet to be recorded may have had a replay.
    SELECT EXISTS (SELECT 1 FROM asset_link_unqueued)
      AND (p_rule = 'unconsumed' OR (p_rule = 'queue' AND v_missed_run_id IS NULL AND v_checked_run_id >= v_highest_run_id - 100))
    INTO v_has_rows_to_give;
    IF v_has_rows_to_give THEN
      -- A producer that is queueing for the Dag shares a lock on its row. So with this one, we can be in no producer's way.
      SELECT dag.dag_id, TRUE
      FROM asset_link_unqueued AS unqueued
      JOIN dag ON dag.dag_id = unqueued.dag_id
      LIMIT 1 FOR UPDATE OF unqueued, dag SKIP LOCKED
      INTO v_dag_id, v_has_unqueued;
      SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('dag_schedule_asset_reference') AND attname = 'allow_producer_teams') INTO v_may_have_teams;
      SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') INTO v_queue_names_events;
    END IF;
  END IF;

  IF v_has_unqueued THEN
    SELECT COALESCE(json_agg(id)::text, '[]')
    FROM (
      SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = v_dag_id
      UNION
      SELECT e.id
      FROM (
        SELECT wanted.*, e.id, e.timestamp
        FROM (
          SELECT e.id AS taken_id, e.asset_id, (SELECT event_at FROM asset_link_mark AS mark WHERE mark.dag_id = v_dag_id) AS since, timestamptz 'infinity' AS until
          FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
            SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = v_dag_id
          )) OFFSET 0) AS e
          WHERE (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) = 'delivered'
        ) AS wanted
        CROSS JOIN LATERAL (
          SELECT id, timestamp
          FROM asset_event
          WHERE asset_id = wanted.asset_id AND timestamp BETWEEN wanted.since AND wanted.until
          ORDER BY timestamp
          OFFSET 0
        ) AS e
      ) AS e
      WHERE e.id < e.taken_id AND ((e.asset_id IN (SELECT unnest(ARRAY(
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
      )))) OR ((
        SELECT 1
        FROM dag_schedule_asset_alias_reference AS by_alias
        WHERE by_alias.dag_id = v_dag_id AND TRUE
          AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
          AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
            '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
        LIMIT 1
      ) IS NOT NULL))
      UNION
      SELECT id FROM (SELECT e.id, e.timestamp
      FROM asset_link_exception AS noted
      CROSS JOIN LATERAL (SELECT id, asset_id, timestamp FROM asset_event WHERE id = noted.event_id OFFSET 0) AS e
      WHERE noted.state = 'owed' AND noted.dag_id = v_dag_id AND e.timestamp = noted.event_at
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND EXISTS (SELECT e.id AS taken_id, e.asset_id, (SELECT event_at FROM asset_link_mark AS mark WHERE mark.dag_id = v_dag_id) AS since, timestamptz 'infinity' AS until
        FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
          SELECT event_id AS id FROM asset_link_unqueued WHERE dag_id = v_dag_id
        )) OFFSET 0) AS e
        WHERE (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) = 'delivered')) AS late
    ) AS unqueued
    INTO v_event_ids;
  END IF;

  -- A statement for each kind of release, since one must not name tables or columns that its release lacks.
  IF v_has_unqueued AND NOT v_may_have_teams THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT DISTINCT e.asset_id, v_dag_id, v_now
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    WHERE COALESCE((SELECT state FROM asset_link_exception AS noted
      WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
      SELECT CASE
        WHEN ((
          SELECT 1
          FROM asset_link_pause AS pause
          WHERE pause.dag_id = v_dag_id AND CASE
            WHEN (
              SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
              WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
              LIMIT 1
            ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
            WHEN e.id > pause.after_id AND e.id <= pause.last_id
            THEN ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = v_dag_id AND by_alias.created_at < e.timestamp
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          END
          LIMIT 1
        ) IS NOT NULL) THEN 'owed'
        WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
        ELSE 'waiting'
      END
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = v_dag_id AND e.timestamp > mark.since
    )) IN ('waiting', 'owed')
      AND (NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE))
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND NOT ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = v_dag_id)
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE)
      AND TRUE
    ON CONFLICT DO NOTHING;
    DELETE FROM asset_link_unqueued
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_unqueued WHERE dag_id = v_dag_id FOR UPDATE SKIP LOCKED));
  END IF;

  IF v_has_unqueued AND v_may_have_teams AND NOT v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
    SELECT DISTINCT e.asset_id, v_dag_id, v_now
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    WHERE COALESCE((SELECT state FROM asset_link_exception AS noted
      WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id), (
      SELECT CASE
        WHEN ((
          SELECT 1
          FROM asset_link_pause AS pause
          WHERE pause.dag_id = v_dag_id AND CASE
            WHEN (
              SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN LATERAL (SELECT CAST(item AS bigint) AS value FROM jsonb_array_elements(CAST(pause.asset_ids AS jsonb)) AS item) AS listed
              WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
              LIMIT 1
            ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
            WHEN e.id > pause.after_id AND e.id <= pause.last_id
            THEN ((
              SELECT 1
              FROM dag_schedule_asset_alias_reference AS by_alias
              WHERE by_alias.dag_id = v_dag_id AND by_alias.created_at < e.timestamp
                AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                AND ((SELECT (strpos(CASE WHEN 'alias' LIKE '%.%' THEN replace(CAST(asset_expression AS text), ' ', '') ELSE CAST(asset_expression AS text) END,
                  '"' || replace('alias', '.', '":{"') || '":') > 0) FROM dag AS defined WHERE defined.dag_id = v_dag_id) IS NOT FALSE)
              LIMIT 1
            ) IS NOT NULL)
          END
          LIMIT 1
        ) IS NOT NULL) THEN 'owed'
        WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN 'delivered'
        ELSE 'waiting'
      END
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = v_dag_id AND e.timestamp > mark.since
    )) IN ('waiting', 'owed')
      AND (NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN e.id AND e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL) OR ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id) IS TRUE))
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND NOT ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = v_dag_id)
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE)
      AND (NOT EXISTS (SELECT 1 FROM dag_bundle_team LIMIT 1) OR (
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
        WHERE sent.id = e.id AND receiver.dag_id = v_dag_id
      ))
    ON CONFLICT DO NOTHING;
    DELETE FROM asset_link_unqueued
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_unqueued WHERE dag_id = v_dag_id FOR UPDATE SKIP LOCKED));
  END IF;

  IF v_has_unqueued AND v_queue_names_events THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, v_dag_id, v_now, e.id
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT CAST(listed.value AS bigint) AS id FROM jsonb_array_elements(CAST(v_event_ids AS jsonb)) WITH ORDINALITY AS listed (value, place)
    )) OFFSET 0) AS e
    WHERE (SELECT (noted.state = 'owed' AND (noted.again_at IS NOT NULL OR NOT ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id BETWEEN e.id AND e.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL))) FROM asset_link_exception AS noted
      WHERE noted.dag_id = v_dag_id AND noted.event_at = e.timestamp AND noted.event_id = e.id)
      AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1
    ON CONFLICT DO NOTHING;
    DELETE FROM asset_link_unqueued
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_unqueued WHERE dag_id = v_dag_id FOR UPDATE SKIP LOCKED));
  END IF;

  -- `more` says that another call would find work at once.
  SELECT v_run_to_record AS run_to_record,
    (v_is_behind OR v_has_more_gaps OR v_has_unqueued OR v_ended_pause_id IS NOT NULL
      OR v_run_to_record IS NOT NULL OR v_checked_run_id < v_highest_run_id - 100) IS TRUE AS more INTO run_to_record, more;
END
$$;
