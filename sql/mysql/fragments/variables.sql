-- Airflow's ids may have any collation. A variable would impose its own and lose the index, but
-- the result of JSON_UNQUOTE takes on that of the column that it meets.
DECLARE v_quoted_dag_id TEXT CHARACTER SET utf8mb4;
DECLARE v_run_after DATETIME(6);
DECLARE v_found BOOLEAN;
DECLARE v_message VARCHAR(128) CHARACTER SET utf8mb4;
DECLARE v_count INTEGER;
