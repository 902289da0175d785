-- Made from sql/routines/render/events_json.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_events_json() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_events_json$$
CREATE PROCEDURE asset_link_events_json(
  p_dag_run_id BIGINT,
  p_after_event_id BIGINT,
  p_max_events BIGINT,
  p_partition_keys BOOLEAN
)
READS SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_and_one_more BIGINT;

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_after_event_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: after_event_id must be an integer';
  END IF;
  IF p_max_events IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: max_events must be an integer';
  END IF;
  IF (p_partition_keys IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: partition_keys must be true or false';
  END IF;

  routine: BEGIN
    IF p_max_events NOT BETWEEN 1 AND 10000 THEN
      SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: max_events must be from 1 to 10000';
    END IF;
    BEGIN
      DECLARE v_found BOOLEAN;
      DECLARE v_message TEXT CHARACTER SET utf8mb4;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) INTO v_found FROM dag_run WHERE id = p_dag_run_id ;
      IF NOT v_found THEN
        SET v_message = CONCAT('AL001: no Dag run has id ', p_dag_run_id);
        SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
      END IF;
    END;
    -- One row more than can fit tells whether any remain.
    SET v_and_one_more = p_max_events + 1;
    SELECT /*+ SET_VAR(time_zone = '+00:00') SET_VAR(group_concat_max_len = 2000000000) */ IF(COUNT(IF(fits AND body IS NULL, 1, NULL)) = 0,
      CONCAT('[', COALESCE(GROUP_CONCAT(IF(fits, body, NULL) ORDER BY written), ''), ']'), NULL) AS events,
      COUNT(CASE WHEN fits THEN 1 END) AS event_count,
      MAX(CASE WHEN fits THEN place END) AS last_event_id,
      COUNT(CASE WHEN NOT fits THEN 1 END) > 0 AS more
    FROM (
      SELECT rendered.*,
        ROW_NUMBER() OVER so_far <= p_max_events
          AND COALESCE(SUM(LENGTH(body)) OVER so_far, 0) - COALESCE(LENGTH(body), 0) < 1000000 AS fits
      FROM (
        SELECT e.id AS place, link.event_id AS written,
          CASE WHEN JSON_TYPE(e.extra) = 'OBJECT' AND JSON_TYPE(asset.extra) = 'OBJECT' AND TRUE THEN CONCAT(
            '{"asset":{', '"name":', COALESCE(JSON_QUOTE(asset.name), 'null'), ',"uri":', COALESCE(JSON_QUOTE(asset.uri), 'null'), ',"extra":', JSON_UNQUOTE(asset.extra), '},',
            '"extra":', JSON_UNQUOTE(e.extra),
            ',"source_task_id":', COALESCE(JSON_QUOTE(e.source_task_id), 'null'),
            ',"source_dag_id":', COALESCE(JSON_QUOTE(e.source_dag_id), 'null'),
            ',"source_run_id":', COALESCE(JSON_QUOTE(e.source_run_id), 'null'),
            ',"source_map_index":', COALESCE(e.source_map_index, 'null'),
            ',"timestamp":"', REPLACE(DATE_FORMAT(e.timestamp, '%Y-%m-%dT%H:%i:%s.%fZ'), '.000000Z', 'Z'), '"',
            CASE WHEN p_partition_keys THEN CONCAT(',"partition_key":', COALESCE(JSON_QUOTE((
              SELECT (SELECT partition_key FROM asset_event AS later WHERE later.id = e.id)
              FROM (SELECT NULLIF('', '') AS partition_key) AS earlier_release
            )), 'null')) ELSE '' END, ',"source_aliases":', (
              SELECT JSON_UNQUOTE(COALESCE(JSON_ARRAYAGG(JSON_OBJECT('name', alias.name)), JSON_ARRAY()))
              FROM asset_alias_asset_event AS source
              STRAIGHT_JOIN asset_alias AS alias FORCE INDEX (PRIMARY) ON alias.id = source.alias_id
              WHERE source.event_id = e.id
            ), '}'
          ) END AS body
        FROM dagrun_asset_event AS link FORCE INDEX (PRIMARY)
        STRAIGHT_JOIN asset_event AS e ON e.id = link.event_id
        LEFT JOIN asset FORCE INDEX (PRIMARY) ON asset.id = e.asset_id
        WHERE link.dag_run_id = p_dag_run_id AND link.event_id > p_after_event_id
        ORDER BY link.event_id
        LIMIT v_and_one_more
      ) AS rendered
      WINDOW so_far AS (ORDER BY place ROWS UNBOUNDED PRECEDING)
    ) AS page;
  END;
END$$
DELIMITER ;
