-- Made from sql/routines/maintain/prune.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

CREATE OR REPLACE PROCEDURE asset_link_prune(
  p_after_dag_id text,
  INOUT next_dag_id text DEFAULT NULL,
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
  v_page_end text;
  v_rows text;
  v_lowest_id bigint;
  v_until timestamptz;
  v_dag_is_gone boolean;
  v_has_rows_left boolean;
BEGIN
  IF p_after_dag_id IS NULL THEN
    RAISE SQLSTATE 'AL002' USING MESSAGE = 'AL002: after_dag_id must be text';
  END IF;
  SELECT COALESCE(MIN(id), 0) FROM asset_event INTO v_lowest_id;
  SELECT MIN(first_outlived), MIN(page_end)
  FROM (
    SELECT MIN(CASE WHEN FALSE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
      ELSE FALSE
    END THEN dag_id END) AS first_outlived,
      CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
    FROM (SELECT dag_id FROM asset_link_mark WHERE dag_id > p_after_dag_id ORDER BY dag_id LIMIT 500) AS kept
    UNION ALL
    SELECT MIN(CASE WHEN ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
      ELSE FALSE
    END THEN dag_id END) AS first_outlived,
      CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
    FROM (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id > p_after_dag_id ORDER BY dag_id, event_at, event_id LIMIT 500) AS kept
    UNION ALL
    SELECT MIN(CASE WHEN ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
      ELSE FALSE
    END THEN dag_id END) AS first_outlived,
      CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
    FROM (SELECT dag_id, event_at, event_id FROM asset_link_dismissal WHERE dag_id > p_after_dag_id ORDER BY dag_id, event_at, event_id LIMIT 500) AS kept
    UNION ALL
    SELECT MIN(CASE WHEN last_event_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
      ELSE FALSE
    END THEN dag_id END) AS first_outlived,
      CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
    FROM (SELECT dag_id, last_event_id FROM asset_link_failed_run WHERE dag_id > p_after_dag_id ORDER BY dag_id, run_id LIMIT 500) AS kept
    UNION ALL
    SELECT MIN(CASE WHEN last_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
      ELSE FALSE
    END THEN dag_id END) AS first_outlived,
      CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
    FROM (SELECT dag_id, last_id FROM asset_link_pause WHERE dag_id > p_after_dag_id ORDER BY dag_id, after_at LIMIT 500) AS kept
    UNION ALL
    SELECT MIN(CASE WHEN last_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
      ELSE FALSE
    END THEN dag_id END) AS first_outlived,
      CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
    FROM (SELECT dag_id, last_id FROM asset_link_seen_pause WHERE dag_id > p_after_dag_id ORDER BY dag_id, first_id LIMIT 500) AS kept
    UNION ALL
    SELECT MIN(CASE WHEN event_id < v_lowest_id OR CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = kept.dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = kept.dag_id) IS NOT TRUE
      ELSE FALSE
    END THEN dag_id END) AS first_outlived,
      CASE WHEN COUNT(*) = 500 THEN MAX(dag_id) END AS page_end
    FROM (SELECT dag_id, event_id FROM asset_link_unqueued WHERE dag_id > p_after_dag_id ORDER BY dag_id, event_id LIMIT 500) AS kept
  ) AS pages
  INTO v_dag_id, v_page_end;

  IF v_dag_id IS NOT NULL THEN
    SELECT CASE WHEN (SELECT 1 FROM dag WHERE dag.dag_id = v_dag_id) IS NULL
      THEN (SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE FROM asset_link_mark AS mark WHERE mark.dag_id = v_dag_id) IS NOT TRUE
      ELSE FALSE
    END INTO v_dag_is_gone;
    -- In two steps, since on MySQL a DELETE would lock the events that it asks about.
    SELECT COALESCE(json_agg(to_char(event_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') || event_id)::text, '[]'), MAX(event_at)
    FROM (SELECT event_at, event_id FROM asset_link_exception WHERE dag_id = v_dag_id ORDER BY event_at, event_id LIMIT 500) AS kept
    WHERE v_dag_is_gone OR ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE
    INTO v_rows, v_until;
    DELETE FROM asset_link_exception
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_exception WHERE dag_id = v_dag_id AND event_at <= v_until AND (CAST(v_rows AS jsonb) @> to_jsonb(to_char(event_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') || event_id)) FOR UPDATE SKIP LOCKED));
    -- In two steps, since on MySQL a DELETE would lock the events that it asks about.
    SELECT COALESCE(json_agg(to_char(event_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') || event_id)::text, '[]'), MAX(event_at)
    FROM (SELECT event_at, event_id FROM asset_link_dismissal WHERE dag_id = v_dag_id ORDER BY event_at, event_id LIMIT 500) AS kept
    WHERE v_dag_is_gone OR ((SELECT timestamp FROM asset_event WHERE id = kept.event_id) = kept.event_at) IS NOT TRUE
    INTO v_rows, v_until;
    DELETE FROM asset_link_dismissal
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_dismissal WHERE dag_id = v_dag_id AND event_at <= v_until AND (CAST(v_rows AS jsonb) @> to_jsonb(to_char(event_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') || event_id)) FOR UPDATE SKIP LOCKED));
    DELETE FROM asset_link_failed_run
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_failed_run WHERE dag_id = v_dag_id AND (v_dag_is_gone OR last_event_id < v_lowest_id) FOR UPDATE SKIP LOCKED));
    DELETE FROM asset_link_unqueued
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_unqueued WHERE dag_id = v_dag_id AND (v_dag_is_gone OR event_id < v_lowest_id) FOR UPDATE SKIP LOCKED));
    DELETE FROM asset_link_pause
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_pause WHERE dag_id = v_dag_id AND (v_dag_is_gone OR last_id < v_lowest_id) FOR UPDATE SKIP LOCKED));
    DELETE FROM asset_link_seen_pause
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_seen_pause WHERE dag_id = v_dag_id AND (v_dag_is_gone OR last_id < v_lowest_id) FOR UPDATE SKIP LOCKED));
    -- The mark goes last. If the Dag is made again meanwhile, it shows whose the other rows are.
    SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE dag_id = v_dag_id) INTO v_has_rows_left;
    IF v_dag_is_gone AND NOT v_has_rows_left THEN
      DELETE FROM asset_link_mark
      WHERE ctid = ANY (ARRAY(SELECT ctid FROM asset_link_mark WHERE dag_id = v_dag_id FOR UPDATE SKIP LOCKED));
    END IF;
  END IF;
  SELECT CASE WHEN v_dag_id IS NULL THEN COALESCE(v_page_end, '') ELSE p_after_dag_id END AS next_dag_id, v_dag_id IS NOT NULL AS more INTO next_dag_id, more;
END
$$;
