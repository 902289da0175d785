// What a 50,000-event run costs once it exists. docs/reference/performance.md has the method.
import assert from "node:assert/strict";
import { type ApiServer, startApiServer } from "../airflow/support/api-server.js";
import { type Deployment, deploy } from "../airflow/support/deployment.js";
import { runEndings } from "../airflow/support/endings.js";
import { takeJourney } from "../airflow/support/journey.js";
import { clearRunsAndEvents, pauseAllBut } from "../airflow/support/tables.js";
import { addEvents } from "../support/bulk.js";
import { median, progress, race } from "./timing.js";

const RELEASE = "3.3.2";
const EVENTS = 50_000;
const PATIENCE_SECONDS = 300;
const ENDINGS = {
  "A task's report of its success": { ending: "task_succeeds", dag: "watched" },
  "A dead task, with no callback": { ending: "task_dies", dag: "quiet" },
  "A Dag callback": { ending: "run_fails", dag: "watched" },
  "A time-out, with no callback": { ending: "run_times_out", dag: "quiet" },
  "A missed heartbeat, with a callback": { ending: "task_misses_heartbeat", dag: "watched" },
  "A missed heartbeat, with none": { ending: "task_misses_heartbeat", dag: "quiet" },
};

async function replaceEvents(deployment: Deployment) {
  await clearRunsAndEvents(deployment);
  await addEvents(deployment.db, { count: EVENTS, asset: "(SELECT id FROM asset)", payloadBytes: 512 });
}

/** Seconds until the whole answer has arrived and is decompressed. */
async function timeAnswer(request: () => Promise<Response>, events: number) {
  const started = performance.now();
  const bytes = await (await request()).arrayBuffer();
  const seconds = (performance.now() - started) / 1000;
  const body = JSON.parse(Buffer.from(bytes).toString());
  assert.equal((body.asset_events ?? body.dag_run.consumed_asset_events).length, events);
  return seconds;
}

async function costOn(server: ApiServer, rounds: number, time: () => Promise<number>) {
  const peak = server.peakRssMb();
  const times = [];
  while (times.length < rounds) times.push(await time());
  return { seconds: median(times), growthMb: server.peakRssMb() - peak };
}

async function measureTaskStarts(deployment: Deployment) {
  await replaceEvents(deployment);
  const stock = await startApiServer(deployment);
  const plugin = await startApiServer(deployment, { plugin: true });
  const rows = [];
  for (const events of [0, 10, EVENTS]) {
    const run = await stock.trigger("quiet", `of-${events}`);
    await deployment.db.query(
      `INSERT INTO dagrun_asset_event SELECT ${run}, id FROM asset_event WHERE id <= ${events}`,
    );
    const start = (server) => async () => timeAnswer(await server.prepareStart(run), events);
    const row = { kind: "start", name: "A task's start", events };
    if (events === EVENTS) {
      rows.push({
        ...row,
        plugin: await costOn(plugin, 3, start(plugin)),
        stock: await costOn(stock, 1, start(stock)),
      });
    } else {
      const times = await race({ stock: start(stock), plugin: start(plugin) }, 21);
      rows.push({ ...row, stock: { seconds: times.stock }, plugin: { seconds: times.plugin } });
    }
  }
  await deployment.stopAll();
  return rows;
}

async function bothSides<Cost>(measure: (plugin: boolean) => Promise<Cost>) {
  return { plugin: await measure(true), stock: await measure(false) };
}

/** Each side of each row has a process of its own, for its peak memory. */
async function measureOtherLoads(deployment: Deployment) {
  const rows = [];
  for (const [name, ending] of Object.entries(ENDINGS)) {
    const measure = async (plugin: boolean, batchesAlone = false) => {
      await replaceEvents(deployment);
      const [{ seconds, growthMb }] = await runEndings(deployment, [{ ...ending, plugin, batchesAlone }]);
      return { seconds, growthMb };
    };
    const sides = await bothSides(measure);
    // Where there is a callback, nothing is withheld.
    const withholds = ending.dag === "quiet" || ending.ending === "task_succeeds";
    const batchesAlone = withholds ? await measure(true, true) : undefined;
    rows.push({ kind: "other", name, events: EVENTS, ...sides, batchesAlone });
  }
  const run = await deployment.db.value("SELECT run_id FROM dag_run");
  const sides = await bothSides(async (plugin) => {
    const server = await startApiServer(deployment, { plugin });
    const list = () => timeAnswer(() => server.rest(`dags/quiet/dagRuns/${run}/upstreamAssetEvents`), EVENTS);
    return costOn(server, 1, list).finally(() => server.stop());
  });
  return [...rows, { kind: "other", name: "The REST API's upstream events", events: EVENTS, ...sides }];
}

