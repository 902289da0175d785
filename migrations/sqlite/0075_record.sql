-- Made from sql/routines/maintain/record.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_record';

-- Moves a Dag's mark past a run that Airflow's own rule has linked, and past the Dag's later runs. What they left out
-- is noted as owed or as a pause, and what they repeated as doubled. Call it in the transaction that links the run.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_record', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_run_id must be an integer'' AS error_message WHERE (:dag_run_id = CAST(:dag_run_id AS INTEGER)) IS NOT TRUE'),

('asset_link_record', 2,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be an integer'' AS error_message WHERE (:lookback_seconds = CAST(:lookback_seconds AS INTEGER)) IS NOT TRUE'),

('asset_link_record', 3,
'SELECT ''AL002'' AS error_code, ''AL002: lookback_seconds must be from 0 to 2147483647'' AS error_message WHERE CAST(:lookback_seconds AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_record', 4,
'SELECT ''AL001'' AS error_code, ''AL001: no Dag run has id '' || CAST(:dag_run_id AS INTEGER) AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_record', 5,
'SELECT ''AL004'' AS error_code, ''AL004: '' || misfit AS error_message
FROM (SELECT (
  SELECT (
    SELECT CASE
      WHEN run.run_type NOT IN (''asset_triggered'', ''scheduled'') THEN ''the run is neither asset-triggered nor asset-gated''
      WHEN partition_key IS NOT NULL THEN ''the run is partitioned, and the key log is its record''
    END
    FROM dag_run AS run
    WHERE run.id = CAST(:dag_run_id AS INTEGER)
  )
  FROM (SELECT NULL AS partition_key) AS before_3_2
) AS misfit)
WHERE misfit IS NOT NULL'),

('asset_link_record', 6,
'CREATE TEMP TABLE IF NOT EXISTS asset_link_v47c5a7 (one INTEGER PRIMARY KEY, v_dag_id, v_run_after, v_open_mark_mark_is_current, v_run_is_new, v_if_1, v_open_mark_resume_dag_id, v_open_mark_resume_run_after, v_open_mark_resume_dag_is_new, v_if_2, v_open_mark_resume_dag_made_at, v_open_mark_resume_has_mark, v_open_mark_resume_mark_since, v_open_mark_resume_mark_max_id_linked_by_airflow, v_open_mark_resume_last_gain_at, v_open_mark_resume_doubt_until, v_open_mark_resume_mark_event_at, v_open_mark_resume_mark_event_id, v_open_mark_resume_mark_alias_event_id, v_open_mark_resume_mark_assets, v_open_mark_resume_mark_has_aliases, v_if_3, v_open_mark_resume_earliest_gain_at, v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow, v_mark_assets, v_mark_has_aliases, v_open_mark_most_events, v_open_mark_try_to_sweep_sweep_swept_id, v_open_mark_try_to_sweep_sweep_swept_id_at, v_open_mark_try_to_sweep_sweep_swept_at, v_open_mark_try_to_sweep_sweep_gaps_below, v_open_mark_try_to_sweep_sweep_has_lost_its_place, v_open_mark_try_to_sweep_sweep_highest_id, v_open_mark_try_to_sweep_sweep_has_gaps, v_open_mark_try_to_sweep_sweep_default_rule_is_active, v_open_mark_try_to_sweep_sweep_new_id, v_open_mark_try_to_sweep_sweep_filled_from, v_open_mark_try_to_sweep_sweep_filled_to, v_open_mark_try_to_sweep_sweep_new_events, v_open_mark_try_to_sweep_sweep_oldest_new_at, v_open_mark_try_to_sweep_sweep_page_from, v_open_mark_try_to_sweep_sweep_watch_for_pauses_is_watching, v_open_mark_try_to_sweep_sweep_watch_for_pauses_has_watched, v_swept_id, v_last_run_id, v_links_made_at, v_links_count, v_links_oldest_at, v_links_newest_at, v_links_highest_id, v_links_pass_at, v_links_pass_id, v_links_pass_alias_id, v_note_pause_sample, v_follows_a_pause, v_may_repeat, v_has_pauses, v_move_mark_may_settle, v_move_mark_has_pauses, v_may_lack_rows, v_has_passed_a_replay)'),

('asset_link_record', 7,
'REPLACE INTO asset_link_v47c5a7 (one) VALUES (1)'),

('asset_link_record', 8,
'UPDATE asset_link_v47c5a7 SET (v_dag_id, v_run_after) = (SELECT dag_id, run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_record', 9,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_mark_is_current, v_run_is_new) = (SELECT
  (
    SELECT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE AND NOT EXISTS (
      SELECT 1 FROM dag_run AS other
      WHERE other.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND other.run_type = ''asset_triggered'' AND other.id > mark.dag_run_id AND other.id <> CAST(:dag_run_id AS INTEGER)
    )
      AND NOT ((SELECT created_at FROM dag_version WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)
  ) IS TRUE,
  NOT ((
    SELECT run.id <= mark.dag_run_id AND (((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
      run.id < mark.dag_run_id AND run.run_after <= mark.run_after
      AND (run.queued_at > mark.linked_at AND (
        SELECT (SELECT created_at FROM dag_run AS later WHERE later.id = run.id)
        FROM (SELECT ''0001-01-01 00:00:00.000000'' AS created_at) AS earlier_release
      ) > mark.linked_at) IS NOT TRUE
    ))
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = run.dag_id
  ) IS TRUE)
FROM dag_run AS run
WHERE run.id = CAST(:dag_run_id AS INTEGER))'),

('asset_link_record', 10,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT (NOT (SELECT v_open_mark_mark_is_current FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 11,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_dag_id, v_open_mark_resume_run_after) = (SELECT dag_id, run_after FROM dag_run WHERE id = CAST(:dag_run_id AS INTEGER)) WHERE v_if_1'),

('asset_link_record', 12,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_dag_is_new) = (SELECT CASE
    WHEN ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE OR (
      SELECT MIN(created_at)
      FROM (
        SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
        UNION ALL
        SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
        UNION ALL
        SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
        UNION ALL
        SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
      ) AS schedule_row
      WHERE CASE kind
        WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
        WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
        WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
        WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
        ELSE TRUE
      END
    ) <= mark.linked_at THEN FALSE
    ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) > mark.linked_at
      AND NOT EXISTS (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND id <> CAST(:dag_run_id AS INTEGER) AND queued_at <= mark.linked_at)
  END IS TRUE
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) WHERE v_if_1'),

('asset_link_record', 13,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_resume_dag_is_new FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 14,
'DELETE FROM asset_link_mark
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 15,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_dag_made_at) = (SELECT MIN(created_at) FROM dag_version WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) WHERE v_if_2'),

('asset_link_record', 16,
'DELETE FROM asset_link_exception
   
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND state <> ''dismissed'' AND (again_at >= (SELECT v_open_mark_resume_dag_made_at FROM asset_link_v47c5a7)) IS NOT TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 17,
'DELETE FROM asset_link_failed_run
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 18,
'DELETE FROM asset_link_pause
WHERE (dag_id, after_at) IN (SELECT dag_id, after_at FROM asset_link_pause WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 19,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_has_mark) = (SELECT COUNT(*) > 0 FROM asset_link_mark WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) WHERE v_if_1'),

('asset_link_record', 20,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND (NOT (SELECT v_open_mark_resume_has_mark FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 21,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_mark_since) = (SELECT COALESCE(
      CASE
        WHEN (SELECT 1 FROM dag_run WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) LIMIT 1 OFFSET 1000) IS NULL
-- A Dag with few runs: read them all.
        THEN (
          SELECT MAX(+run_after)
          FROM dag_run
          WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND run_type = ''asset_triggered'' AND +run_after < (SELECT v_open_mark_resume_run_after FROM asset_link_v47c5a7)
        )
-- A Dag with many: its previous run is near, so walk back through every Dag''s runs.
        ELSE (
          SELECT run_after
          FROM dag_run
          WHERE +dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND run_type = ''asset_triggered'' AND run_after < (SELECT v_open_mark_resume_run_after FROM asset_link_v47c5a7)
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
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              ELSE TRUE
            END
          ) AS since
          UNION ALL
          SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) >= (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              ELSE TRUE
            END
          )) IS NOT TRUE
            THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) END
          UNION ALL
          SELECT (
            SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
              || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
            FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
          )
          FROM (
            SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) GROUP BY asset_id
          ) AS queued
          WHERE queued.created_at < (
            SELECT MIN(created_at)
            FROM (
              SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              UNION ALL
              SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
            ) AS schedule_row
            WHERE CASE kind
              WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              ELSE TRUE
            END
          )
        ) AS signs
      ) END,
      ''0001-01-01 00:00:00.000000''
    )) WHERE v_if_2'),

('asset_link_record', 22,
'INSERT INTO asset_link_mark (dag_id, since, event_at, event_id, alias_event_id, dag_run_id, run_id, run_after, linked_at)
SELECT new_row.* FROM (
    SELECT (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7), (SELECT v_open_mark_resume_mark_since FROM asset_link_v47c5a7), (SELECT v_open_mark_resume_mark_since FROM asset_link_v47c5a7), 9223372036854775807, 0, 0, '''', (SELECT v_open_mark_resume_mark_since FROM asset_link_v47c5a7), (SELECT v_open_mark_resume_mark_since FROM asset_link_v47c5a7)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7)'),

('asset_link_record', 23,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_mark_max_id_linked_by_airflow, v_open_mark_resume_last_gain_at) = (SELECT CASE
    WHEN NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE THEN (SELECT MAX((SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id)) FROM dag_run AS run WHERE run.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7))
    WHEN EXISTS (
      SELECT 1 FROM dag_run AS other
      WHERE other.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND other.run_type = ''asset_triggered'' AND other.id > mark.dag_run_id AND other.id <> CAST(:dag_run_id AS INTEGER)
    )
    THEN (SELECT MAX((SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id)) FROM dag_run AS run WHERE run.id > mark.dag_run_id AND COALESCE(run.dag_id, '''') = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7))
    ELSE (SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = CAST(:dag_run_id AS INTEGER))
  END, CASE WHEN NOT FALSE THEN CASE WHEN mark.asset_ids IS NOT NULL AND ((SELECT created_at FROM dag_version WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) ORDER BY version_number DESC LIMIT 1) > mark.linked_at) IS TRUE THEN (
    SELECT MAX(created_at) FROM (SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
    UNION ALL
    SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
    UNION ALL
    SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
    UNION ALL
    SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) AS schedule_row
  ) END END
  FROM asset_link_mark AS mark
  WHERE mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) WHERE v_if_1'),

('asset_link_record', 24,
'UPDATE asset_link_mark SET shared_up_to = (SELECT v_open_mark_resume_mark_max_id_linked_by_airflow FROM asset_link_v47c5a7)
 
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND shared_up_to < (SELECT v_open_mark_resume_mark_max_id_linked_by_airflow FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7))'),

('asset_link_record', 25,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''lost'', NULL
  FROM (
    SELECT e.dag_id, e.id, e.timestamp
    FROM (
      SELECT wanted.*, e.id, e.timestamp
      FROM (
        SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
          (SELECT MIN(created_at) FROM dag_version WHERE dag_id = dags.dag_id AND created_at > mark.linked_at) AS until
        FROM (
          SELECT dag_id, NOT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_asset,
            NOT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_name, NOT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) AS has_no_uri
          FROM dag
          WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
          LIMIT 9223372036854775807 -- So that the condition is read once for a Dag, and not for each of its assets.
        ) AS dags
        CROSS JOIN asset_link_mark AS mark ON mark.dag_id = dags.dag_id
        CROSS JOIN json_each(mark.asset_ids) AS listed
        WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
          AND NOT EXISTS (
            SELECT 1 FROM asset
            WHERE asset.id = listed.value AND (
              (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
              OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
            )
          )
      ) AS wanted
      CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
    ) AS e
    WHERE NOT ((
      SELECT 1
      FROM dag_schedule_asset_alias_reference AS by_alias
      WHERE by_alias.dag_id = e.dag_id AND TRUE
        AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
        AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = e.dag_id) IS NOT FALSE)
      LIMIT 1
    ) IS NOT NULL)
      AND COALESCE((SELECT state FROM asset_link_exception AS noted
        WHERE noted.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND noted.event_at = +e.timestamp AND noted.event_id = e.id), (
        SELECT CASE
          WHEN ((
            SELECT 1
            FROM asset_link_pause AS pause
            WHERE pause.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND CASE
              WHEN (
                SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
                WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
                LIMIT 1
              ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
              WHEN e.id > pause.after_id AND e.id <= pause.last_id
              THEN ((
                SELECT 1
                FROM dag_schedule_asset_alias_reference AS by_alias
                WHERE by_alias.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND by_alias.created_at < e.timestamp
                  AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
                  AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                LIMIT 1
              ) IS NOT NULL)
            END
            LIMIT 1
          ) IS NOT NULL) THEN ''owed''
          WHEN (e.timestamp, e.id) <= (mark.event_at, mark.event_id) AND e.id <= mark.alias_event_id THEN ''delivered''
          ELSE ''waiting''
        END
        FROM asset_link_mark AS mark
        WHERE mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND e.timestamp > mark.since
      )) = ''waiting'' AND NOT ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL)
  ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO NOTHING'),

('asset_link_record', 26,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_doubt_until) = (SELECT MIN(min(run.run_after, (
    SELECT datetime(substr(previous, 1, 19), -CAST(:lookback_seconds AS INTEGER) || '' seconds'') || substr(previous, 20)
    FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
  )))
  FROM asset_link_mark AS mark
  CROSS JOIN dag_run AS run ON run.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND run.run_after > mark.run_after
  WHERE mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND mark.dag_run_id > 0 AND NOT ((SELECT run_id FROM dag_run WHERE id = mark.dag_run_id) = mark.run_id) IS TRUE
    AND (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id LIMIT 1) = 1) WHERE v_if_1'),

('asset_link_record', 27,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_resume_doubt_until FROM asset_link_v47c5a7) > ''0001-01-01 00:00:00.000000'' OR (SELECT v_open_mark_resume_last_gain_at FROM asset_link_v47c5a7) IS NOT NULL) IS TRUE)'),

