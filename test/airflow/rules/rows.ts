// Events and runs, written straight into a real release's tables. An event's timestamp is its id in seconds.
import { addEvents, secondsIn } from "../../support/bulk.js";
import type { Connection } from "../../support/connection.js";

/** Adds events of asset "a" in dags/consumers.py, and returns their ids. */
export async function emit(connection: Connection, count: number, payloadBytes?: number) {
  const after = Number(await connection.value("SELECT COALESCE(MAX(id), 0) FROM asset_event"));
  const asset = await connection.value("SELECT id FROM asset WHERE name = 'a'");
  await addEvents(connection, { after, count, asset: `${Number(asset)}`, payloadBytes });
  return Array.from({ length: count }, (_, index) => after + index + 1);
}

/** Queues events as 3.4 does, one row each. */
export async function enqueue(connection: Connection, dagId: string, events: number[]) {
  await connection.query(
    `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, asset_event_id, created_at)
     SELECT ?, asset_id, id, timestamp FROM asset_event WHERE id IN (${events.join()})`,
    [dagId],
  );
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
