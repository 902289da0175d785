// The statements that the routines are measured against. They are yardsticks, not part of the product.
import { secondsIn } from "../support/bulk.js";

/** One INSERT ... SELECT over the scheduler's own predicate, as apache/airflow#69849 proposes. */
export function plainStatement(engine, { dag, run, burst }) {
  const runAfter = secondsIn(engine, burst.last);
  return `
    INSERT INTO dagrun_asset_event (dag_run_id, event_id)
    SELECT ${run}, e.id
    FROM asset_event AS e
    WHERE (
        e.asset_id IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = '${dag}')
        OR EXISTS (
          SELECT 1
          FROM asset_alias_asset_event AS emitted
          JOIN dag_schedule_asset_alias_reference AS reference ON reference.alias_id = emitted.alias_id
          WHERE emitted.event_id = e.id AND reference.dag_id = '${dag}'
        )
      )
      AND e.timestamp <= ${runAfter}
      AND e.timestamp > COALESCE(
        (SELECT MAX(run_after) FROM dag_run
         WHERE dag_id = '${dag}' AND run_type = 'asset_triggered' AND run_after < ${runAfter}),
        ${secondsIn(engine, 0)}
      )`;
}

/** The floor: the same links, with no search. */
export function bareInsert({ run, burst }) {
  return `INSERT INTO dagrun_asset_event (dag_run_id, event_id)
          SELECT ${run}, id FROM asset_event WHERE id > ${burst.after} AND id <= ${burst.last}`;
}

export function bareDelete({ dag }) {
  return `DELETE FROM asset_dag_run_queue WHERE target_dag_id = '${dag}'`;
}

/** On SQLite the wrapper keeps its statements prepared, so its rivals' are kept too. */
export function runRival(db, sql: string) {
  if (db.engine !== "sqlite") return db.query(sql);
  db.prepared ??= {};
  return (db.prepared[sql] ??= db.driver.prepare(sql)).run();
}