('asset_link_record', 28,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_mark_since, v_open_mark_resume_mark_event_at, v_open_mark_resume_mark_event_id, v_open_mark_resume_mark_alias_event_id, v_open_mark_resume_mark_max_id_linked_by_airflow) = (SELECT since, event_at, event_id, alias_event_id, shared_up_to
    FROM asset_link_mark WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) WHERE v_if_2'),

('asset_link_record', 29,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_mark_assets, v_open_mark_resume_mark_has_aliases) = (SELECT json_group_array(asset_id), ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
    FROM (
      SELECT DISTINCT asset_id
      FROM (
        SELECT dag_id, asset_id, ''direct'' AS route, created_at
        FROM dag_schedule_asset_reference AS scheduled
        WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', scheduled.created_at
        FROM dag_schedule_asset_name_reference AS scheduled
        JOIN asset ON asset.name = scheduled.name
        WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
        UNION ALL
        SELECT dag_id, asset.id, ''reference'', scheduled.created_at
        FROM dag_schedule_asset_uri_reference AS scheduled
        JOIN asset ON asset.uri = scheduled.uri
        WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
      ) AS subscription
    ) AS assets) WHERE v_if_2'),

('asset_link_record', 30,
'UPDATE asset_link_v47c5a7 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_resume_last_gain_at FROM asset_link_v47c5a7) IS NOT NULL) IS TRUE)'),

('asset_link_record', 31,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_resume_earliest_gain_at) = (SELECT CASE
        WHEN (
          SELECT MIN(created_at)
          FROM (
            SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
            UNION ALL
            SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
            UNION ALL
            SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
            UNION ALL
            SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
          ) AS schedule_row
          WHERE CASE kind
            WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
            WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
            WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
            WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
            ELSE TRUE
          END
        ) <= mark.linked_at THEN NULL
        WHEN mark.asset_ids = ''[]'' THEN (
          SELECT MIN(since)
          FROM (
            SELECT (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              ) AS schedule_row
              WHERE CASE kind
                WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                ELSE TRUE
              END
            ) AS since
            UNION ALL
            SELECT CASE WHEN ((SELECT MAX(created_at) FROM dag_version WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) >= (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              ) AS schedule_row
              WHERE CASE kind
                WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                ELSE TRUE
              END
            )) IS NOT TRUE
              THEN (SELECT MAX(last_updated) FROM serialized_dag WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) END
            UNION ALL
            SELECT (
              SELECT datetime(substr(instant, 1, 19), -(substr(instant, 21) + 0 = 0) || '' seconds'')
                || printf(''.%06d'', (substr(instant, 21) + 999999) % 1000000)
              FROM (SELECT (SELECT MAX(timestamp) FROM asset_event WHERE asset_id = queued.asset_id AND timestamp <= queued.created_at) AS instant)
            )
            FROM (
              SELECT asset_id, MIN(created_at) AS created_at FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) GROUP BY asset_id
            ) AS queued
            WHERE queued.created_at < (
              SELECT MIN(created_at)
              FROM (
                SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                UNION ALL
                SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              ) AS schedule_row
              WHERE CASE kind
                WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
                ELSE TRUE
              END
            )
          ) AS signs
        )
        ELSE (SELECT MIN(created_at) FROM dag_version WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND created_at > mark.linked_at)
      END
      FROM asset_link_mark AS mark
      WHERE mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) WHERE v_if_3'),

