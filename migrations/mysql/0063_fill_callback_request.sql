-- Made from sql/routines/render/fill_callback_request.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_fill_callback_request() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_fill_callback_request$$
CREATE PROCEDURE asset_link_fill_callback_request(
  p_callback_id BIGINT,
  p_dag_run_id BIGINT,
  p_placeholder LONGTEXT CHARACTER SET utf8mb4,
  p_partition_keys BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_outcome LONGTEXT CHARACTER SET utf8mb4;
  DECLARE v_event_count BIGINT;
  DECLARE v_fill_request_is_renderable BOOLEAN;
  DECLARE v_fill_request_may_fit BOOLEAN;
  DECLARE v_fill_request_is_filled BOOLEAN;

  IF p_callback_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: callback_id must be an integer';
  END IF;
  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_placeholder IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: placeholder must be text';
  END IF;
  IF (p_partition_keys IN (0, 1)) IS NOT TRUE THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: partition_keys must be true or false';
  END IF;

  routine: BEGIN
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(callback_data) = 0 INTO v_present FROM callback_request WHERE FALSE;
      IF v_present <> TRUE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: fill_callback_request needs Airflow 3.0 or 3.1; later use fill_callback';
      END IF;
    END;
    -- Puts the events in its place. `outcome` is filled, or else too_large or not_renderable, and the row is then as it was.
    -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
    -- sign of a transaction that a procedure can see.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
        SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
      SAVEPOINT asset_link_probe;
      RELEASE SAVEPOINT asset_link_probe;
    END;
    IF p_placeholder = '' THEN
      SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: placeholder must not be empty';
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
    IF NOT EXISTS (
      SELECT 1 FROM callback_request
      WHERE id = p_callback_id AND REPLACE(CAST(callback_data AS CHAR), p_placeholder, '') <> CAST(callback_data AS CHAR)
    ) THEN
      SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such callback with that placeholder';
    END IF;

    -- A rough size keeps the server from rendering gigabytes in vain.
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), COUNT(CASE WHEN JSON_TYPE(e.extra) = 'OBJECT' AND JSON_TYPE(asset.extra) = 'OBJECT' AND TRUE THEN 1 END) = COUNT(*),
      COALESCE(SUM(JSON_STORAGE_SIZE(e.extra) + JSON_STORAGE_SIZE(asset.extra) + 200), 0)
        < 2 * @@max_allowed_packet,
      FALSE
    FROM (SELECT event_id AS id FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id) AS wanted
    STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
    LEFT JOIN asset FORCE INDEX (PRIMARY) ON asset.id = e.asset_id
    INTO v_event_count, v_fill_request_is_renderable, v_fill_request_may_fit, v_fill_request_is_filled;

    IF v_fill_request_is_renderable AND v_fill_request_may_fit THEN
      -- In two steps, since an UPDATE would lock the events that it reads. The Dag processor must get the row in one packet.
      BEGIN
        DECLARE v_replaced LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
        DECLARE EXIT HANDLER FOR 1301 BEGIN END; -- Larger than a packet.
        SELECT /*+ SET_VAR(time_zone = '+00:00') SET_VAR(group_concat_max_len = 2000000000) */ REPLACE(JSON_UNQUOTE(callback_data), p_placeholder, COALESCE((
          SELECT GROUP_CONCAT(COALESCE(TRIM('"' FROM JSON_QUOTE(CONCAT(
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
          ))), p_placeholder))
          FROM (SELECT event_id AS id FROM dagrun_asset_event FORCE INDEX (PRIMARY) WHERE dag_run_id = p_dag_run_id) AS wanted
          STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
          LEFT JOIN asset FORCE INDEX (PRIMARY) ON asset.id = e.asset_id
        ), '')) FROM callback_request WHERE id = p_callback_id INTO v_replaced;
        IF LENGTH(v_replaced) < @@max_allowed_packet - 4096 AND INSTR(CAST(v_replaced AS BINARY), p_placeholder) = 0 THEN
          UPDATE /*+ SET_VAR(time_zone = '+00:00') */ callback_request SET callback_data = v_replaced WHERE id = p_callback_id;
          SET v_fill_request_is_filled = TRUE;
        END IF;
      END;
    END IF;
    SELECT CASE WHEN v_fill_request_is_filled THEN 'filled' WHEN v_fill_request_is_renderable OR NOT v_fill_request_may_fit THEN 'too_large' ELSE 'not_renderable' END INTO v_outcome;
    SELECT v_outcome AS outcome, v_event_count AS event_count;
  END;
END$$
DELIMITER ;
