-- Links a run to its Dag's queued events, and with p_catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
{{let rule="queue" dag_run_id="p_dag_run_id" catchup="p_catchup" last_queued_id="v_last_queued_id"}}
{{let dag_id="JSON_UNQUOTE(v_quoted_dag_id)" run_after="v_run_after"}}
{{let lower_bound="v_lower_bound" upper_bound="v_upper_bound"}}
CREATE PROCEDURE IF NOT EXISTS asset_link_queue(p_dag_run_id BIGINT, p_catchup BOOLEAN)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{> fragments/variables}}
  DECLARE v_lower_bound, v_upper_bound DATETIME(6);
  DECLARE v_last_queued_id BIGINT;
  DECLARE v_queued, v_lockable INTEGER;
  DECLARE v_spent_ids JSON;

  {{> guards/require_id argument="dag_run_id"}}
  {{> guards/require_boolean argument="catchup"}}
  {{> rules/queue/schema}}
  {{> guards/require_transaction}}

  {{> guards/lock_dag}}
  {{> guards/require_run}}
  {{> guards/stop_if_linked}}

  -- As Airflow does, take queued events up to the highest row that nobody else holds.
  BEGIN
    DECLARE CONTINUE HANDLER FOR NOT FOUND SET v_last_queued_id = 0;
    -- Left to choose, MySQL may walk the index on asset_event_id, through the rows of every Dag.
    SELECT /*+ INDEX(asset_dag_run_queue `PRIMARY`) */ asset_event_id INTO v_last_queued_id
    FROM asset_dag_run_queue
    WHERE target_dag_id = {{dag_id}}
    ORDER BY asset_event_id DESC
    LIMIT 1
    FOR UPDATE SKIP LOCKED;
  END;

  {{> fragments/read_bounds}}

  -- A CALL is not atomic, and this one writes twice.
  SAVEPOINT asset_link_queue;
  BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
    BEGIN
      BEGIN
        DECLARE CONTINUE HANDLER FOR 1305 BEGIN END; -- A deadlock has already undone everything.
        ROLLBACK TO SAVEPOINT asset_link_queue;
      END;
      RESIGNAL;
    END;

    {{> fragments/insert_links}}

    {{> fragments/delete_spent_rows}}
  END;
  RELEASE SAVEPOINT asset_link_queue;

  SELECT v_count AS linked, v_count AS consumed;
END;