('asset_link_record', 32,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''delivered'', NULL
      FROM (
        SELECT (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AS dag_id, e.id, e.timestamp
        FROM (
          SELECT id FROM (SELECT (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AS dag_id, own.id, own.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT e.id, e.timestamp
              FROM (
                SELECT wanted.*, e.id, e.timestamp
                FROM (
                  SELECT id AS asset_id, (SELECT v_open_mark_resume_mark_event_at FROM asset_link_v47c5a7) AS since, (SELECT v_open_mark_resume_last_gain_at FROM asset_link_v47c5a7) AS until
                  FROM (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_resume_mark_assets FROM asset_link_v47c5a7)) AS listed) AS assets
                ) AS wanted
                CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
              ) AS e
              WHERE (e.timestamp > (SELECT v_open_mark_resume_mark_event_at FROM asset_link_v47c5a7) OR e.id > (SELECT v_open_mark_resume_mark_event_id FROM asset_link_v47c5a7))
              UNION ALL
              SELECT e.id, e.timestamp
              FROM (
                SELECT DISTINCT emitted.event_id AS id
                FROM (
                  SELECT (SELECT v_open_mark_resume_mark_alias_event_id FROM asset_link_v47c5a7) + 1 AS first_id, CASE WHEN (SELECT v_open_mark_resume_mark_has_aliases FROM asset_link_v47c5a7) THEN 9223372036854775807 ELSE 0 END AS last_id
                ) AS span
                CROSS JOIN dag_schedule_asset_alias_reference AS reference
                CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
                WHERE reference.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND emitted.event_id BETWEEN span.first_id AND span.last_id
              ) AS wanted
              CROSS JOIN asset_event AS e ON e.id = wanted.id
              WHERE e.timestamp > (SELECT v_open_mark_resume_mark_since FROM asset_link_v47c5a7) AND NOT (e.asset_id IN (
                SELECT listed.value AS id FROM json_each((SELECT v_open_mark_resume_mark_assets FROM asset_link_v47c5a7)) AS listed
              ))
            ) AS e
            WHERE NOT ((
              SELECT 1
              FROM dagrun_asset_event AS link
              WHERE link.event_id = e.id
                AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              ORDER BY link.event_id
              LIMIT 1
            ) IS NOT NULL)
              AND (SELECT state FROM asset_link_exception AS noted
                WHERE noted.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
          ) AS own
          WHERE own.timestamp <= (SELECT v_open_mark_resume_last_gain_at FROM asset_link_v47c5a7)) AS listed_events
        ) AS wanted
        CROSS JOIN asset_event AS e ON e.id = wanted.id
        WHERE (
          (
            SELECT 1
            FROM (
              SELECT way.asset_id, way.created_at,
                way.created_at <= mark.linked_at OR (way.asset_id IN (
                  SELECT listed.value FROM asset_link_mark AS its_mark CROSS JOIN json_each(its_mark.asset_ids) AS listed WHERE its_mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
                ))
-- It may have had the asset through an alias.
                  OR EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND asset_id = way.asset_id AND created_at < way.created_at)
                  AS is_old
              FROM (SELECT dag_id, asset_id, ''direct'' AS route, created_at
              FROM dag_schedule_asset_reference AS scheduled
              WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              UNION ALL
              SELECT dag_id, asset.id, ''reference'', scheduled.created_at
              FROM dag_schedule_asset_name_reference AS scheduled
              JOIN asset ON asset.name = scheduled.name
              WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
              UNION ALL
              SELECT dag_id, asset.id, ''reference'', scheduled.created_at
              FROM dag_schedule_asset_uri_reference AS scheduled
              JOIN asset ON asset.uri = scheduled.uri
              WHERE dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)) AS way
              CROSS JOIN asset_link_mark AS mark
              WHERE mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
              LIMIT 9223372036854775807 -- Or it is worked out again for each event.
            ) AS way
            WHERE way.asset_id = e.asset_id AND (way.is_old OR way.created_at < e.timestamp OR (SELECT v_open_mark_resume_earliest_gain_at FROM asset_link_v47c5a7) < e.timestamp)
            LIMIT 1
          ) IS NULL
          AND NOT ((
            SELECT 1
            FROM dag_schedule_asset_alias_reference AS by_alias
            WHERE by_alias.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND (
              by_alias.created_at < e.timestamp OR (SELECT v_open_mark_resume_earliest_gain_at FROM asset_link_v47c5a7) IS NOT NULL
              OR by_alias.created_at <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7))
            )
              AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
              AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
            LIMIT 1
          ) IS NOT NULL)
        )
      ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v47c5a7)
      ON CONFLICT DO NOTHING'),

('asset_link_record', 33,
'UPDATE asset_link_v47c5a7 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_resume_doubt_until FROM asset_link_v47c5a7) > ''0001-01-01 00:00:00.000000'') IS TRUE)'),

('asset_link_record', 34,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
      SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''unknown'', NULL
      FROM (
        SELECT (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AS dag_id, own.id, own.timestamp
        FROM (
          SELECT e.id, e.timestamp
          FROM (
            SELECT e.id, e.timestamp
            FROM (
              SELECT wanted.*, e.id, e.timestamp
              FROM (
                SELECT id AS asset_id, (SELECT v_open_mark_resume_mark_event_at FROM asset_link_v47c5a7) AS since, (SELECT v_open_mark_resume_doubt_until FROM asset_link_v47c5a7) AS until
                FROM (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_resume_mark_assets FROM asset_link_v47c5a7)) AS listed) AS assets
              ) AS wanted
              CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
            ) AS e
            WHERE (e.timestamp > (SELECT v_open_mark_resume_mark_event_at FROM asset_link_v47c5a7) OR e.id > (SELECT v_open_mark_resume_mark_event_id FROM asset_link_v47c5a7))
            UNION ALL
            SELECT e.id, e.timestamp
            FROM (
              SELECT DISTINCT emitted.event_id AS id
              FROM (
                SELECT (SELECT v_open_mark_resume_mark_alias_event_id FROM asset_link_v47c5a7) + 1 AS first_id, CASE WHEN (SELECT v_open_mark_resume_mark_has_aliases FROM asset_link_v47c5a7) THEN 9223372036854775807 ELSE 0 END AS last_id
              ) AS span
              CROSS JOIN dag_schedule_asset_alias_reference AS reference
              CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
              WHERE reference.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND emitted.event_id BETWEEN span.first_id AND span.last_id
            ) AS wanted
            CROSS JOIN asset_event AS e ON e.id = wanted.id
            WHERE e.timestamp > (SELECT v_open_mark_resume_mark_since FROM asset_link_v47c5a7) AND NOT (e.asset_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_open_mark_resume_mark_assets FROM asset_link_v47c5a7)) AS listed
            ))
          ) AS e
          WHERE NOT ((
            SELECT 1
            FROM dagrun_asset_event AS link
            WHERE link.event_id = e.id
              AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7)
            ORDER BY link.event_id
            LIMIT 1
          ) IS NOT NULL)
            AND (SELECT state FROM asset_link_exception AS noted
              WHERE noted.dag_id = (SELECT v_open_mark_resume_dag_id FROM asset_link_v47c5a7) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
        ) AS own
        WHERE own.timestamp <= (SELECT v_open_mark_resume_doubt_until FROM asset_link_v47c5a7)
      ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v47c5a7)
      ON CONFLICT DO NOTHING'),

('asset_link_record', 35,
'UPDATE asset_link_v47c5a7 SET (v_mark_since, v_mark_event_at, v_mark_event_id, v_mark_alias_event_id, v_mark_max_id_linked_by_airflow) = (SELECT since, event_at, event_id, alias_event_id, shared_up_to
FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7))'),

('asset_link_record', 36,
'UPDATE asset_link_v47c5a7 SET (v_mark_assets, v_mark_has_aliases) = (SELECT json_group_array(asset_id), ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
FROM (
  SELECT DISTINCT asset_id
  FROM (
    SELECT dag_id, asset_id, ''direct'' AS route, created_at
    FROM dag_schedule_asset_reference AS scheduled
    WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
    UNION ALL
    SELECT dag_id, asset.id, ''reference'', scheduled.created_at
    FROM dag_schedule_asset_name_reference AS scheduled
    JOIN asset ON asset.name = scheduled.name
    WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
    UNION ALL
    SELECT dag_id, asset.id, ''reference'', scheduled.created_at
    FROM dag_schedule_asset_uri_reference AS scheduled
    JOIN asset ON asset.uri = scheduled.uri
    WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
  ) AS subscription
) AS assets)'),

('asset_link_record', 37,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_most_events) = (SELECT 10000 + CASE
  WHEN (SELECT MAX(id) FROM asset_event) > (SELECT swept_id FROM asset_link_progress) + 10000 THEN 10 * (SELECT COUNT(*) FROM (SELECT event_id AS id FROM dagrun_asset_event WHERE unlikely(dag_run_id = CAST(:dag_run_id AS INTEGER))) AS links)
  ELSE 0
END)'),

('asset_link_record', 38,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_swept_id, v_open_mark_try_to_sweep_sweep_swept_id_at, v_open_mark_try_to_sweep_sweep_swept_at, v_open_mark_try_to_sweep_sweep_gaps_below) = (SELECT swept_id, swept_id_at, swept_at, gaps_below
FROM asset_link_progress)'),

('asset_link_record', 39,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) IS NULL) IS TRUE)'),

('asset_link_record', 40,
'INSERT INTO asset_link_progress (id, swept_id, gaps_below, pruned_below)
SELECT new_row.* FROM (
  SELECT 1, max(COALESCE((SELECT MAX(id) FROM asset_event), 0) - 10000, 0), 0, 0
  WHERE NOT EXISTS (SELECT 1 FROM asset_link_progress)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO NOTHING'),

('asset_link_record', 41,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_swept_id, v_open_mark_try_to_sweep_sweep_swept_id_at, v_open_mark_try_to_sweep_sweep_swept_at, v_open_mark_try_to_sweep_sweep_gaps_below) = (SELECT swept_id, swept_id_at, swept_at, gaps_below
  FROM asset_link_progress) WHERE v_if_1'),

('asset_link_record', 42,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) IS NOT NULL) IS TRUE)'),

('asset_link_record', 43,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_has_lost_its_place, v_open_mark_try_to_sweep_sweep_highest_id, v_open_mark_try_to_sweep_sweep_has_gaps, v_open_mark_try_to_sweep_sweep_default_rule_is_active, v_open_mark_try_to_sweep_sweep_new_id, v_open_mark_try_to_sweep_sweep_filled_from, v_open_mark_try_to_sweep_sweep_filled_to) = (SELECT (SELECT v_open_mark_try_to_sweep_sweep_swept_id_at FROM asset_link_v47c5a7) IS NOT NULL AND ((SELECT timestamp FROM asset_event WHERE id = (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)) = (SELECT v_open_mark_try_to_sweep_sweep_swept_id_at FROM asset_link_v47c5a7)) IS NOT TRUE,
    (SELECT MAX(id) FROM asset_event), EXISTS (SELECT 1 FROM asset_link_gap), EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = ''unconsumed''), (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7), ''[]'', ''[]'') WHERE v_if_1'),

