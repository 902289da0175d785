SELECT 0, count(*) INTO linked, consumed FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id;
IF consumed > 0 THEN
  RETURN;
END IF;
