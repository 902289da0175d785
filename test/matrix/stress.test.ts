import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { transaction } from "../../src/index.js";
import { secondsIn, series } from "../support/bulk.js";
import { connect } from "../support/connection.js";
import { engine } from "../support/context.js";
import { openAirflow } from "../support/fixture.js";
import { startServer } from "../support/servers.js";
import { waitFor } from "../support/wait.js";

const [EVENTS, BATCH, PRODUCERS, LINKERS] = [process.env.ASSET_LINK_TEST_FULL ? 100_000 : 20_000, 250, 8, 4];
const TENTH = EVENTS / 10;
const DAGS = ["consumer", "other"];

/** Emits and queues a batch in one transaction. A commit whose answer was lost is not repeated. */
async function emit(tx, after: number) {
  if ((await tx.query(`SELECT 1 FROM asset_event WHERE id = ${after + 1}`)).length > 0) return;
  const [id, at] = [`${after} + n`, secondsIn(engine, `${after} + n`)];
  await tx.query(
    `INSERT INTO asset_event (id, asset_id, extra, timestamp) SELECT ${id}, 1, '{}', ${at} FROM ${series(engine, BATCH)}`,
  );
  for (const dag of DAGS) {
    await tx.query(
      `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at, asset_event_id)
       SELECT '${dag}', 1, ${at}, ${id} FROM ${series(engine, BATCH)}`,
    );
  }
}

function startLinker(url: string) {
  return fork(fileURLToPath(new URL("../support/linker.ts", import.meta.url)), [url, ...DAGS], {
    execArgv: ["--import", "tsx"],
  });
}

async function stop(linker) {
  if (linker.exitCode !== null) throw new Error("A linker ended by itself");
  if (linker.kill("SIGKILL")) await once(linker, "exit");
}

/** Ends a session that is inside a call, and says whether there was one. */
async function killCallingSession(url: string) {
  const db = await connect(url);
  const id = await db.value(
    engine === "postgres"
      ? "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'CALL asset_link_queue(%'"
      : "SELECT id FROM performance_schema.processlist WHERE info REGEXP '^(INSERT|DELETE) /[*]'",
  );
  const kill = engine === "postgres" ? `SELECT pg_terminate_backend(${id})` : `KILL ${id}`;
  const killed = id && (await db.query(kill).catch(() => false));
  await db.close();
  return killed;
}

/** Whether the Dags have been given that many events each, on average. */
async function haveLinked(url: string, events: number) {
  const db = await connect(url);
  const links = await db.value("SELECT COUNT(*) FROM dagrun_asset_event");
  await db.close();
  return links >= events * DAGS.length;
}

test("through kills and a crash, every event ends linked once for each Dag or still queued", {
  timeout: 600_000,
}, async () => {
  const server = await startServer(engine);
  onTestFinished(() => server.stop());
  const airflow = await openAirflow("3.4", { server: server.url });
  await airflow.db.close();
  const { url } = airflow;
  const linkers = Array.from({ length: LINKERS }, () => startLinker(url));
  onTestFinished(() => linkers.forEach((linker) => linker.kill("SIGKILL")));

  // Producers are let through a tenth at a time, so that every blow lands while they are at work.
  let [claimed, allowed] = [0, 0];
  const produce = async () => {
    while (claimed < EVENTS) {
      if (claimed >= allowed) await setTimeout(5);
      else {
        const after = (claimed += BATCH) - BATCH;
        const emitted = () =>
          transaction(url, (tx) => emit(tx, after)).then(
            () => true,
            () => false,
          );
        await waitFor("a batch to commit", emitted, 300);
      }
    }
  };
  const producers = Array.from({ length: PRODUCERS }, produce);

  let kills = 0;
  // On SQLite the process is both the connection and the server.
  const killProcesses = async (count: number) => {
    const calling = await Promise.race(
      linkers.map((linker, index) => once(linker, "message").then(() => index)),
    );
    const victims = Array.from({ length: count }, (_, offset) => (calling + offset) % LINKERS);
    await Promise.all(victims.map((index) => stop(linkers[index])));
    for (const index of victims) linkers[index] = startLinker(url);
    kills++;
  };
  const killCaller = async () => {
    const killed = await killCallingSession(url);
    if (killed) kills++;
    // The linkers can finish a tenth between two looks, and leave no call to kill.
    return killed || haveLinked(url, allowed);
  };
  for (let tenth = 1; tenth <= 10; tenth++) {
    allowed += TENTH;
    if ("crashAndRestart" in server) {
      await waitFor("a call to kill", killCaller, 300);
      if (tenth === 5) await server.crashAndRestart();
    } else await killProcesses(tenth === 5 ? LINKERS : 1);
    // Otherwise the kills could starve a Dag, and its events would pass by staying queued.
    await waitFor("the linkers to catch up", () => haveLinked(url, allowed - TENTH / 2), 300);
  }
  await Promise.all(producers);
  await Promise.all(linkers.map(stop));

  const db = await airflow.connect();
  const tally = await db.query(
    `SELECT dag_id, COUNT(*) AS places, COUNT(DISTINCT event_id) AS events, COUNT(run) AS linked,
       COUNT(DISTINCT CASE WHEN run IS NOT NULL THEN event_id END) AS consumed
     FROM (
       SELECT dag_id, event_id, id AS run FROM dagrun_asset_event JOIN dag_run ON id = dag_run_id
       UNION ALL SELECT target_dag_id, asset_event_id, NULL FROM asset_dag_run_queue
     ) AS place GROUP BY dag_id ORDER BY dag_id`,
  );
  await db.close();
  expect(tally).toMatchObject(DAGS.map((dag_id) => ({ dag_id, events: EVENTS })));
  for (const { places, linked, consumed } of tally) {
    expect(linked).toBe(consumed);
    expect(linked).toBeGreaterThan(EVENTS / 4);
    // A row that one linker held while another linked its event is left for the next call.
    expect(places - EVENTS).toBeLessThan(engine === "sqlite" ? 1 : LINKERS);
  }
  expect(kills).toBeGreaterThan(1);
});