('asset_link_record', 44,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_has_lost_its_place FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 45,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_swept_id) = (SELECT COALESCE((
      SELECT e.id FROM asset_event AS e
      WHERE e.id < (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) AND CASE WHEN e.timestamp > (SELECT v_open_mark_try_to_sweep_sweep_swept_at FROM asset_link_v47c5a7) THEN FALSE
        ELSE (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id LIMIT 1) IS NULL END
      ORDER BY e.id DESC
      LIMIT 1
    ), 0)) WHERE v_if_2'),

('asset_link_record', 46,
'UPDATE asset_link_mark SET alias_event_id = (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE alias_event_id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 47,
'UPDATE asset_link_pause SET last_id = (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)
WHERE (dag_id, after_at) IN (SELECT dag_id, after_at FROM asset_link_pause WHERE last_id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 48,
'DELETE FROM asset_link_gap
WHERE (first_id, last_id) IN (SELECT first_id, last_id FROM asset_link_gap WHERE first_id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 49,
'DELETE FROM asset_link_seen_pause
WHERE (dag_id, first_id) IN (SELECT dag_id, first_id FROM asset_link_seen_pause WHERE last_id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) OR dag_id = '''' LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 50,
'DELETE FROM asset_link_unqueued
WHERE (dag_id, event_id) IN (SELECT dag_id, event_id FROM asset_link_unqueued WHERE event_id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 51,
'UPDATE asset_link_failed_run
    SET event_ids = (
      SELECT json_group_array(listed.value)
      FROM (SELECT 1 AS one) AS one
      CROSS JOIN json_each(asset_link_failed_run.event_ids) AS listed
      WHERE listed.value <= (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) OR (
        SELECT e.timestamp <= asset_link_failed_run.failed_at
          OR (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = asset_link_failed_run.dag_id AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NOT NULL
        FROM asset_event AS e WHERE e.id = listed.value
      )
    )
   
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 52,
'DELETE FROM asset_link_failed_run
WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_link_failed_run WHERE last_event_id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) AND event_ids = ''[]'' LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 53,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_new_id) = (SELECT (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)) WHERE v_if_2'),

('asset_link_record', 54,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_highest_id FROM asset_link_v47c5a7) > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 55,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_new_events, v_open_mark_try_to_sweep_sweep_new_id, v_open_mark_try_to_sweep_sweep_oldest_new_at) = (SELECT COUNT(*), COALESCE(MAX(id), (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)), MIN(timestamp)
    FROM (SELECT id, timestamp FROM asset_event WHERE id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) ORDER BY id LIMIT (SELECT v_open_mark_most_events FROM asset_link_v47c5a7)) AS unswept) WHERE v_if_2'),

('asset_link_record', 56,
'UPDATE asset_link_v47c5a7 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_new_events FROM asset_link_v47c5a7) < (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) - (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 57,
'INSERT INTO asset_link_gap (first_id, last_id, watched_until)
SELECT new_row.* FROM (
      SELECT (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) + 1, (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7), min((
        SELECT datetime(substr(previous, 1, 19), -(-CAST(:lookback_seconds AS INTEGER)) || '' seconds'') || substr(previous, 20)
        FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
      ), ''9999-12-31 23:59:59.999999'')
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v47c5a7)'),

('asset_link_record', 58,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_has_gaps) = (SELECT TRUE) WHERE v_if_3'),

('asset_link_record', 59,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_has_gaps FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 60,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_page_from) = (SELECT COALESCE((SELECT first_id FROM asset_link_gap WHERE first_id < COALESCE(NULLIF((SELECT v_open_mark_try_to_sweep_sweep_gaps_below FROM asset_link_v47c5a7), 0), 9223372036854775807) ORDER BY first_id DESC LIMIT 1 OFFSET 499), 0)) WHERE v_if_2'),

('asset_link_record', 61,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_filled_from, v_open_mark_try_to_sweep_sweep_filled_to) = (SELECT json_group_array(first_id), json_group_array(last_id)
    FROM (
      SELECT DISTINCT gap.first_id, gap.last_id
      FROM (
        SELECT first_id, last_id FROM asset_link_gap WHERE first_id >= (SELECT v_open_mark_try_to_sweep_sweep_page_from FROM asset_link_v47c5a7) AND first_id < COALESCE(NULLIF((SELECT v_open_mark_try_to_sweep_sweep_gaps_below FROM asset_link_v47c5a7), 0), 9223372036854775807)
        UNION
        SELECT first_id, last_id FROM (SELECT first_id, last_id FROM asset_link_gap ORDER BY first_id DESC LIMIT 100) AS newest
      ) AS gap
      CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
    ) AS filled) WHERE v_if_2'),

('asset_link_record', 62,
'UPDATE asset_link_v47c5a7 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7) <> ''[]'') IS TRUE)'),

('asset_link_record', 63,
'INSERT INTO asset_link_gap (first_id, last_id, watched_until)
SELECT new_row.* FROM (
      SELECT previous_id + 1, id - 1, watched_until
      FROM (
        SELECT id, watched_until, COALESCE(LAG(id) OVER (PARTITION BY first_id ORDER BY id), first_id - 1) AS previous_id
        FROM (
          SELECT gap.first_id, gap.watched_until, e.id FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_to FROM asset_link_v47c5a7)) AS listed
            )) IS TRUE) AS gap
          CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
          UNION ALL
          SELECT first_id, watched_until, last_id + 1 FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_to FROM asset_link_v47c5a7)) AS listed
            )) IS TRUE
        ) AS bounds
      ) AS pairs
      WHERE id > previous_id + 1
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v47c5a7)'),

('asset_link_record', 64,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_oldest_new_at FROM asset_link_v47c5a7) <= (SELECT v_open_mark_try_to_sweep_sweep_swept_at FROM asset_link_v47c5a7) OR (SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7) <> ''[]'') IS TRUE)'),

('asset_link_record', 65,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
    SELECT chosen.dag_id, chosen.timestamp, chosen.id, CASE WHEN ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = chosen.id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = chosen.dag_id
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) THEN ''delivered'' ELSE ''owed'' END, NULL
    FROM (
      WITH seen AS (
        SELECT id, asset_id, timestamp FROM asset_event WHERE id > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) AND id <= (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) AND timestamp <= (SELECT v_open_mark_try_to_sweep_sweep_swept_at FROM asset_link_v47c5a7)
        UNION ALL
        SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7)) AS listed)
          AND (last_id IN (
            SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_to FROM asset_link_v47c5a7)) AS listed
          )) IS TRUE) AS gap
        CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
        WHERE gap.first_id <= (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)
      ),
-- A Dag has no schedule rows while its file is broken or missing. Its mark still lists its assets, and its condition names its aliases.
      broken AS (
        SELECT dag.dag_id
        FROM (
          SELECT dag_id FROM asset_link_mark
          WHERE event_at >= (SELECT MIN(timestamp) FROM seen) OR alias_event_id >= (SELECT MIN(id) FROM seen)
        ) AS mark
        CROSS JOIN dag ON dag.dag_id = mark.dag_id
        WHERE dag.is_stale OR dag.has_import_errors
      )
      SELECT DISTINCT reached.dag_id, reached.id, reached.timestamp
      FROM (
        SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, ''asset'' AS kind, direct.created_at AS subscribed_at
        FROM seen AS e
        CROSS JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
        UNION ALL
        SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, ''name'', by_name.created_at
        FROM seen AS e
        CROSS JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, ''uri'', by_uri.created_at
        FROM seen AS e
        CROSS JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
        UNION ALL
        SELECT through.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', through.created_at
        FROM seen AS e
        CROSS JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
        CROSS JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
        UNION ALL
        SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, ''former asset'', NULL
        FROM broken
        CROSS JOIN asset_link_mark AS its_mark ON its_mark.dag_id = broken.dag_id
        CROSS JOIN json_each(its_mark.asset_ids) AS listed
        CROSS JOIN seen AS e ON e.asset_id = listed.value
        UNION ALL
        SELECT broken.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', NULL
        FROM broken
        CROSS JOIN dag ON dag.dag_id = broken.dag_id
        CROSS JOIN json_tree(dag.asset_expression) AS listed ON listed.key = ''name''
        CROSS JOIN asset_alias ON asset_alias.name = listed.value
        CROSS JOIN seen AS e
          ON (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = asset_alias.id AND event_id = e.id) = 1
        WHERE (SELECT 1 FROM asset WHERE name = asset_alias.name LIMIT 1) IS NULL
      ) AS reached
      CROSS JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
      WHERE reached.timestamp > mark.since AND CASE
        WHEN reached.kind = ''alias'' AND reached.id > mark.alias_event_id THEN FALSE
        WHEN reached.kind <> ''alias'' AND (reached.timestamp, reached.id) > (mark.event_at, mark.event_id) THEN FALSE
        ELSE CASE reached.kind
          WHEN ''asset'' THEN ((SELECT (instr(CASE WHEN ''asset'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          WHEN ''alias'' THEN ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          WHEN ''name'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.name'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.name'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          WHEN ''uri'' THEN ((SELECT (instr(CASE WHEN ''asset_ref.uri'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''asset_ref.uri'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = reached.dag_id) IS NOT FALSE)
          ELSE TRUE
        END
          AND (SELECT state FROM asset_link_exception AS noted
            WHERE noted.dag_id = mark.dag_id AND noted.event_at = +reached.timestamp AND noted.event_id = reached.id) IS NULL
      END
    ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7)
    ON CONFLICT DO NOTHING'),

('asset_link_record', 66,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_default_rule_is_active FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) OR (SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7) <> ''[]'')) IS TRUE)'),

('asset_link_record', 67,
'INSERT INTO asset_link_unqueued (dag_id, event_id)
SELECT new_row.* FROM (
    WITH seen AS (
      SELECT e.id, e.asset_id, e.timestamp
      FROM (
        SELECT MAX(id) AS id
        FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) + 1 AND (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) ORDER BY id LIMIT 9223372036854775807) AS fresh
        GROUP BY asset_id, source_dag_id
        UNION
        SELECT MAX(e.id)
        FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) + 1 AND (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) ORDER BY event_id LIMIT -1) AS emitted
        CROSS JOIN asset_event AS e ON e.id = emitted.event_id
        GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)

      ) AS wanted
      CROSS JOIN asset_event AS e ON e.id = wanted.id
      UNION ALL
      SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7)) AS listed)
        AND (last_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_to FROM asset_link_v47c5a7)) AS listed
        )) IS TRUE) AS gap
      CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
      WHERE gap.first_id <= (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7)
    )
    SELECT DISTINCT reached.dag_id, reached.id
    FROM (
      SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, ''asset'' AS kind, direct.created_at AS subscribed_at
      FROM seen AS e
      CROSS JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
      UNION ALL
      SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, ''name'', by_name.created_at
      FROM seen AS e
      CROSS JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
      UNION ALL
      SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, ''uri'', by_uri.created_at
      FROM seen AS e
      CROSS JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
      UNION ALL
      SELECT through.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', through.created_at
      FROM seen AS e
      CROSS JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
      CROSS JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id
    ) AS reached
    CROSS JOIN asset_link_mark AS mark ON mark.dag_id = reached.dag_id
    WHERE CASE WHEN reached.timestamp <= (
      SELECT datetime(substr(previous, 1, 19), -(-300) || '' seconds'') || substr(previous, 20)
      FROM (SELECT max(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) AS previous)
    )
      AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = reached.asset_id AND target_dag_id = reached.dag_id LIMIT 1) IS NULL
    THEN
      (reached.timestamp <= max(mark.linked_at, COALESCE(mark.withdrawn_at, mark.linked_at)) OR (SELECT is_paused FROM dag WHERE dag_id = reached.dag_id) IS NOT TRUE)
      AND (
        SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = reached.id)
        FROM (SELECT NULL AS partition_key) AS earlier_release
      ) IS NULL
    END
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7)
    ON CONFLICT DO NOTHING'),

('asset_link_record', 68,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) OR (SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7) <> ''[]'') IS TRUE)'),

('asset_link_record', 69,
'UPDATE asset_link_v47c5a7 SET (v_open_mark_try_to_sweep_sweep_watch_for_pauses_is_watching, v_open_mark_try_to_sweep_sweep_watch_for_pauses_has_watched) = (SELECT EXISTS (
      SELECT 1 FROM asset_link_scheduler WHERE rule = ''queue'' AND noted_at > (
        SELECT datetime(substr(previous, 1, 19), -60 || '' seconds'') || substr(previous, 20)
        FROM (SELECT strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') AS previous)
      )
    ), (SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '''' AND first_id = 0) IS NOT NULL) WHERE v_if_2'),

('asset_link_record', 70,
'UPDATE asset_link_v47c5a7 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_watch_for_pauses_is_watching FROM asset_link_v47c5a7) <> (SELECT v_open_mark_try_to_sweep_sweep_watch_for_pauses_has_watched FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 71,
'INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
SELECT new_row.* FROM (
      SELECT '''', 0, CASE WHEN (SELECT v_open_mark_try_to_sweep_sweep_watch_for_pauses_is_watching FROM asset_link_v47c5a7) THEN (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) ELSE (SELECT v_open_mark_try_to_sweep_sweep_highest_id FROM asset_link_v47c5a7) END
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v47c5a7)
      ON CONFLICT DO UPDATE SET last_id = (SELECT v_open_mark_try_to_sweep_sweep_highest_id FROM asset_link_v47c5a7)'),

('asset_link_record', 72,
'UPDATE asset_link_v47c5a7 SET (v_if_3) = (SELECT (SELECT v_if_2 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_watch_for_pauses_is_watching FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 73,
'INSERT INTO asset_link_seen_pause (dag_id, first_id, last_id)
SELECT new_row.* FROM (
      WITH seen AS (SELECT e.id, e.asset_id, e.timestamp
          FROM (
            SELECT MAX(id) AS id
            FROM (SELECT id, asset_id, source_dag_id FROM asset_event WHERE id BETWEEN (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) + 1 AND (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) ORDER BY id LIMIT 9223372036854775807) AS fresh
            GROUP BY asset_id, source_dag_id
            UNION
            SELECT MAX(e.id)
            FROM (SELECT alias_id, event_id FROM asset_alias_asset_event WHERE event_id BETWEEN (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) + 1 AND (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) ORDER BY event_id LIMIT -1) AS emitted
            CROSS JOIN asset_event AS e ON e.id = emitted.event_id
            GROUP BY emitted.alias_id, e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
            UNION
            SELECT id FROM asset_event WHERE id > max((SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7), (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) - 20) AND id <= (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7)
          ) AS wanted
          CROSS JOIN asset_event AS e ON e.id = wanted.id
          UNION ALL
          SELECT e.id, e.asset_id, e.timestamp FROM (SELECT first_id, last_id, watched_until FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7)) AS listed)
            AND (last_id IN (
              SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_to FROM asset_link_v47c5a7)) AS listed
            )) IS TRUE) AS gap
          CROSS JOIN asset_event AS e ON e.id BETWEEN gap.first_id AND gap.last_id
          WHERE gap.first_id <= (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7))
      SELECT e.dag_id, min(MIN(e.id), (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) + 1), 9223372036854775807
      FROM (SELECT direct.dag_id, e.id, e.asset_id, e.timestamp, ''asset'' AS kind, direct.created_at AS subscribed_at
          FROM seen AS e
          CROSS JOIN dag_schedule_asset_reference AS direct ON direct.asset_id = e.asset_id
          UNION ALL
          SELECT by_name.dag_id, e.id, e.asset_id, e.timestamp, ''name'', by_name.created_at
          FROM seen AS e
          CROSS JOIN dag_schedule_asset_name_reference AS by_name ON by_name.name = (SELECT name FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT by_uri.dag_id, e.id, e.asset_id, e.timestamp, ''uri'', by_uri.created_at
          FROM seen AS e
          CROSS JOIN dag_schedule_asset_uri_reference AS by_uri ON by_uri.uri = (SELECT uri FROM asset WHERE id = e.asset_id)
          UNION ALL
          SELECT through.dag_id, e.id, e.asset_id, e.timestamp, ''alias'', through.created_at
          FROM seen AS e
          CROSS JOIN asset_alias_asset_event AS emitted ON emitted.event_id = e.id
          CROSS JOIN dag_schedule_asset_alias_reference AS through ON through.alias_id = emitted.alias_id) AS e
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
          WHERE link.event_id = e.id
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
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_3 FROM asset_link_v47c5a7)
      ON CONFLICT DO NOTHING'),

('asset_link_record', 74,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7) <> ''[]'') IS TRUE)'),

('asset_link_record', 75,
'DELETE FROM asset_link_gap
WHERE (first_id, last_id) IN (SELECT first_id, last_id FROM asset_link_gap WHERE first_id IN (SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_from FROM asset_link_v47c5a7)) AS listed)
      AND (last_id IN (
        SELECT listed.value AS id FROM json_each((SELECT v_open_mark_try_to_sweep_sweep_filled_to FROM asset_link_v47c5a7)) AS listed
      )) IS TRUE LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 76,
'UPDATE asset_link_v47c5a7 SET (v_if_2) = (SELECT (SELECT v_if_1 FROM asset_link_v47c5a7) AND ((SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7) > (SELECT v_open_mark_try_to_sweep_sweep_swept_id FROM asset_link_v47c5a7) OR (SELECT v_open_mark_try_to_sweep_sweep_has_lost_its_place FROM asset_link_v47c5a7) OR (SELECT v_open_mark_try_to_sweep_sweep_page_from FROM asset_link_v47c5a7) <> (SELECT v_open_mark_try_to_sweep_sweep_gaps_below FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 77,
'UPDATE asset_link_progress
    SET swept_id = (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7), swept_id_at = (SELECT timestamp FROM asset_event WHERE id = (SELECT v_open_mark_try_to_sweep_sweep_new_id FROM asset_link_v47c5a7)), gaps_below = COALESCE((SELECT v_open_mark_try_to_sweep_sweep_page_from FROM asset_link_v47c5a7), 0)
   
WHERE (id) IN (SELECT id FROM asset_link_progress WHERE id = 1 LIMIT -(SELECT v_if_2 FROM asset_link_v47c5a7))'),

('asset_link_record', 78,
'UPDATE asset_link_v47c5a7 SET (v_swept_id) = (SELECT swept_id FROM asset_link_progress)'),

('asset_link_record', 79,
'UPDATE asset_link_v47c5a7 SET (v_mark_alias_event_id) = (SELECT alias_event_id FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7))'),

('asset_link_record', 80,
'UPDATE asset_link_v47c5a7 SET (v_last_run_id) = (SELECT MAX(run.id) FROM dag_run AS run WHERE run.id >= CAST(:dag_run_id AS INTEGER) AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.run_type IN (''asset_triggered'', ''scheduled''))'),

('asset_link_record', 81,
'UPDATE asset_link_v47c5a7 SET (v_links_made_at) = (SELECT (
  SELECT CASE
    WHEN strftime(''%Y-%m-%d %H:%M:%f000'', ''now'') NOT BETWEEN queued_at AND (
      SELECT datetime(substr(previous, 1, 19), -(-10) || '' seconds'') || substr(previous, 20)
      FROM (SELECT queued_at AS previous)
    ) THEN queued_at
    ELSE strftime(''%Y-%m-%d %H:%M:%f000'', ''now'')
  END
  FROM dag_run WHERE id = (SELECT v_last_run_id FROM asset_link_v47c5a7)
))'),

('asset_link_record', 82,
'UPDATE asset_link_v47c5a7 SET (v_links_count, v_links_oldest_at, v_links_newest_at, v_links_highest_id, v_links_pass_at, v_links_pass_id, v_links_pass_alias_id) = (SELECT COUNT(*), MIN(e.timestamp), MAX(e.timestamp), MAX(e.id),
  MAX(CASE WHEN e.id <= (SELECT v_swept_id FROM asset_link_v47c5a7) THEN CASE WHEN e.timestamp <= (
    SELECT datetime(substr(previous, 1, 19), -(-60) || '' seconds'') || substr(previous, 20)
    FROM (SELECT (SELECT v_links_made_at FROM asset_link_v47c5a7) AS previous)
  ) THEN e.timestamp ELSE (SELECT v_links_made_at FROM asset_link_v47c5a7) END END), 9223372036854775807,
  COALESCE(MAX(CASE WHEN e.id <= (SELECT v_swept_id FROM asset_link_v47c5a7) THEN e.id END), 0)
FROM (
  SELECT DISTINCT link.event_id AS id
  FROM dag_run AS run
  CROSS JOIN dagrun_asset_event AS link ON unlikely(link.dag_run_id = run.id)
  WHERE run.id >= CAST(:dag_run_id AS INTEGER) AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.run_type IN (''asset_triggered'', ''scheduled'')
) AS wanted
CROSS JOIN asset_event AS e ON e.id = wanted.id)'),

('asset_link_record', 83,
'UPDATE asset_link_v47c5a7 SET (v_note_pause_sample, v_follows_a_pause) = (SELECT 2 * (SELECT v_links_count FROM asset_link_v47c5a7) + 20, FALSE)'),

('asset_link_record', 84,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_run_is_new FROM asset_link_v47c5a7) AND (SELECT v_links_pass_alias_id FROM asset_link_v47c5a7) >= (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7) + (SELECT v_note_pause_sample FROM asset_link_v47c5a7) AND (SELECT v_links_pass_at FROM asset_link_v47c5a7) > (SELECT v_mark_event_at FROM asset_link_v47c5a7)
  AND (SELECT v_mark_event_id FROM asset_link_v47c5a7) = 9223372036854775807) IS TRUE)'),

('asset_link_record', 85,
'UPDATE asset_link_v47c5a7 SET (v_follows_a_pause) = (SELECT COUNT(*) >= (SELECT v_links_count FROM asset_link_v47c5a7) + 10
  FROM (
    SELECT id FROM (SELECT e.id, e.timestamp
    FROM (
      SELECT wanted.*, e.id, e.timestamp
      FROM (
        SELECT id AS asset_id, (SELECT v_mark_event_at FROM asset_link_v47c5a7) AS since, (SELECT v_links_pass_at FROM asset_link_v47c5a7) AS until
        FROM (SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v47c5a7)) AS listed) AS assets
      ) AS wanted
      CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
    ) AS e
    WHERE (e.timestamp > (SELECT v_mark_event_at FROM asset_link_v47c5a7) OR e.id > (SELECT v_mark_event_id FROM asset_link_v47c5a7)) LIMIT (SELECT v_note_pause_sample FROM asset_link_v47c5a7)) AS on_assets
    UNION
    SELECT id FROM (SELECT emitted.event_id AS id
    FROM dag_schedule_asset_alias_reference AS reference
    CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
    WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND emitted.event_id > (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7)
    LIMIT (SELECT v_note_pause_sample FROM asset_link_v47c5a7)) AS through_aliases
    WHERE id <= (SELECT v_links_pass_alias_id FROM asset_link_v47c5a7)
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE e.timestamp > (SELECT v_mark_since FROM asset_link_v47c5a7) AND NOT (((e.id IN (
  SELECT DISTINCT link.event_id AS id
  FROM dag_run AS run
  CROSS JOIN dagrun_asset_event AS link ON unlikely(link.dag_run_id = run.id)
  WHERE run.id >= CAST(:dag_run_id AS INTEGER) AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.run_type IN (''asset_triggered'', ''scheduled'')
)) OR ((
  SELECT 1
  FROM dagrun_asset_event AS link
  WHERE link.event_id = e.id
    AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v47c5a7)
  ORDER BY link.event_id
  LIMIT 1
) IS NOT NULL)))
    AND (SELECT state FROM asset_link_exception AS noted
      WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
    AND NOT (
      SELECT EXISTS (
        SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND asset_event_id = e.id
      )
      FROM (SELECT 0 AS asset_event_id) AS before_3_4
    )) WHERE v_if_1'),

('asset_link_record', 86,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_follows_a_pause FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 87,
'UPDATE asset_link_v47c5a7 SET (v_follows_a_pause) = (SELECT EXISTS (SELECT 1 FROM pragma_table_info(''asset_dag_run_queue'') WHERE name = ''asset_event_id'')) WHERE v_if_1'),

('asset_link_record', 88,
'UPDATE asset_link_v47c5a7 SET (v_follows_a_pause) = (SELECT (SELECT v_follows_a_pause FROM asset_link_v47c5a7) AND NOT EXISTS (
    SELECT 1 FROM dag_run AS run
    WHERE run.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.id < CAST(:dag_run_id AS INTEGER) AND run.id > (SELECT dag_run_id FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7))
      AND run.run_after > (SELECT since FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) AND (SELECT MAX(event_id) FROM dagrun_asset_event WHERE dag_run_id = run.id) IS NOT NULL
  )) WHERE v_if_1'),

('asset_link_record', 89,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_follows_a_pause FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 90,
'INSERT INTO asset_link_pause (dag_id, after_at, last_at, after_id, last_id, asset_ids)
SELECT new_row.* FROM (
  SELECT (SELECT v_dag_id FROM asset_link_v47c5a7), (SELECT v_mark_event_at FROM asset_link_v47c5a7), (SELECT v_links_pass_at FROM asset_link_v47c5a7), (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7), (SELECT v_links_pass_alias_id FROM asset_link_v47c5a7), (SELECT v_mark_assets FROM asset_link_v47c5a7)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)'),

('asset_link_record', 91,
'UPDATE asset_link_v47c5a7 SET (v_may_repeat, v_has_pauses) = (SELECT (SELECT v_links_oldest_at FROM asset_link_v47c5a7) <= (SELECT v_mark_event_at FROM asset_link_v47c5a7) OR EXISTS (
  SELECT 1 FROM asset_link_exception WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND event_at BETWEEN (SELECT v_links_oldest_at FROM asset_link_v47c5a7) AND (SELECT v_links_newest_at FROM asset_link_v47c5a7)
), EXISTS (SELECT 1 FROM asset_link_pause WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)))'),

('asset_link_record', 92,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_has_pauses FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 93,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''owed'', NULL
  FROM (
    SELECT (SELECT v_dag_id FROM asset_link_v47c5a7) AS dag_id, e.id, e.timestamp
    FROM (
      SELECT DISTINCT link.event_id AS id
      FROM dag_run AS run
      CROSS JOIN dagrun_asset_event AS link ON unlikely(link.dag_run_id = run.id)
      WHERE run.id >= CAST(:dag_run_id AS INTEGER) AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.run_type IN (''asset_triggered'', ''scheduled'')
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE ((
      SELECT 1
      FROM asset_link_pause AS pause
      WHERE pause.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND CASE
        WHEN (
          SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
          WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = e.id)
          LIMIT 1
        ) = 1 THEN e.timestamp > pause.after_at AND e.timestamp <= pause.last_at
        WHEN e.id > pause.after_id AND e.id <= pause.last_id
        THEN ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND by_alias.created_at < e.timestamp
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = e.id) = 1
            AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL)
      END
      LIMIT 1
    ) IS NOT NULL)
  ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO NOTHING'),

('asset_link_record', 94,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_run_is_new FROM asset_link_v47c5a7) AND (SELECT v_swept_id FROM asset_link_v47c5a7) IS NOT NULL AND (SELECT v_may_repeat FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 95,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''doubled'', CAST(:dag_run_id AS INTEGER)
  FROM (
    SELECT (SELECT v_dag_id FROM asset_link_v47c5a7) AS dag_id, e.id, e.timestamp
    FROM (
      SELECT DISTINCT link.event_id AS id
      FROM dag_run AS run
      CROSS JOIN dagrun_asset_event AS link ON unlikely(link.dag_run_id = run.id)
      WHERE run.id >= CAST(:dag_run_id AS INTEGER) AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.run_type IN (''asset_triggered'', ''scheduled'')
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE COALESCE(
      (SELECT ((state IN (''delivered'', ''taken'', ''replayed'', ''doubled'')) IS TRUE AND dag_run_id < CAST(:dag_run_id AS INTEGER)) IS TRUE FROM asset_link_exception AS noted
        WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND noted.event_at = +e.timestamp AND noted.event_id = e.id),
-- The mark says nothing of an event that the sweep has yet to see, or whose asset joined the schedule later.
      CASE WHEN ((e.timestamp, e.id) <= ((SELECT v_mark_event_at FROM asset_link_v47c5a7), (SELECT v_mark_event_id FROM asset_link_v47c5a7)) AND e.id <= (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7)) AND e.timestamp > (SELECT v_mark_since FROM asset_link_v47c5a7) THEN
        NOT EXISTS (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id)
        AND NOT EXISTS (
          SELECT 1 FROM (SELECT dag_id, created_at, ''asset'' AS kind FROM dag_schedule_asset_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)
          UNION ALL
          SELECT dag_id, created_at, ''alias'' FROM dag_schedule_asset_alias_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)
          UNION ALL
          SELECT dag_id, created_at, ''name'' FROM dag_schedule_asset_name_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)
          UNION ALL
          SELECT dag_id, created_at, ''uri'' FROM dag_schedule_asset_uri_reference WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) AS schedule_row WHERE created_at >= e.timestamp
        )
      END
    )
  ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO UPDATE SET state = ''doubled'', dag_run_id = CAST(:dag_run_id AS INTEGER)'),

('asset_link_record', 96,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT (NOT (SELECT v_follows_a_pause FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 97,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''owed'', NULL
  FROM (
    SELECT (SELECT v_dag_id FROM asset_link_v47c5a7) AS dag_id, own.id, own.timestamp
    FROM (
      SELECT e.id, e.timestamp
      FROM (
        SELECT e.id, e.timestamp
        FROM (
          SELECT wanted.*, e.id, e.timestamp
          FROM (
            SELECT id AS asset_id, (SELECT v_mark_event_at FROM asset_link_v47c5a7) AS since, COALESCE((SELECT v_links_pass_at FROM asset_link_v47c5a7), (SELECT v_mark_since FROM asset_link_v47c5a7)) AS until
            FROM (SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v47c5a7)) AS listed) AS assets
          ) AS wanted
          CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
        ) AS e
        WHERE (e.timestamp > (SELECT v_mark_event_at FROM asset_link_v47c5a7) OR e.id > (SELECT v_mark_event_id FROM asset_link_v47c5a7))
        UNION ALL
        SELECT e.id, e.timestamp
        FROM (
          SELECT DISTINCT emitted.event_id AS id
          FROM (
            SELECT (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7) + 1 AS first_id, CASE WHEN (SELECT v_mark_has_aliases FROM asset_link_v47c5a7) THEN (SELECT v_links_pass_alias_id FROM asset_link_v47c5a7) ELSE 0 END AS last_id
          ) AS span
          CROSS JOIN dag_schedule_asset_alias_reference AS reference
          CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND emitted.event_id BETWEEN span.first_id AND span.last_id
        ) AS wanted
        CROSS JOIN asset_event AS e ON e.id = wanted.id
        WHERE e.timestamp > (SELECT v_mark_since FROM asset_link_v47c5a7) AND NOT (e.asset_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v47c5a7)) AS listed
        ))
      ) AS e
      WHERE NOT ((e.id IN (
        SELECT DISTINCT link.event_id AS id
        FROM dag_run AS run
        CROSS JOIN dagrun_asset_event AS link ON unlikely(link.dag_run_id = run.id)
        WHERE run.id >= CAST(:dag_run_id AS INTEGER) AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.run_type IN (''asset_triggered'', ''scheduled'')
      )) OR ((
        SELECT 1
        FROM dagrun_asset_event AS link
        WHERE link.event_id = e.id
          AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v47c5a7)
        ORDER BY link.event_id
        LIMIT 1
      ) IS NOT NULL))
        AND (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
    ) AS own
  ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO NOTHING'),

('asset_link_record', 98,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_links_pass_at FROM asset_link_v47c5a7) > (SELECT v_mark_event_at FROM asset_link_v47c5a7) OR ((SELECT v_links_pass_at FROM asset_link_v47c5a7) = (SELECT v_mark_event_at FROM asset_link_v47c5a7) AND (SELECT v_links_pass_id FROM asset_link_v47c5a7) > (SELECT v_mark_event_id FROM asset_link_v47c5a7))) IS TRUE)'),

('asset_link_record', 99,
'UPDATE asset_link_v47c5a7 SET (v_mark_event_at, v_mark_event_id) = (SELECT (SELECT v_links_pass_at FROM asset_link_v47c5a7), (SELECT v_links_pass_id FROM asset_link_v47c5a7)) WHERE v_if_1'),

('asset_link_record', 100,
'UPDATE asset_link_progress SET swept_at = (SELECT v_mark_event_at FROM asset_link_v47c5a7)
WHERE (id) IN (SELECT id FROM asset_link_progress WHERE id = 1 AND (swept_at >= (SELECT v_mark_event_at FROM asset_link_v47c5a7)) IS NOT TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7))'),

('asset_link_record', 101,
'UPDATE asset_link_v47c5a7 SET (v_mark_alias_event_id) = (SELECT max((SELECT v_mark_alias_event_id FROM asset_link_v47c5a7), (SELECT v_links_pass_alias_id FROM asset_link_v47c5a7)))'),

('asset_link_record', 102,
'UPDATE asset_link_mark
SET event_at = (SELECT v_mark_event_at FROM asset_link_v47c5a7), event_id = (SELECT v_mark_event_id FROM asset_link_v47c5a7), alias_event_id = (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7), asset_ids = (SELECT v_mark_assets FROM asset_link_v47c5a7),
  linked_at = max(linked_at, COALESCE(
    (SELECT COALESCE(queued_at, run_after) FROM dag_run WHERE id = (SELECT v_last_run_id FROM asset_link_v47c5a7) AND (SELECT v_run_is_new FROM asset_link_v47c5a7)), linked_at))
WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)'),

('asset_link_record', 103,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_run_is_new FROM asset_link_v47c5a7) AND TRUE AND (SELECT v_swept_id FROM asset_link_v47c5a7) IS NOT NULL AND ((SELECT v_links_pass_at FROM asset_link_v47c5a7) IS NOT NULL OR (SELECT v_links_count FROM asset_link_v47c5a7) = 0)) IS TRUE)'),

('asset_link_record', 104,
'UPDATE asset_link_mark
  SET dag_run_id = (SELECT v_last_run_id FROM asset_link_v47c5a7), run_id = (SELECT run_id FROM dag_run WHERE id = (SELECT v_last_run_id FROM asset_link_v47c5a7)),
    run_after = max(run_after, (SELECT run_after FROM dag_run WHERE id = (SELECT v_last_run_id FROM asset_link_v47c5a7)))
 
WHERE (dag_id) IN (SELECT dag_id FROM asset_link_mark WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7))'),

('asset_link_record', 105,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_links_newest_at FROM asset_link_v47c5a7) > (SELECT v_mark_event_at FROM asset_link_v47c5a7) OR (SELECT v_links_highest_id FROM asset_link_v47c5a7) > min((SELECT v_mark_event_id FROM asset_link_v47c5a7), (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7))) IS TRUE)'),

('asset_link_record', 106,
'INSERT INTO asset_link_exception (dag_id, event_at, event_id, state, dag_run_id)
SELECT new_row.* FROM (
  SELECT chosen.dag_id, chosen.timestamp, chosen.id, ''delivered'', (SELECT v_last_run_id FROM asset_link_v47c5a7)
  FROM (
    SELECT (SELECT v_dag_id FROM asset_link_v47c5a7) AS dag_id, e.id, e.timestamp
    FROM (
      SELECT DISTINCT link.event_id AS id
  FROM dag_run AS run
  CROSS JOIN dagrun_asset_event AS link ON unlikely(link.dag_run_id = run.id)
  WHERE run.id >= CAST(:dag_run_id AS INTEGER) AND COALESCE(run.dag_id, '''') = (SELECT v_dag_id FROM asset_link_v47c5a7) AND run.run_type IN (''asset_triggered'', ''scheduled'')
    ) AS wanted
    CROSS JOIN asset_event AS e ON e.id = wanted.id
    WHERE NOT ((e.timestamp, e.id) <= ((SELECT v_mark_event_at FROM asset_link_v47c5a7), (SELECT v_mark_event_id FROM asset_link_v47c5a7)) AND e.id <= (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7))
      AND ((SELECT v_swept_id FROM asset_link_v47c5a7) IS NOT NULL OR NOT CASE
        WHEN e.timestamp <= (SELECT v_mark_since FROM asset_link_v47c5a7) THEN FALSE
        WHEN (e.asset_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v47c5a7)) AS listed
        )) THEN (e.timestamp, e.id) <= ((SELECT v_mark_event_at FROM asset_link_v47c5a7), (SELECT v_mark_event_id FROM asset_link_v47c5a7))
        ELSE e.id <= (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7) AND TRUE
      END)
  ) AS chosen
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO NOTHING'),

