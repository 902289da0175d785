// How the read-only commands scale.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { audit } from "../../src/index.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { secondsIn, series } from "../support/bulk.js";
import { createDatabase } from "../support/database.js";
import { addHistory, gatherStatistics, joined, quotient } from "../support/history.js";
import { peakRssMbIn } from "../support/memory.js";
import { cliPath } from "../support/programs.js";
import { progress, race } from "./timing.js";

const EVENTS_PER_RUN = 50;

const FAN_OUT_LINKS = 200_000;

/** Each asset has `consumers` Dags, and each Dag a run for each 50 events. One event in `oneLostIn` was skipped. */
async function buildFleet(serverUrl, { events, assets = events / 1000, consumers = 1, oneLostIn = 997 }) {
  const dags = assets * consumers;
  const database = await createDatabase(serverUrl);
  const db = await database.connect();
  const { engine } = db;
  progress(`${engine}: building ${events} events and ${dags} Dags to audit`);
  await createAirflowTables(db, "3.3");
  await addHistory(db, { events, assets });
  const dagOf = (number) => joined(engine, "dag", number);
  const period = assets * EVENTS_PER_RUN;
  await db.query(
    `INSERT INTO dag (dag_id, is_paused, is_stale) SELECT ${dagOf("n")}, FALSE, FALSE FROM ${series(engine, dags)}`,
  );
  await db.query(
    `INSERT INTO dag_schedule_asset_reference (asset_id, dag_id, created_at)
     SELECT 1 + (n - 1) % ${assets}, ${dagOf("n")}, ${secondsIn(engine, 0)} FROM ${series(engine, dags)}`,
  );
  await db.query(
    `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
     SELECT n, ${dagOf(`1 + (n - 1) % ${dags}`)}, n, 'asset_triggered',
       ${secondsIn(engine, `(1 + ${quotient(engine, "n - 1", dags)}) * ${period}`)}
     FROM ${series(engine, (events * consumers) / EVENTS_PER_RUN)}`,
  );
  await db.query(
    `INSERT INTO dagrun_asset_event
     SELECT ${quotient(engine, "id - 1", period)} * ${dags} + (n - 1) * ${assets} + asset_id, id
     FROM asset_event CROSS JOIN ${series(engine, consumers)} WHERE id % ${oneLostIn} <> 0 ORDER BY 1, 2`,
  );
  if (engine !== "sqlite") await gatherStatistics(db);
  const timeAudit = async () => {
    const started = performance.now();
    const { findings } = await audit(database.url, { timeoutSeconds: 0 });
    const milliseconds = performance.now() - started;
    assert.equal(
      findings.reduce((sum, finding) => sum + finding.count, 0),
      Math.floor(events / oneLostIn) * consumers,
    );
    return milliseconds;
  };
  return { ...database, db, timeAudit };
}

/** The command's peak RSS while it lists a run of this many events into a pipe, in a heap too small to hold them. */
async function streamEvents({ db, url }, events: number) {
  await db.query(
    `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
     VALUES (${1e8 + events}, 'listed', '${events}', 'manual', ${secondsIn(db.engine, 0)})`,
  );
  await db.query(
    `INSERT INTO dagrun_asset_event SELECT ${1e8 + events}, id FROM asset_event WHERE id <= ${events}`,
  );
  const report = `data:text/javascript,import { readFileSync } from "node:fs";
    process.on("exit", () => console.error(readFileSync("/proc/self/status", "utf8")));`;
  const started = performance.now();
  const child = spawn(process.execPath, [
    "--max-old-space-size=24",
    "--import",
    report,
    cliPath,
    "events",
    `${1e8 + events}`,
    "--url",
    url,
  ]);
  let lines = 0;
  child.stdout.on("data", (chunk) => (lines += chunk.toString().split("\n").length - 1));
  const [status] = await Promise.all([text(child.stderr), once(child, "close")]);
  assert.equal(lines, events + 1);
  return {
    events,
    seconds: (performance.now() - started) / 1000,
    peakRssMb: peakRssMbIn(status),
  };
}

/** The same healthy links, shared among few consumers of one asset and among many. */
export async function measureFanOut(engine, serverUrl) {
  const fleet = (consumers: number) =>
    buildFleet(serverUrl, { events: FAN_OUT_LINKS / consumers, assets: 1, consumers, oneLostIn: 1e9 });
  const [few, many] = [await fleet(2), await fleet(200)];
  const auditMs = await race({ few: few.timeAudit, many: many.timeAudit }, 5, Infinity);
  await few.drop();
  await many.drop();
  return [{ engine, auditMs }];
}

export async function measureInspection(engine, serverUrl, { oldEvents }) {
  const [whole, tenth] = [
    await buildFleet(serverUrl, { events: oldEvents }),
    await buildFleet(serverUrl, { events: oldEvents / 10 }),
  ];
  const auditMs = await race({ whole: whole.timeAudit, tenth: tenth.timeAudit }, 3, Infinity);
  progress(
    `${engine}: audit took ${Math.round(auditMs.whole)} ms, and ${Math.round(auditMs.tenth)} ms on a tenth`,
  );
  const listings = [await streamEvents(whole, oldEvents / 10), await streamEvents(whole, oldEvents / 2)];
  await whole.drop();
  await tenth.drop();
  return [{ engine, auditMs, listings }];
}
