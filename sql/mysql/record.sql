-- name: tables()
{{rules/tables.all(
  name="VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", text="TEXT CHARACTER SET utf8mb4", time="TIMESTAMP(6)",
  ids="JSON", end="$$")}}

-- name: routine()
-- Notes a run's events in the record of deliveries, and prunes its Dag's part of the record. Call it in the
-- transaction that links the run. For an account that may not keep the record, it does nothing.
CREATE PROCEDURE IF NOT EXISTS asset_link_record(p_dag_run_id BIGINT, p_lookback_seconds BIGINT)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}
  DECLARE v_made_at, v_until DATETIME(6);

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_count(argument="lookback_seconds")}}
  {{guards.require_transaction()}}

  BEGIN
    DECLARE CONTINUE HANDLER FOR 1142, 1146 SET v_found = FALSE; -- Not granted, no such table.
    DELETE FROM asset_link_run WHERE FALSE;
  END;
  IF NOT v_found THEN
    SELECT FALSE AS recorded;
    LEAVE routine;
  END IF;

  {{guards.require_run(misfit=rules/record.misfit())}}
  SELECT {{scans.in_utc()}} {{rules/record.made_at(dag_run_id="p_dag_run_id")}} INTO v_made_at;

  -- A CALL is not atomic, and this one writes up to five times.
  SAVEPOINT asset_link_record;
  BEGIN
    {{guards.undo_on_error(savepoint="asset_link_record")}}

    {{rules/record.forget_if_empty(dag_id=guards.dag_id(), dag_run_id="p_dag_run_id", made_at="v_made_at")}};
    {{rules/record.add_run(dag_id=guards.dag_id(), dag_run_id="p_dag_run_id", made_at="v_made_at")}};

    SELECT {{scans.in_utc()}} (
      {{rules/folding.until(dag_id=guards.dag_id(), now="v_made_at", lookback_seconds="p_lookback_seconds")}}
    )
    INTO v_until;
    IF v_until IS NOT NULL THEN
      {{guards.lock_dag()}}
      {{rules/folding.fold(dag_id=guards.dag_id(), until="v_until")}}
    END IF;
  END;
  RELEASE SAVEPOINT asset_link_record;

  SELECT TRUE AS recorded;
END

-- name: read(query, into)
-- Leaves the variables as they are for an account that may not read the record.
BEGIN
  DECLARE CONTINUE HANDLER FOR 1142, 1146 BEGIN END; -- Not granted, no such table.
  {{query}}
  INTO {{into}};
END;