('asset_link_record', 107,
'UPDATE asset_link_v47c5a7 SET (v_move_mark_may_settle, v_move_mark_has_pauses) = (SELECT EXISTS (SELECT 1 FROM asset_link_exception WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND event_at BETWEEN (SELECT v_links_oldest_at FROM asset_link_v47c5a7) AND (SELECT v_links_newest_at FROM asset_link_v47c5a7) AND NOT (state IN (''delivered'', ''taken'', ''replayed'', ''doubled'')) IS TRUE),
  EXISTS (SELECT 1 FROM asset_link_pause WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)))'),

('asset_link_record', 108,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_move_mark_may_settle FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 109,
'UPDATE asset_link_exception
  SET state = CASE WHEN again_at IS NULL THEN ''delivered'' ELSE ''replayed'' END, dag_run_id = CAST(:dag_run_id AS INTEGER),
    again_at = CASE WHEN again_at > (SELECT v_links_made_at FROM asset_link_v47c5a7) THEN (SELECT v_links_made_at FROM asset_link_v47c5a7) ELSE again_at END
 
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND event_at BETWEEN (SELECT v_links_oldest_at FROM asset_link_v47c5a7) AND (SELECT v_links_newest_at FROM asset_link_v47c5a7) AND NOT (state IN (''delivered'', ''taken'', ''replayed'', ''doubled'')) IS TRUE
    AND CASE WHEN again_at IS NULL THEN ((
      SELECT 1
      FROM dagrun_asset_event AS link
      WHERE link.event_id = asset_link_exception.event_id
        AND (SELECT consumer.dag_id FROM dag_run AS consumer WHERE consumer.id = link.dag_run_id) = (SELECT v_dag_id FROM asset_link_v47c5a7)
      ORDER BY link.event_id
      LIMIT 1
    ) IS NOT NULL) ELSE ((SELECT v_run_is_new FROM asset_link_v47c5a7) AND ((SELECT 1 FROM (SELECT 1 AS one) AS one
  CROSS JOIN dagrun_asset_event AS link ON link.event_id = asset_link_exception.event_id
  WHERE (SELECT holder.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND holder.id >= CAST(:dag_run_id AS INTEGER) AND holder.id > COALESCE(asset_link_exception.dag_run_id, 0) FROM dag_run AS holder WHERE holder.id = link.dag_run_id) LIMIT 1) IS NOT NULL)) END LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7))'),