async function measureJourney(deployment: Deployment) {
  const sides = {
    Stock: { plugin: false },
    "With the plugin": { plugin: true },
    "With `max_events_per_run = 5000` too": { plugin: true, options: { max_events_per_run: 5000 } },
  };
  const rows = [];
  for (const [name, side] of Object.entries(sides)) {
    const journey = await takeJourney(deployment, { events: EVENTS, patience: PATIENCE_SECONDS, ...side });
    rows.push({ kind: "journey", name, events: EVENTS, ...journey });
  }
  return rows;
}

/** How long a stock API server takes over one task's report that it has emitted so many events. */
async function measureProducer(deployment: Deployment) {
  const server = await startApiServer(deployment);
  const rows = [];
  await pauseAllBut(deployment, "producer", "lone");
  for (const events of [250, 1000, 5000]) {
    await clearRunsAndEvents(deployment);
    const emitted = (_, n) => ({
      dest_asset_key: { name: "burst", uri: "burst" },
      source_alias_name: "feed",
      extra: { n },
    });
    const report = await server.prepareRequest(
      await server.trigger("producer", `of-${events}`),
      "running",
      "state",
      {
        state: "success",
        end_date: new Date().toISOString(),
        task_outlets: [{ name: "feed", type: "AssetAlias" }],
        outlet_events: Array.from({ length: events }, emitted),
      },
    );
    const started = performance.now();
    assert.equal((await report()).status, 204);
    rows.push({
      kind: "producer",
      name: "A producer's report",
      events,
      seconds: (performance.now() - started) / 1000,
    });
    await server.until(
      "the commit",
      async () => (await deployment.db.value("SELECT COUNT(*) FROM asset_event")) === events,
    );
  }
  await server.stop();
  return rows;
}

async function measureOn(
  release: string,
  serverUrl: string,
  parts: [string, (deployment: Deployment) => Promise<object[]>][],
) {
  if (parts.length === 0) return [];
  const deployment = await deploy(release, serverUrl, "dags/large.py");
  const rows = [];
  try {
    for (const [name, measure] of parts) {
      progress(`${deployment.db.engine}: ${name}`);
      rows.push(...(await measure(deployment)));
    }
  } finally {
    await deployment.remove();
  }
  return rows.map((row) => ({ engine: deployment.db.engine, airflow: release, ...row }));
}

export async function measureLargeRuns(engine: string, serverUrl: string, { only }) {
  const onPostgres = { journey: measureJourney, "other loads": measureOtherLoads, producer: measureProducer };
  const parts = Object.entries({
    "task starts": measureTaskStarts,
    ...(engine === "postgres" && onPostgres),
  });
  return measureOn(
    RELEASE,
    serverUrl,
    parts.filter(([name]) => new RegExp(only).test(name)),
  );
}

/** A burst of 200,000 under a cap of 1,000, against a burst of one run. */
export async function measureDrains(engine: string, serverUrl: string, { only }) {
  async function drain(deployment: Deployment) {
    const options = { max_events_per_run: 1000 };
    const take = (events) =>
      takeJourney(deployment, { dagId: "lone", events, plugin: true, options, patience: 3600 });
    const [small, large] = [await take(1000), await take(200_000)];
    return [{ name: deployment.version, events: 200_000, ...large, smallPeakMb: small.peakMb }];
  }
  const rows = [];
  for (const release of engine === "postgres" ? ["3.1.8", "3.3.2", "3.4.0"] : [])
    if (new RegExp(only).test(release))
      rows.push(...(await measureOn(release, serverUrl, [[release, drain]])));
  return rows;
}
