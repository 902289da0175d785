// What the tests read from Airflow's tables, and write to them. An added event's timestamp is its id in seconds.
import { addEvents, secondsIn } from "../../support/bulk.js";
import type { Connection } from "../../support/connection.js";
import { RECORD_TABLES } from "../../support/released.js";
import { queueBurst } from "../../support/history.js";
import type { Deployment } from "./deployment.js";

export async function clearRunsAndEvents({ db, version }: Deployment) {
  const partitions = version >= "3.2" ? ["partitioned_asset_key_log", "asset_partition_dag_run"] : [];
  const links = ["asset_dag_run_queue", "dagrun_asset_event", "asset_alias_asset_event"];
  for (const table of [
    ...partitions,
    ...links,
    "task_instance",
    "dag_run",
    "asset_event",
    ...RECORD_TABLES,
  ]) {
    await db.query(`DELETE FROM ${table}`);
  }
}

/** Events 1 to `count` of one asset, 512 bytes each, queued so that the Dag's next run takes them all. */
export async function queueBacklog({ db, version }: Deployment, dagId: string, asset: string, count: number) {
  const assetId = await db.value("SELECT id FROM asset WHERE name = ?", [asset]);
  await addEvents(db, { count, asset: `${assetId}`, payloadBytes: 512 });
  await db.query(`UPDATE dag_schedule_asset_reference SET created_at = ${secondsIn(db.engine, 0)}`);
  if (version >= "3.4") return queueBurst(db, dagId, { after: 0, last: count });
  await db.query(
    `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at)
     SELECT '${dagId}', asset_id, timestamp FROM asset_event WHERE id = ${count}`,
  );
}

export function pauseAllBut({ db }: Deployment, ...dagIds: string[]) {
  const list = dagIds.map((dagId) => `'${dagId}'`).join();
  return db.query(`UPDATE dag SET is_paused = (dag_id NOT IN (${list}))`);
}

export function queueLength({ db }: Deployment, { upTo = 10_000_000 } = {}) {
  return db.value(`SELECT COUNT(*) FROM (SELECT 1 FROM asset_dag_run_queue LIMIT ${upTo}) AS queued`);
}

export const labelOf = (extra) => (typeof extra === "string" ? JSON.parse(extra) : extra).label;

/** For each Dag, the labels of the events that each of its runs consumed: `{ direct: ["a b", "c"] }`. */
export async function runsByDag({ db }: Deployment) {
  const rows = await db.query(
    `SELECT run.id, run.dag_id, event.extra
     FROM dag_run AS run
     LEFT JOIN dagrun_asset_event AS link ON link.dag_run_id = run.id
     LEFT JOIN asset_event AS event ON event.id = link.event_id
     ORDER BY run.id, event.timestamp`,
  );
  const runs: Record<string, Map<number, string[]>> = {};
  for (const { id, dag_id, extra } of rows) {
    const ofDag = (runs[dag_id] ??= new Map());
    ofDag.set(id, [...(ofDag.get(id) ?? []), ...(extra ? [labelOf(extra)] : [])]);
  }
  return Object.fromEntries(
    Object.entries(runs).map(([dagId, ofDag]) => [dagId, [...ofDag.values()].map((run) => run.join(" "))]),
  );
}

/** Everything that creating runs decides, free of ids and clock times. */
export async function outcome(deployment: Deployment) {
  const { db, version } = deployment;
  const stampedBy = await db.query(
    `SELECT run.dag_id, event.extra FROM dag_run AS run
     JOIN asset_event AS event ON event.timestamp = run.run_after ORDER BY run.dag_id, run.id`,
  );
  const fired = `SELECT pending.partition_key FROM asset_partition_dag_run AS pending
     JOIN dag_run AS run ON run.id = pending.created_dag_run_id AND run.partition_key = pending.partition_key
     ORDER BY 1`;
  return {
    runs: await runsByDag(deployment),
    runAfter: stampedBy.map((row) => `${row.dag_id} ${labelOf(row.extra)}`),
    queued: await db.column("SELECT target_dag_id FROM asset_dag_run_queue ORDER BY 1"),
    firedPartitions: version >= "3.2" ? await db.column(fired) : [],
  };
}

/** Adds events of asset "a" in dags/consumers.py, and returns their ids. */
export async function emit(connection: Connection, count: number, payloadBytes?: number) {
  const after = Number(await connection.value("SELECT COALESCE(MAX(id), 0) FROM asset_event"));
  const asset = await connection.value("SELECT id FROM asset WHERE name = 'a'");
  await addEvents(connection, { after, count, asset: `${Number(asset)}`, payloadBytes });
  return Array.from({ length: count }, (_, index) => after + index + 1);
}

/** Queues consecutive events as 3.4 does, one row each. */
export function enqueue(connection: Connection, dagId: string, events: number[]) {
  return queueBurst(connection, dagId, { after: events[0] - 1, last: events.at(-1) });
}

/** Adds an asset-triggered run with no links, whose run_after is the timestamp of `lastEvent`. */
export async function addRun(connection: Connection, dagId: string, lastEvent: number) {
  const runId = `asset_triggered__${lastEvent}`;
  await connection.query(
    `INSERT INTO dag_run (dag_id, run_id, run_type, state, run_after, log_template_id)
     SELECT ?, ?, 'asset_triggered', 'queued', ${secondsIn(connection.engine, lastEvent)}, MAX(id)
     FROM log_template`,
    [dagId, runId],
  );
  return Number(
    await connection.value("SELECT id FROM dag_run WHERE dag_id = ? AND run_id = ?", [dagId, runId]),
  );
}

export function linkedEvents(connection: Connection, run: number) {
  return connection.column("SELECT event_id FROM dagrun_asset_event WHERE dag_run_id = ? ORDER BY 1", [run]);
}

/** Adds a pending partition whose key log lists `events`, and a run for it. Returns the run's id. */
export async function addPartitionedRun(connection: Connection, dagId: string, events: number[]) {
  const run = await addRun(connection, dagId, events.at(-1));
  const [key, time] = [`key_${run}`, secondsIn(connection.engine, events.at(-1))];
  await connection.query("UPDATE dag_run SET partition_key = ? WHERE id = ?", [key, run]);
  await connection.query(
    `INSERT INTO asset_partition_dag_run (id, target_dag_id, partition_key, created_at, updated_at)
     VALUES (?, ?, ?, ${time}, ${time})`,
    [run, dagId, key],
  );
  await connection.query(
    `INSERT INTO partitioned_asset_key_log (asset_partition_dag_run_id, asset_id, asset_event_id,
       source_partition_key, target_dag_id, target_partition_key, created_at)
     SELECT ${run}, asset_id, id, ?, ?, ?, timestamp FROM asset_event WHERE id IN (${events.join()})`,
    [key, dagId, key],
  );
  return run;
}
