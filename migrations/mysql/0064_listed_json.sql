-- Made from sql/routines/render/listed_json.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_listed_json() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_listed_json$$
CREATE PROCEDURE asset_link_listed_json(
  p_event_ids LONGTEXT CHARACTER SET utf8mb4,
  p_rest_api BOOLEAN,
  p_partition_keys BOOLEAN,
  p_triggering BOOLEAN
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_is_from_3_4 BOOLEAN;
  DECLARE v_triggering LONGTEXT CHARACTER SET utf8mb4;

  IF p_event_ids IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: event_ids must be text';
  END IF;
  IF (p_rest_api IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: rest_api must be true or false';
  END IF;
  IF (p_partition_keys IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: partition_keys must be true or false';
  END IF;
  IF (p_triggering IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: triggering must be true or false';
  END IF;

  routine: BEGIN
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1054 BEGIN END; -- No such column.
      SET v_is_from_3_4 = FALSE;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(asset_event_id) = 0 INTO v_is_from_3_4 FROM asset_dag_run_queue WHERE FALSE;
    END;

    -- A run's newest event counts as its trigger. Finding it reads the whole run, which is needless if its last link is later than all of these.
    IF p_triggering THEN
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COALESCE(CAST(JSON_ARRAYAGG((runs.dag_run_id * 4294967296 + (
        SELECT e.id
        FROM (SELECT 1 AS one) AS one
        STRAIGHT_JOIN dagrun_asset_event AS link FORCE INDEX (PRIMARY) ON link.dag_run_id = runs.dag_run_id
        STRAIGHT_JOIN asset_event AS e ON e.id = link.event_id
        ORDER BY e.timestamp DESC, e.id DESC
        LIMIT 1
      ))) AS CHAR CHARACTER SET utf8mb4), '[]')
      FROM (
        SELECT link.dag_run_id, MAX(e.timestamp) AS newest_at, MAX(e.id) AS highest_id
        FROM (
          SELECT listed.id FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
        ) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
        GROUP BY link.dag_run_id
      ) AS runs
      WHERE (
        SELECT (runs.newest_at, runs.highest_id) >= (last_linked.timestamp, last_linked.id)
        FROM asset_event AS last_linked WHERE last_linked.id = (
          SELECT event_id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = runs.dag_run_id
          ORDER BY dag_run_id DESC, event_id DESC LIMIT 1
        )
      )
      INTO v_triggering;
    END IF;

    SELECT /*+ SET_VAR(time_zone = '+00:00') SET_VAR(group_concat_max_len = 2000000000) */ IF(COUNT(IF(fits AND body IS NULL, 1, NULL)) = 0,
      CONCAT('[', COALESCE(GROUP_CONCAT(IF(fits, body, NULL) ORDER BY place), ''), ']'), NULL) AS events,
      COUNT(CASE WHEN fits THEN 1 END) AS event_count,
      COALESCE(MIN(CASE WHEN NOT fits THEN place END) - 1, JSON_LENGTH(CAST(p_event_ids AS JSON))) AS ids_done
    FROM (
      SELECT rendered.*,
        ROW_NUMBER() OVER so_far <= 9223372036854775807
          AND COALESCE(SUM(LENGTH(body)) OVER so_far, 0) - COALESCE(LENGTH(body), 0) < 1000000 AS fits
      FROM (
        SELECT wanted.place,
          CASE WHEN JSON_TYPE(e.extra) = 'OBJECT' AND JSON_TYPE(asset.extra) = 'OBJECT' AND TRUE THEN CONCAT(
            '{"id":', e.id, ',',
            CASE
              WHEN p_rest_api THEN CONCAT('"asset_id":', e.asset_id, ',', '"name":', COALESCE(JSON_QUOTE(asset.name), 'null'), ',"uri":', COALESCE(JSON_QUOTE(asset.uri), 'null'), ',"group":', COALESCE(JSON_QUOTE(asset.`group`), 'null'))
              ELSE CONCAT('"asset":{', '"name":', COALESCE(JSON_QUOTE(asset.name), 'null'), ',"uri":', COALESCE(JSON_QUOTE(asset.uri), 'null'), ',"group":', COALESCE(JSON_QUOTE(asset.`group`), 'null'), ',"extra":', JSON_UNQUOTE(asset.extra), '}')
            END,
            CASE
              WHEN p_rest_api AND v_is_from_3_4 THEN CONCAT(',"source_task_instance_id":', COALESCE(JSON_QUOTE(BIN_TO_UUID(UNHEX((
                SELECT (SELECT source_task_instance_id FROM asset_event AS later WHERE later.id = e.id)
                FROM (SELECT NULLIF('', '') AS source_task_instance_id) AS earlier_release
              )))), 'null'))
              ELSE ''
            END,
            ',', '"extra":', JSON_UNQUOTE(e.extra),
            ',"source_task_id":', COALESCE(JSON_QUOTE(e.source_task_id), 'null'),
            ',"source_dag_id":', COALESCE(JSON_QUOTE(e.source_dag_id), 'null'),
            ',"source_run_id":', COALESCE(JSON_QUOTE(e.source_run_id), 'null'),
            ',"source_map_index":', COALESCE(e.source_map_index, 'null'),
            ',"timestamp":"', REPLACE(DATE_FORMAT(e.timestamp, '%Y-%m-%dT%H:%i:%s.%fZ'), '.000000Z', 'Z'), '"',
            CASE WHEN p_partition_keys THEN CONCAT(',"partition_key":', COALESCE(JSON_QUOTE((
              SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULLIF('', '') AS partition_key) AS earlier_release
            )), 'null')) ELSE '' END, ',"created_dagruns":[', (
              SELECT COALESCE((
                SELECT GROUP_CONCAT(CONCAT(
                  '{"run_id":', COALESCE(JSON_QUOTE(run.run_id), 'null'), ',"dag_id":', COALESCE(JSON_QUOTE(run.dag_id), 'null'),
                  ',"logical_date":', CASE WHEN run.logical_date IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(DATE_FORMAT(run.logical_date, '%Y-%m-%dT%H:%i:%s.%fZ'), '.000000Z', 'Z'), '"') END,
                  ',"start_date":', CASE WHEN COALESCE(run.start_date, CASE WHEN NOT v_is_from_3_4 THEN COALESCE(run.queued_at, run.run_after) END) IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(DATE_FORMAT(COALESCE(run.start_date, CASE WHEN NOT v_is_from_3_4 THEN COALESCE(run.queued_at, run.run_after) END), '%Y-%m-%dT%H:%i:%s.%fZ'), '.000000Z', 'Z'), '"') END,
                  ',"end_date":', CASE WHEN run.end_date IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(DATE_FORMAT(run.end_date, '%Y-%m-%dT%H:%i:%s.%fZ'), '.000000Z', 'Z'), '"') END,
                  ',"state":', COALESCE(JSON_QUOTE(run.state), 'null'),
                  ',"data_interval_start":', CASE WHEN run.data_interval_start IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(DATE_FORMAT(run.data_interval_start, '%Y-%m-%dT%H:%i:%s.%fZ'), '.000000Z', 'Z'), '"') END,
                  ',"data_interval_end":', CASE WHEN run.data_interval_end IS NULL THEN 'null' ELSE CONCAT('"', REPLACE(DATE_FORMAT(run.data_interval_end, '%Y-%m-%dT%H:%i:%s.%fZ'), '.000000Z', 'Z'), '"') END,
                  CASE WHEN p_partition_keys THEN CONCAT(',"partition_key":', COALESCE(JSON_QUOTE(partition_key), 'null')) ELSE '' END, CASE
                    WHEN NOT p_triggering THEN ''
                    WHEN ((run.id * 4294967296 + e.id) IN (
                      SELECT /*+ SUBQUERY(MATERIALIZATION) */ id FROM (
                        SELECT listed.id FROM JSON_TABLE(v_triggering, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
                      ) AS members (id)
                    )) THEN ',"triggering":true'
                    ELSE ',"triggering":false'
                  END, '}'
                ))
                FROM (SELECT 1 AS one) AS one
                STRAIGHT_JOIN dagrun_asset_event AS link ON link.event_id = e.id
                STRAIGHT_JOIN dag_run AS run ON run.id = link.dag_run_id
              ), '')
              FROM (SELECT NULLIF('', '') AS partition_key) AS before_3_2
            ), ']}'
          ) END AS body
        FROM (SELECT listed.id, listed.place FROM JSON_TABLE(p_event_ids, '$[*]' COLUMNS (id BIGINT PATH '$', place FOR ORDINALITY)) AS listed) AS wanted
        STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
        LEFT JOIN asset FORCE INDEX (PRIMARY) ON asset.id = e.asset_id
        LIMIT 9223372036854775807 -- Or each is rendered again wherever it is named.
      ) AS rendered
      WINDOW so_far AS (ORDER BY place ROWS UNBOUNDED PRECEDING)
    ) AS page;
  END;
END$$
DELIMITER ;
