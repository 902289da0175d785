-- Made from sql/routines/link/partition.sql by "npm run migrations". Never edit it.

DELIMITER $$
CREATE PROCEDURE IF NOT EXISTS asset_link_partition() SQL SECURITY INVOKER DO 0$$
DROP PROCEDURE asset_link_partition$$
CREATE PROCEDURE asset_link_partition(
  p_dag_run_id BIGINT,
  p_partition_run_id BIGINT
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  DECLARE v_run_after DATETIME(6);
  DECLARE v_links BIGINT;
  DECLARE v_quoted_dag_id LONGTEXT CHARACTER SET utf8mb4;

  IF p_dag_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: dag_run_id must be an integer';
  END IF;
  IF p_partition_run_id IS NULL THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002, MESSAGE_TEXT = 'AL002: partition_run_id must be an integer';
  END IF;

  routine: BEGIN
    -- Asking information_schema would cost more than a small link does.
    BEGIN
      DECLARE v_present BOOLEAN DEFAULT FALSE;
      DECLARE CONTINUE HANDLER FOR 1054, 1146 BEGIN END; -- No such column, no such table.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(id) = 0 INTO v_present FROM asset_partition_dag_run WHERE FALSE;
      IF v_present <> TRUE THEN
        SIGNAL SQLSTATE 'AL003' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT = 'AL003: the partition rule needs Airflow 3.2 or later';
      END IF;
    END;
    -- Under autocommit each lock would end with its statement. So does a savepoint, which is the only
    -- sign of a transaction that a procedure can see.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 -- No such savepoint.
        SIGNAL SQLSTATE 'AL005' SET MYSQL_ERRNO = 45005, MESSAGE_TEXT = 'AL005: call this inside a transaction';
      SAVEPOINT asset_link_probe;
      RELEASE SAVEPOINT asset_link_probe;
    END;
    -- The partition before the run, as the scheduler does. A second caller waits, then finds it fired.
    BEGIN
      DECLARE v_found BOOLEAN;
      DECLARE v_message TEXT CHARACTER SET utf8mb4;
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) INTO v_found FROM asset_partition_dag_run WHERE id = p_partition_run_id FOR UPDATE;
      IF NOT v_found THEN
        SET v_message = CONCAT('AL001: no partition has id ', p_partition_run_id);
        SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
      END IF;
    END;
    -- Locks the run, refuses it if it is missing or there is a `misfit`, and counts the links that it has already.
    BEGIN
      DECLARE v_found BOOLEAN;
      DECLARE v_message TEXT CHARACTER SET utf8mb4;
      -- The subquery reads the snapshot. A run too new for it is refused, since its bounds would be wrong.
      SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*), MAX(dag_id), MAX(run_after) INTO v_found, v_quoted_dag_id, v_run_after
      FROM dag_run
      WHERE id = p_dag_run_id AND (SELECT 1 FROM dag_run WHERE id = p_dag_run_id)
      FOR UPDATE;
      SET v_quoted_dag_id = JSON_QUOTE(v_quoted_dag_id);
      IF NOT v_found THEN
        SET v_message = CONCAT('AL001: no Dag run has id ', p_dag_run_id);
        SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = v_message;
      END IF;

      -- Subqueries in SET are locking reads, so this sees the latest rows at any isolation level.
      SET v_message = CONCAT('AL004: ', ((
        SELECT (
          SELECT (
            SELECT CASE
              WHEN run.run_type <> 'asset_triggered' THEN 'the run is not asset-triggered'
              WHEN target_dag_id <> run.dag_id THEN 'the partition belongs to another Dag'
              WHEN created_dag_run_id <> run.id THEN 'the partition has fired for another run'
            END
            FROM asset_partition_dag_run
            WHERE id = p_partition_run_id
          )
          FROM dag_run AS run
          WHERE run.id = p_dag_run_id
        )
        FROM (SELECT NULL AS partition_key) AS before_3_2
      )));
      IF v_message IS NOT NULL THEN
        SIGNAL SQLSTATE 'AL004' SET MYSQL_ERRNO = 45004, MESSAGE_TEXT = v_message;
      END IF;
    END;
    SELECT /*+ SET_VAR(time_zone = '+00:00') */ COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id FOR SHARE INTO v_links;
    IF v_links > 0 THEN
      SELECT 0 AS linked, v_links AS consumed;
      LEAVE routine;
    END IF;

    -- Writes the rule's events and counts them. InnoDB stores links in key order, so nothing is sorted.
    INSERT /*+ SET_VAR(time_zone = '+00:00') */ INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT p_dag_run_id, selected.id
    FROM (
      SELECT e.id, e.timestamp
      FROM (
        SELECT DISTINCT asset_event_id AS id FROM partitioned_asset_key_log WHERE asset_partition_dag_run_id = p_partition_run_id
      ) AS wanted
      STRAIGHT_JOIN asset_event AS e ON e.id = wanted.id
    ) AS selected;
    SET v_links = ROW_COUNT();
    SELECT v_links AS linked, v_links AS consumed;
  END;
END$$
DELIMITER ;
