// Databases with a long past, for the benchmark and for the tests of what a small link reads.
import { recordRun } from "../../src/index.js";
import { addEvents, secondsIn, series } from "./bulk.js";
import type { Connection } from "./connection.js";

export const quotient = (engine, dividend, divisor) =>
  `((${dividend}) ${engine === "mysql" ? "DIV" : "/"} ${divisor})`;
export const joined = (engine, text, number) =>
  engine === "mysql" ? `CONCAT('${text}', ${number})` : `'${text}' || (${number})`;

/** Events 1 to `events`, dealt round the assets in turn. Every tenth round goes through alias 1. */
export async function addHistory(db: Connection, { events, assets }) {
  const name = joined(db.engine, "a", "n");
  await db.query(
    `INSERT INTO asset (id, name, uri) SELECT n, ${name}, ${name} FROM ${series(db.engine, assets)}`,
  );
  await db.insert(
    "asset_alias",
    [1, 2].map((id) => ({ id, name: `x${id}` })),
  );
  await addEvents(db, { count: events, asset: `1 + n % ${assets}` });
  await db.query(
    `INSERT INTO asset_alias_asset_event SELECT 1, id FROM asset_event WHERE ${quotient(db.engine, "id", assets)} % 10 = 0`,
  );
}

/** Adds events `after + 1` on, all on one asset and through one alias. Returns the span of ids. */
export async function addBurst(db: Connection, { after, count, asset, payloadBytes = 512 }) {
  await addEvents(db, { after, count, asset: `${asset}`, payloadBytes });
  await db.query(
    `INSERT INTO asset_alias_asset_event SELECT ${asset}, id FROM asset_event WHERE id > ${after}`,
  );
  return { after, last: after + count };
}

/** A Dag with one unlinked run, whose window is the burst. Returns the run's id. */
export async function addConsumer(
  db: Connection,
  dag: string,
  burst,
  { assets = "", alias = 0, earlierRuns = 1 },
) {
  const at = (seconds) => secondsIn(db.engine, seconds);
  await db.insert("dag", [{ dag_id: dag }]);
  if (assets) {
    await db.query(
      `INSERT INTO dag_schedule_asset_reference (asset_id, dag_id, created_at)
       SELECT id, '${dag}', ${at(0)} FROM asset WHERE ${assets}`,
    );
  }
  if (alias)
    await db.query(`INSERT INTO dag_schedule_asset_alias_reference VALUES (${alias}, '${dag}', ${at(0)})`);
  const addRuns = "INSERT INTO dag_run (dag_id, run_id, run_type, state, run_after)";
  await db.query(
    `${addRuns} SELECT '${dag}', n, 'asset_triggered', 'success', ${at(`${burst.after - earlierRuns} + n`)}
     FROM ${series(db.engine, earlierRuns)}`,
  );
  await db.query(`${addRuns} VALUES ('${dag}', 'new', 'asset_triggered', 'queued', ${at(burst.last)})`);
  return db.value("SELECT id FROM dag_run WHERE dag_id = ? AND run_id = 'new'", [dag]);
}

/** Gives the Dag's previous run all the old events of its assets. */
export function consumeHistory(db: Connection, dag: string, burst) {
  return db.query(
    `INSERT INTO dagrun_asset_event
     SELECT (SELECT id FROM dag_run WHERE dag_id = '${dag}' AND run_id = '1'), id FROM asset_event
     WHERE id <= ${burst.after} AND asset_id IN (SELECT asset_id FROM dag_schedule_asset_reference WHERE dag_id = '${dag}')`,
  );
}

/** As if the plugin had linked each Dag's previous run, which has the last old event of asset 1. */
export async function startMarks(db: Connection, dags: string[], burst) {
  const last = await db.value(`SELECT MAX(id) FROM asset_event WHERE id <= ${burst.after} AND asset_id = 1`);
  for (const dag of dags) {
    const run = await db.value("SELECT id FROM dag_run WHERE dag_id = ? AND run_id = '1'", [dag]);
    await db.query("DELETE FROM dagrun_asset_event WHERE dag_run_id = ? AND event_id = ?", [run, last]);
    await db.insert("dagrun_asset_event", [{ dag_run_id: run, event_id: last }]);
    // Or the call would take in the run that has yet to be linked.
    await db.query("UPDATE dag_run SET run_type = 'manual' WHERE dag_id = ? AND run_id = 'new'", [dag]);
    await recordRun(db.driver, run, 0);
    await db.query("UPDATE dag_run SET run_type = 'asset_triggered' WHERE dag_id = ?", [dag]);
  }
  // While another test holds an older snapshot, both servers keep deleted rows, and read and plan for them.
  await db.query(`${db.engine === "sqlite" ? "DELETE FROM" : "TRUNCATE"} asset_link_exception`);
}

const within = ({ after, last }) => `id > ${after} AND id <= ${last}`;

export function queueBurst(db: Connection, dag: string, burst) {
  return db.query(
    `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at, asset_event_id)
     SELECT '${dag}', asset_id, timestamp, id FROM asset_event WHERE ${within(burst)}`,
  );
}

/** Logs a tenth of the events so far for old partitions, ten to each. */
export function logHistory(db: Connection) {
  return db.query(
    `INSERT INTO partitioned_asset_key_log (asset_partition_dag_run_id, asset_event_id)
     SELECT 1000000 + ${quotient(db.engine, "id", 100)}, id FROM asset_event WHERE id % 10 = 0`,
  );
}

/** Logs the burst for a pending partition with this id. */
export async function logBurst(db: Connection, dag: string, id: number, burst) {
  await db.query(
    `INSERT INTO asset_partition_dag_run (id, target_dag_id, partition_key, created_at)
     VALUES (${id}, '${dag}', 'k', ${secondsIn(db.engine, 0)})`,
  );
  await db.query(
    `INSERT INTO partitioned_asset_key_log (asset_partition_dag_run_id, asset_event_id)
     SELECT ${id}, id FROM asset_event WHERE ${within(burst)}`,
  );
}

export function gatherStatistics(db: Connection) {
  const tables =
    "asset, asset_event, asset_alias_asset_event, dag_run, dagrun_asset_event, asset_dag_run_queue, " +
    "dag_schedule_asset_reference, dag_schedule_asset_alias_reference, partitioned_asset_key_log";
  return db.query(
    { postgres: "VACUUM ANALYZE", mysql: `ANALYZE TABLE ${tables}`, sqlite: "ANALYZE" }[db.engine],
  );
}

/** Call it before the tables fill. InnoDB would otherwise sample them at any moment, and may then take one to be empty. */
export async function holdStatistics(db: Connection) {
  if (db.engine !== "mysql") return;
  for (const table of await db.column("SHOW TABLES"))
    await db.query(`ALTER TABLE ${table} STATS_AUTO_RECALC = 0`);
}