('asset_link_record', 110,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_swept_id FROM asset_link_v47c5a7) IS NOT NULL AND (SELECT v_move_mark_has_pauses FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 111,
'UPDATE asset_link_exception SET state = ''taken''
 
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE state = ''delivered'' AND dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND event_at <= (SELECT v_mark_event_at FROM asset_link_v47c5a7)
    AND ((event_at, event_id) <= ((SELECT v_mark_event_at FROM asset_link_v47c5a7), (SELECT v_mark_event_id FROM asset_link_v47c5a7)) AND event_id <= (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7))
    AND ((
      SELECT 1
      FROM asset_link_pause AS pause
      WHERE pause.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND CASE
        WHEN (
          SELECT 1 FROM (SELECT 1 AS one) AS one CROSS JOIN json_each(pause.asset_ids) AS listed
          WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = asset_link_exception.event_id)
          LIMIT 1
        ) = 1 THEN asset_link_exception.event_at > pause.after_at AND asset_link_exception.event_at <= pause.last_at
        WHEN asset_link_exception.event_id > pause.after_id AND asset_link_exception.event_id <= pause.last_id
        THEN ((
          SELECT 1
          FROM dag_schedule_asset_alias_reference AS by_alias
          WHERE by_alias.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND by_alias.created_at < asset_link_exception.event_at
            AND (SELECT 1 FROM asset_alias_asset_event WHERE alias_id = by_alias.alias_id AND event_id = asset_link_exception.event_id) = 1
            AND ((SELECT (instr(CASE WHEN ''alias'' LIKE ''%.%'' THEN replace(asset_expression, '' '', '''') ELSE asset_expression END, ''"'' || replace(''alias'', ''.'', ''":{"'') || ''":'') > 0) FROM dag AS defined WHERE defined.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS NOT FALSE)
          LIMIT 1
        ) IS NOT NULL)
      END
      LIMIT 1
    ) IS NOT NULL) LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7))'),

('asset_link_record', 112,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_swept_id FROM asset_link_v47c5a7) IS NOT NULL) IS TRUE)'),

('asset_link_record', 113,
'DELETE FROM asset_link_exception
WHERE (dag_id, event_at, event_id) IN (SELECT dag_id, event_at, event_id FROM asset_link_exception WHERE state = ''delivered'' AND dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND event_at <= (SELECT v_mark_event_at FROM asset_link_v47c5a7)
    AND ((event_at, event_id) <= ((SELECT v_mark_event_at FROM asset_link_v47c5a7), (SELECT v_mark_event_id FROM asset_link_v47c5a7)) AND event_id <= (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7)) LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7))'),

('asset_link_record', 114,
'UPDATE asset_link_v47c5a7 SET (v_may_lack_rows, v_has_passed_a_replay) = (SELECT EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = ''unconsumed'') AND (SELECT v_run_is_new FROM asset_link_v47c5a7) AND (
  (SELECT (SELECT MAX(fullkey LIKE ''%.all[1]'') FROM json_tree(asset_expression)) FROM dag AS asked WHERE asked.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS TRUE
  OR NOT EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7))
), EXISTS (SELECT event_id FROM asset_link_exception WHERE state = ''owed'' AND dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND event_at < (SELECT v_links_oldest_at FROM asset_link_v47c5a7) AND again_at IS NOT NULL) AND EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = ''queue''))'),

('asset_link_record', 115,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_may_lack_rows FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 116,
'INSERT INTO asset_link_unqueued (dag_id, event_id)
SELECT new_row.* FROM (
  SELECT (SELECT v_dag_id FROM asset_link_v47c5a7), MAX(e.id)
  FROM (
    SELECT id
    FROM (
      SELECT e.id, e.timestamp
      FROM (
        SELECT e.id, e.timestamp
        FROM (
          SELECT wanted.*, e.id, e.timestamp
          FROM (
            SELECT id AS asset_id, (SELECT v_mark_event_at FROM asset_link_v47c5a7) AS since, ''9999-12-31 23:59:59.999999'' AS until
            FROM (SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v47c5a7)) AS listed) AS assets
          ) AS wanted
          CROSS JOIN asset_event AS e ON e.asset_id = wanted.asset_id AND e.timestamp BETWEEN wanted.since AND wanted.until
        ) AS e
        WHERE (e.timestamp > (SELECT v_mark_event_at FROM asset_link_v47c5a7) OR e.id > (SELECT v_mark_event_id FROM asset_link_v47c5a7))
        UNION ALL
        SELECT e.id, e.timestamp
        FROM (
          SELECT DISTINCT emitted.event_id AS id
          FROM (
            SELECT (SELECT v_mark_alias_event_id FROM asset_link_v47c5a7) + 1 AS first_id, CASE WHEN (SELECT v_mark_has_aliases FROM asset_link_v47c5a7) THEN 9223372036854775807 ELSE 0 END AS last_id
          ) AS span
          CROSS JOIN dag_schedule_asset_alias_reference AS reference
          CROSS JOIN asset_alias_asset_event AS emitted ON emitted.alias_id = reference.alias_id
          WHERE reference.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND emitted.event_id BETWEEN span.first_id AND span.last_id
        ) AS wanted
        CROSS JOIN asset_event AS e ON e.id = wanted.id
        WHERE e.timestamp > (SELECT v_mark_since FROM asset_link_v47c5a7) AND NOT (e.asset_id IN (
          SELECT listed.value AS id FROM json_each((SELECT v_mark_assets FROM asset_link_v47c5a7)) AS listed
        ))
      ) AS e
      WHERE NOT FALSE
        AND (SELECT state FROM asset_link_exception AS noted
          WHERE noted.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND noted.event_at = +e.timestamp AND noted.event_id = e.id) IS NULL
      UNION ALL
      SELECT e.id, e.timestamp
      FROM asset_link_exception AS noted
      CROSS JOIN asset_event AS e ON e.id = noted.event_id
      WHERE noted.state = ''owed'' AND noted.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND e.timestamp = noted.event_at
        AND (SELECT 1 FROM asset WHERE id = e.asset_id) = 1 AND TRUE
    ) AS owed
  ) AS wanted
  CROSS JOIN asset_event AS e ON e.id = wanted.id
  WHERE CASE WHEN e.timestamp <= (
    SELECT datetime(substr(previous, 1, 19), -(-300) || '' seconds'') || substr(previous, 20)
    FROM (SELECT (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) AS previous)
  )
    AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = e.asset_id AND target_dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) LIMIT 1) IS NULL
  THEN
    (e.timestamp <= (SELECT linked_at FROM asset_link_mark AS mark WHERE mark.dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) OR (SELECT is_paused FROM dag WHERE dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7)) IS NOT TRUE)
    AND (
      SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
      FROM (SELECT NULL AS partition_key) AS earlier_release
    ) IS NULL
  END
  GROUP BY e.asset_id, (SELECT source_dag_id FROM asset_event WHERE id = e.id)
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO NOTHING'),

('asset_link_record', 117,
'UPDATE asset_link_v47c5a7 SET (v_if_1) = (SELECT ((SELECT v_has_passed_a_replay FROM asset_link_v47c5a7)) IS TRUE)'),

('asset_link_record', 118,
'INSERT INTO asset_link_unqueued (dag_id, event_id)
SELECT new_row.* FROM (
  SELECT (SELECT v_dag_id FROM asset_link_v47c5a7), replay.event_id
  FROM (SELECT event_id FROM asset_link_exception WHERE state = ''owed'' AND dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND event_at < (SELECT v_links_oldest_at FROM asset_link_v47c5a7) AND again_at IS NOT NULL) AS replay
  WHERE NOT (
    SELECT EXISTS (
      SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = (SELECT v_dag_id FROM asset_link_v47c5a7) AND asset_event_id = replay.event_id
    )
    FROM (SELECT 0 AS asset_event_id) AS before_3_4
  )
) AS new_row WHERE TRUE LIMIT -(SELECT v_if_1 FROM asset_link_v47c5a7)
  ON CONFLICT DO NOTHING'),

('asset_link_record', 119,
'SELECT TRUE AS recorded');
