// One run of 512-byte events: what linking it costs the client, before and after.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { migrate } from "../../src/index.js";
import { deployForMeasuring, measureOn } from "../airflow/support/measure.js";
import { isInstalled } from "../airflow/support/releases.js";
import { clearRunsAndEvents, queueBacklog } from "../airflow/support/tables.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { addEvents, secondsIn } from "../support/bulk.js";
import { createDatabase } from "../support/database.js";
import { output } from "../support/programs.js";
import { insertBasics, insertState } from "../support/state.js";
import { median, progress } from "./timing.js";

const AIRFLOW = "3.1.8";
const beside = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const lastLine = (text: string) => JSON.parse(text.trim().split("\n").at(-1));
const medians = (samples) =>
  Object.fromEntries(
    Object.keys(samples[0]).map((key) => [key, median(samples.map((sample) => sample[key]))]),
  );

/** The run is made outside the timed part, and taken away again so that it is not Airflow's previous run. */
async function inNode({ db, url }, rival: string, events: number) {
  await db.query(
    `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after) VALUES
     (900001, 'consumer', 'warm-up', 'asset_triggered', ${secondsIn(db.engine, 0)}),
     (900002, 'consumer', 'measured', 'asset_triggered', ${secondsIn(db.engine, events)})`,
  );
  const args = [url, rival, "900001", "900002", `${events}`];
  const cost = lastLine(
    await output(process.execPath, ["--expose-gc", "--import", "tsx", beside("client.ts"), ...args]),
  );
  await db.query("DELETE FROM dag_run");
  return cost;
}

async function vacuum(db) {
  if (db.engine === "postgres") await db.query("VACUUM ANALYZE");
}

async function withAirflow(serverUrl) {
  const deployment = await deployForMeasuring(AIRFLOW, serverUrl);
  const stock = async (...args) =>
    lastLine(await deployment.airflow.python([beside("stock_link.py"), ...args.map(String)]));
  return {
    ...deployment,
    label: `Airflow ${AIRFLOW}`,
    async fill(events) {
      await clearRunsAndEvents(deployment);
      await queueBacklog(deployment, "consumer", "orders", events);
    },
    before: (events) => stock(events),
    // Tracing half a million ORM objects takes minutes.
    heapBefore: async (events) => (events <= 50_000 ? stock(events, "heap") : { heapMb: null }),
  };
}

async function withBaseline(serverUrl, payloadBytes = 512) {
  const database = await createDatabase(serverUrl);
  const [url, db] = [database.url, await database.connect()];
  await createAirflowTables(db, "3.1");
  await insertBasics(db);
  await insertState(db, "3.1", { references: [{ asset: 1 }] });
  await migrate(url);
  return {
    db,
    url,
    remove: () => database.drop(),
    label: "a Node baseline that loads the rows (Airflow is not installed)",
    async fill(events) {
      await db.query("DELETE FROM asset_event");
      await addEvents(db, { count: events, payloadBytes });
    },
    before: (events) => inNode({ db, url }, "baseline", events),
    heapBefore: async () => ({}),
  };
}

export async function measureLinking(engine, serverUrl, { sizes }) {
  const setting = await (isInstalled(AIRFLOW) ? withAirflow(serverUrl) : withBaseline(serverUrl));
  const results = [];
  for (const events of sizes) {
    progress(`${engine}: ${events} events, against ${setting.label}`);
    await setting.fill(events);
    const [before, after] = [[], []];
    for (let round = 0; round < (events <= 50_000 ? 3 : 1); round++) {
      await vacuum(setting.db);
      before.push(await setting.before(events));
      await vacuum(setting.db);
      after.push(await inNode(setting, "ours", events));
    }
    const heap = await setting.heapBefore(events);
    results.push({
      engine,
      events,
      against: setting.label,
      before: { ...medians(before), ...heap },
      after: medians(after),
    });
  }
  await setting.remove();
  return results;
}

export async function measurePayload(engine, serverUrl) {
  const results = [];
  for (const payloadBytes of [16, 16_384]) {
    progress(`${engine}: 10000 events of ${payloadBytes} bytes`);
    const setting = await withBaseline(serverUrl, payloadBytes);
    await setting.fill(10_000);
    const samples = [];
    for (let round = 0; round < 3; round++) samples.push(await inNode(setting, "ours", 10_000));
    results.push({ engine, payloadBytes, ...medians(samples) });
    await setting.remove();
  }
  return results;
}

/** Like for like: a real `airflow scheduler` creates, links and commits the run on both sides. */
export async function measureScheduler(engine, serverUrl) {
  if (!isInstalled(AIRFLOW)) return [];
  const deployment = await deployForMeasuring(AIRFLOW, serverUrl);
  const measure = async (events, plugin) => {
    progress(`${engine}: airflow scheduler, ${events} events, ${plugin ? "plugin" : "stock"}`);
    const { linked, eventIds, linkedByPlugin, seconds, peakRssMb } = await measureOn(deployment, {
      events,
      plugin,
    });
    assert.deepEqual([linked, eventIds, linkedByPlugin], [events, [1, events], plugin]);
    return { seconds, peakRssMb };
  };
  const [stock, plugin] = [[], []];
  const idle = await measure(10, true);
  for (let round = 0; round < 3; round++) {
    stock.push(await measure(50_000, false));
    plugin.push(await measure(50_000, true));
  }
  await deployment.remove();
  return [
    {
      engine,
      airflow: AIRFLOW,
      events: 50_000,
      stock: medians(stock),
      plugin: medians(plugin),
      tenEvents: idle,
    },
  ];
}
