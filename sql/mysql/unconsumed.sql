-- name: routine()
-- Links a run to every visible event of its Dag, by any route, that the Dag has not consumed, looking
-- back p_lookback_seconds before the previous run. Opt-in, Airflow 3.0 to 3.3. The caller clears the queue.
CREATE PROCEDURE IF NOT EXISTS asset_link_unconsumed(p_dag_run_id BIGINT, p_catchup BOOLEAN, p_lookback_seconds BIGINT)
MODIFIES SQL DATA
SQL SECURITY INVOKER
routine: BEGIN
  {{guards.variables()}}
  DECLARE v_lower_bound, v_upper_bound DATETIME(6);

  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_boolean(argument="catchup")}}
  {{guards.require_id(argument="lookback_seconds")}}
  IF p_lookback_seconds NOT BETWEEN 0 AND 2147483647 THEN
    SIGNAL SQLSTATE 'AL002' SET MYSQL_ERRNO = 45002,
      MESSAGE_TEXT = 'AL002: lookback_seconds must be from 0 to 2147483647';
  END IF;
  {{rules/unconsumed.require_schema()}}
  {{guards.require_transaction()}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/unconsumed.misfit())}}
  {{guards.stop_if_linked()}}

  {{scans.read_bounds(bounds=rules/unconsumed.bounds(
    dag_id="JSON_UNQUOTE(v_quoted_dag_id)",
    run_after="v_run_after",
    catchup="p_catchup",
    lookback_seconds="p_lookback_seconds"))}}
  {{scans.insert_links(events=rules/unconsumed.events(
    dag_id="JSON_UNQUOTE(v_quoted_dag_id)", lower_bound="v_lower_bound", upper_bound="v_upper_bound"))}}
  SELECT v_count AS linked, v_count AS consumed;
END
