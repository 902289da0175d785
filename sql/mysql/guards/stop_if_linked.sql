-- A locking read: a snapshot could miss the links of the caller that held the run before us.
SELECT COUNT(*) INTO v_count FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id FOR SHARE;
IF v_count > 0 THEN
  SELECT 0 AS linked, v_count AS consumed;
  LEAVE routine;
END IF;
