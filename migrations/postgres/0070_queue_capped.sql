-- Made from sql/routines/link/queue_capped.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- Links a run to the oldest max_events of its Dag's queued events, and with catchup of its backlog. Then sets
-- run_after, and deletes the queue rows that are spent. Airflow 3.4, batched Dags.
CREATE OR REPLACE PROCEDURE asset_link_queue_capped(
  p_dag_run_id bigint,
  p_max_events bigint,
  p_catchup boolean,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL,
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
  v_run_after timestamptz;
  v_links bigint;
  v_and_one_more bigint;
  v_first_waiting bigint;
  v_settle_replays_has_replays boolean;
BEGIN
  IF p_dag_run_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_max_events IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be an integer';
  END IF;
  IF p_max_events NOT BETWEEN 1 AND 2147483647 THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: max_events must be from 1 to 2147483647';
  END IF;
  IF p_catchup IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: catchup must be true or false';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('asset_dag_run_queue') AND attname = 'asset_event_id') <> TRUE THEN
    RAISE SQLSTATE 'AL003' USING MESSAGE = 'AL003: the queue rule needs Airflow 3.4 or later; before it use the window rule';
  END IF;
  -- For the rules that ask what other runs have consumed. A CALL is always in a transaction.
  -- An older snapshot would miss the links of the caller that held the Dag before us.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    RAISE SQLSTATE 'AL005' USING MESSAGE = 'AL005: the queue rule needs a READ COMMITTED transaction';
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
            WHEN run.run_type <> 'asset_triggered' AND NOT (
              run.run_type = 'scheduled'
              AND EXISTS (SELECT 1 FROM dag WHERE dag_id = run.dag_id AND timetable_asset_gated)
            ) THEN 'the run is neither asset-triggered nor asset-gated'
            WHEN partition_key IS NOT NULL THEN 'the run is partitioned; use the partition rule'
            ELSE CASE
              WHEN run.start_date IS NOT NULL
                AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
              THEN 'the run started with no events, and would take those of the next run'
            END
          END,
          CASE WHEN CASE
            WHEN ((
              SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = run.dag_id)
              FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
            ) IS TRUE) THEN 'partitioned'
            WHEN ((
              SELECT (SELECT timetable_asset_gated FROM dag AS later WHERE later.dag_id = run.dag_id)
              FROM (SELECT FALSE AS timetable_asset_gated) AS earlier_release
            ) IS TRUE) THEN 'asset_gated'
            WHEN (SELECT jsonb_path_exists(CAST(asset_expression AS jsonb), '$.**.all[1]') FROM dag AS asked WHERE asked.dag_id = run.dag_id) THEN 'and_condition'
          END IS NOT NULL THEN 'the Dag cannot be capped; asset_link_cap says why' END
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
  SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id  INTO v_links;
  IF v_links > 0 THEN
    SELECT 0 AS linked, v_links AS consumed, (SELECT asset_event_id AS id
    FROM asset_dag_run_queue
    -- Only the primary key can serve this comparison and this order.
    WHERE target_dag_id BETWEEN v_dag_id AND v_dag_id AND NOT (CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = v_dag_id)
      THEN ((
        SELECT 1 FROM asset_link_dismissal AS dismissal
        WHERE dismissal.dag_id = v_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
      ) IS NOT NULL)
      ELSE FALSE
    END OR CASE
      WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = v_dag_id)
      THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
        WHERE noted.dag_id = v_dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
      ELSE TRUE
    END AND ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id BETWEEN asset_event_id AND asset_event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL))
    ORDER BY target_dag_id, asset_event_id
    LIMIT 1) IS NOT NULL AS more INTO linked, consumed, more;
    RETURN;
  END IF;

  -- Queue rows for the oldest of what only catchup brings in. One more than a run takes keeps the Dag queued.
  SELECT p_max_events + 1 INTO v_and_one_more;
  IF p_catchup THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    SELECT e.asset_id, dag.dag_id, e.timestamp, e.id
    FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
      SELECT id
      FROM (
        SELECT DISTINCT unconsumed.id
        FROM (
          SELECT kept.id
          FROM (
            SELECT direct.id
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = v_dag_id AND p_catchup
              ) AS wanted
              CROSS JOIN LATERAL (
                SELECT id, timestamp
                FROM asset_event
                WHERE asset_id = wanted.asset_id AND timestamp > timestamptz '-infinity' AND timestamp <= timestamptz 'infinity'
                ORDER BY timestamp -- Or 3.4's index on (asset_id, partition_key) may seem as good.
                OFFSET 0 -- One index range for each asset, whatever the statistics say.
              ) AS e
            ) AS direct
            UNION ALL
            SELECT aliased.id
            FROM (
              SELECT DISTINCT emitted.event_id AS id
              FROM dag_schedule_asset_alias_reference AS reference
              CROSS JOIN (
                SELECT 0 AS first_id, 9223372036854775807 AS last_id WHERE p_catchup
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
            ) AS aliased
          ) AS kept
          FULL JOIN (
            SELECT event_id
            FROM dagrun_asset_event
            WHERE dag_run_id = ANY (ARRAY(SELECT id FROM dag_run WHERE dag_id = v_dag_id))
          ) AS member (id) ON member.id = kept.id
          WHERE member.id IS NULL
          OFFSET 0
        ) AS unconsumed
        WHERE p_catchup AND NOT (unconsumed.id IN (SELECT unnest(ARRAY(
          SELECT asset_event_id AS id
          FROM asset_dag_run_queue
          -- As a range on the key, this lets MySQL scan the whole queue once rollbacks have made it look empty.
          WHERE target_dag_id = v_dag_id AND asset_event_id + 0 <= 9223372036854775807
        ))))
          AND NOT CASE
            WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = v_dag_id)
            THEN ((
              SELECT 1 FROM asset_link_dismissal AS dismissal
              WHERE dismissal.dag_id = v_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = unconsumed.id) AND dismissal.event_id = unconsumed.id
            ) IS NOT NULL)
            ELSE FALSE
          END
      ) AS backlog
      ORDER BY id
      LIMIT v_and_one_more
    )) OFFSET 0) AS e
    CROSS JOIN dag
    WHERE dag.dag_id = v_dag_id AND EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id)
    ON CONFLICT DO NOTHING;
  END IF;

  -- Writes the rule's events and counts them. Airflow tends to read links back in the order written.
  BEGIN
    INSERT INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      SELECT e.id, e.timestamp FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
        SELECT asset_event_id AS id
        FROM asset_dag_run_queue
        -- Only the primary key can serve this comparison and this order.
        WHERE target_dag_id BETWEEN v_dag_id AND v_dag_id AND NOT (CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = v_dag_id)
          THEN ((
            SELECT 1 FROM asset_link_dismissal AS dismissal
            WHERE dismissal.dag_id = v_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
          ) IS NOT NULL)
          ELSE FALSE
        END OR CASE
          WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = v_dag_id)
          THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
            WHERE noted.dag_id = v_dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
          ELSE TRUE
        END AND ((
          SELECT 1
          FROM dagrun_asset_event AS link
          WHERE link.event_id BETWEEN asset_event_id AND asset_event_id
            AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
          ORDER BY link.event_id
          LIMIT 1
        ) IS NOT NULL))
        ORDER BY target_dag_id, asset_event_id
        LIMIT p_max_events
      )) OFFSET 0) AS e
    ) AS selected
    ORDER BY selected.timestamp, selected.id;
    GET DIAGNOSTICS v_links = ROW_COUNT;
  EXCEPTION WHEN unique_violation THEN
    -- Above READ COMMITTED, our snapshot can miss the links of the caller that held the run before us.
    RAISE serialization_failure USING MESSAGE = 'another transaction has linked this run; retry';
  END;
  -- As Airflow sets it.
  SELECT COALESCE(MAX(e.timestamp), v_run_after)
  FROM (SELECT id, asset_id, timestamp FROM asset_event WHERE id = ANY (ARRAY(
    SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id
  )) OFFSET 0) AS e
  INTO v_run_after;
  UPDATE dag_run SET run_after = v_run_after WHERE id = p_dag_run_id;
  -- What was asked for again, and this run has, is spent from now on.
  -- It is asked first, since on MySQL the UPDATE would wait for a row that a sweep has yet to commit.
  SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE state = 'owed' AND dag_id = v_dag_id AND event_at <= v_run_after AND again_at IS NOT NULL)
  INTO v_settle_replays_has_replays;
  IF v_settle_replays_has_replays THEN
    UPDATE asset_link_exception SET state = 'replayed', dag_run_id = p_dag_run_id,
      again_at = CASE WHEN again_at > (
        SELECT CASE
          WHEN statement_timestamp() NOT BETWEEN queued_at AND queued_at - make_interval(secs => (-10)) THEN queued_at
          ELSE statement_timestamp()
        END
        FROM dag_run WHERE id = p_dag_run_id
      ) THEN (
        SELECT CASE
          WHEN statement_timestamp() NOT BETWEEN queued_at AND queued_at - make_interval(secs => (-10)) THEN queued_at
          ELSE statement_timestamp()
        END
        FROM dag_run WHERE id = p_dag_run_id
      ) ELSE again_at END
    WHERE state = 'owed' AND dag_id = v_dag_id AND event_at <= v_run_after AND again_at IS NOT NULL
      AND ((SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id AND event_id = asset_link_exception.event_id) IS NOT NULL);
  END IF;

  SELECT (SELECT asset_event_id AS id
  FROM asset_dag_run_queue
  -- Only the primary key can serve this comparison and this order.
  WHERE target_dag_id BETWEEN v_dag_id AND v_dag_id AND NOT (CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = v_dag_id)
    THEN ((
      SELECT 1 FROM asset_link_dismissal AS dismissal
      WHERE dismissal.dag_id = v_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
    ) IS NOT NULL)
    ELSE FALSE
  END OR CASE
    WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = v_dag_id)
    THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
      WHERE noted.dag_id = v_dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
    ELSE TRUE
  END AND ((
    SELECT 1
    FROM dagrun_asset_event AS link
    WHERE link.event_id BETWEEN asset_event_id AND asset_event_id
      AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
    ORDER BY link.event_id
    LIMIT 1
  ) IS NOT NULL))
  ORDER BY target_dag_id, asset_event_id
  LIMIT 1) INTO v_first_waiting;
  DELETE FROM asset_dag_run_queue
  WHERE ctid = ANY (ARRAY(
    SELECT ctid
    FROM asset_dag_run_queue
    -- Backwards, since a row's comparison starts a scan of the primary key but does not end one.
    WHERE target_dag_id >= v_dag_id AND (target_dag_id, asset_event_id) < (v_dag_id, COALESCE(v_first_waiting, 9223372036854775807))
      -- Each row is asked, since one with a lower id may have committed meanwhile.
      AND NOT NOT (CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_dismissal AS dismissal WHERE dismissal.dag_id = v_dag_id)
        THEN ((
          SELECT 1 FROM asset_link_dismissal AS dismissal
          WHERE dismissal.dag_id = v_dag_id AND dismissal.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND dismissal.event_id = asset_event_id
        ) IS NOT NULL)
        ELSE FALSE
      END OR CASE
        WHEN EXISTS (SELECT 1 FROM asset_link_exception AS noted WHERE noted.state = 'owed' AND noted.dag_id = v_dag_id)
        THEN NOT ((SELECT state = 'owed' AND again_at IS NOT NULL FROM asset_link_exception AS noted
          WHERE noted.dag_id = v_dag_id AND noted.event_at = (SELECT timed.timestamp FROM asset_event AS timed WHERE timed.id = asset_event_id) AND noted.event_id = asset_event_id) IS TRUE)
        ELSE TRUE
      END AND ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id BETWEEN asset_event_id AND asset_event_id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = v_dag_id
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))
    ORDER BY target_dag_id DESC, asset_event_id DESC
    FOR UPDATE SKIP LOCKED
  ));
  SELECT v_links AS linked, v_links AS consumed, v_first_waiting IS NOT NULL AS more INTO linked, consumed, more;
END
$$;
