// A Dag that has consumed a long history, for what explain --dag costs.
import { addEvents, secondsIn, series } from "./bulk.js";
import type { Connection } from "./connection.js";
import { quotient } from "./history.js";
import { DAG, insertBasics } from "./state.js";

export const WAITING = 10;

/** Odd events are on an asset of the schedule, and even ones come through its alias. The last `waiting` are queued. */
export async function addLongServedDag(
  db: Connection,
  shape: string,
  events: number,
  waiting = WAITING,
  eventsPerRun = 50,
) {
  const at = (seconds) => secondsIn(db.engine, seconds);
  await insertBasics(db);
  await addEvents(db, { count: events + waiting, asset: "2 - n % 2" });
  for (const statement of [
    `INSERT INTO serialized_dag (dag_id, created_at) VALUES ('${DAG}', ${at(0)})`,
    `INSERT INTO dag_schedule_asset_reference (asset_id, dag_id, created_at) VALUES (1, '${DAG}', ${at(0)})`,
    `INSERT INTO dag_schedule_asset_alias_reference VALUES (1, '${DAG}', ${at(0)})`,
    "INSERT INTO asset_alias_asset VALUES (1, 2)",
    "INSERT INTO asset_alias_asset_event SELECT 1, id FROM asset_event WHERE asset_id = 2 ORDER BY id",
    `INSERT INTO dag_run (id, dag_id, run_id, run_type, state, run_after)
     SELECT n, '${DAG}', n, 'asset_triggered', 'success', ${at(`n * ${eventsPerRun}`)}
     FROM ${series(db.engine, events / eventsPerRun)}`,
    `INSERT INTO dagrun_asset_event
     SELECT 1 + ${quotient(db.engine, "id - 1", eventsPerRun)}, id FROM asset_event WHERE id <= ${events} ORDER BY id`,
    shape >= "3.4"
      ? `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at, asset_event_id)
         SELECT '${DAG}', asset_id, timestamp, id FROM asset_event WHERE id > ${events}`
      : `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at)
         SELECT '${DAG}', asset_id, MIN(timestamp) FROM asset_event WHERE id > ${events} GROUP BY asset_id`,
  ])
    await db.query(statement);
}
