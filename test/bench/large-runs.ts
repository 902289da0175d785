// What a 50,000-event run costs once it exists. docs/reference/performance.md has the method.
import assert from "node:assert/strict";
import { type ApiServer, startApiServer } from "../airflow/support/api-server.js";
import { type Deployment, deploy } from "../airflow/support/deployment.js";
import { runEndings } from "../airflow/support/endings.js";
import { takeJourney } from "../airflow/support/journey.js";
import { clearRunsAndEvents, pauseAllBut } from "../airflow/support/tables.js";
import { addEvents } from "../support/bulk.js";
import { gatherStatistics } from "../support/history.js";
import { median, progress, race } from "./timing.js";

const RELEASE = "3.3.2";
const EVENTS = 50_000;
const PATIENCE_SECONDS = 120;
const ENDINGS = {
  "A task's report of its success": { ending: "task_succeeds", dag: "watched" },
  "A dead task, with no callback": { ending: "task_dies", dag: "quiet" },
  "A time-out, with no callback": { ending: "run_times_out", dag: "quiet" },
  "A missed heartbeat, with a callback": { ending: "task_misses_heartbeat", dag: "watched" },
  "A missed heartbeat, with none": { ending: "task_misses_heartbeat", dag: "quiet" },
};

async function replaceEvents(deployment: Deployment, count = EVENTS) {
  await clearRunsAndEvents(deployment);
  if (count > 0)
    await addEvents(deployment.db, {
      count,
      asset: "(SELECT id FROM asset WHERE name = 'burst')",
      payloadBytes: 512,
    });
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

/** Small answers are raced many times, and large ones weighed too. */
async function raceOn(
  { stock, plugin },
  timeOn: (server: ApiServer) => () => Promise<number>,
  events: number,
) {
  if (events > 10)
    return { plugin: await costOn(plugin, 3, timeOn(plugin)), stock: await costOn(stock, 1, timeOn(stock)) };
  const times = await race({ stock: timeOn(stock), plugin: timeOn(plugin) }, 61);
  return { stock: { seconds: times.stock }, plugin: { seconds: times.plugin } };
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
    rows.push({
      kind: "start",
      name: "A task's start",
      events,
      ...(await raceOn({ stock, plugin }, start, events)),
    });
  }
  await deployment.stopAll();
  return rows;
}

async function bothSides<Cost>(measure: (plugin: boolean) => Promise<Cost>) {
  return { plugin: await measure(true), stock: await measure(false) };
}

/** Each side of a large row has a process of its own, for its peak memory. */
async function measureEndings(deployment: Deployment, endings: object) {
  const rows = [];
  await replaceEvents(deployment);
  for (const [name, ending] of Object.entries(endings)) {
    const sides = await bothSides(async (plugin) => {
      // The first call of a process also looks for the routines.
      const cases = [10, EVENTS].map((events) => ({ ...ending, events, plugin, countOnly: true }));
      const { seconds, growthMb } = (await runEndings(deployment, cases)).at(-1);
      return { seconds, growthMb };
    });
    rows.push({ kind: "other", name, events: EVENTS, ...sides });
  }
  return rows;
}

async function measureCallbacks(deployment: Deployment) {
  const [name, sizes] = ["A Dag callback", [0, 10]];
  const ending = { ending: "run_fails", dag: "watched", countOnly: true };
  const large = await measureEndings(deployment, { [name]: ending });
  const times = await bothSides((plugin) =>
    runEndings(
      deployment,
      Array.from({ length: 120 }, (_, n) => ({ ...ending, plugin, events: sizes[n % 2] })),
    ),
  );
  const costOf = (side: string, events: number) => ({
    seconds: median(times[side].filter((each) => each.events === events).map(({ seconds }) => seconds)),
  });
  const small = sizes.map((events) => ({
    kind: "other",
    name,
    events,
    stock: costOf("stock", events),
    plugin: costOf("plugin", events),
  }));
  return [...small, ...large];
}

/** The lists that name each event's runs. Every event has one run. */
async function measureLists(deployment: Deployment) {
  const { db } = deployment;
  const rows = [];
  const lists = {
    "A task's inlet_events": {
      most: 20_000,
      ask: (server) => server.inletEvents("by-asset?name=burst&uri=burst"),
    },
    "The REST API's upstream events": {
      most: EVENTS,
      ask: (server) => server.rest("dags/quiet/dagRuns/listed/upstreamAssetEvents"),
    },
  };
  for (const [name, { most, ask }] of Object.entries(lists)) {
    const [stock, plugin] = [
      await startApiServer(deployment),
      await startApiServer(deployment, { plugin: true }),
    ];
    for (const events of [0, 10, most]) {
      await replaceEvents(deployment, events);
      await db.query(
        `INSERT INTO dagrun_asset_event SELECT ${await stock.trigger("quiet", "listed")}, id FROM asset_event`,
      );
      await gatherStatistics(db);
      const list = (server) => () => timeAnswer(() => ask(server), events);
      rows.push({ kind: "other", name, events, ...(await raceOn({ stock, plugin }, list, events)) });
    }
    await deployment.stopAll();
  }
  return rows;
}

/** Stock's queue row keeps the time of a burst's first event, so that its run would get only that one. */
const queueTheLastEvent = async ({ db }: Deployment) => {
  await db.query("UPDATE asset_dag_run_queue SET created_at = (SELECT MAX(timestamp) FROM asset_event)");
};

async function measureJourney(deployment: Deployment) {
  const sides = {
    Stock: { plugin: false, afterBurst: () => queueTheLastEvent(deployment) },
    "With the plugin": { plugin: true },
  };
  const rows = [];
  for (const events of [5000, EVENTS])
    for (const [name, side] of Object.entries(sides)) {
      const journey = await takeJourney(deployment, { events, patience: PATIENCE_SECONDS, ...side });
      rows.push({ kind: "journey", name, events, ...journey });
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
  const onPostgres = {
    journey: measureJourney,
    "other loads": (deployment) => measureEndings(deployment, ENDINGS),
    producer: measureProducer,
  };
  const parts = Object.entries({
    "task starts": measureTaskStarts,
    callbacks: measureCallbacks,
    lists: measureLists,
    ...(engine === "postgres" && onPostgres),
  });
  return measureOn(
    RELEASE,
    serverUrl,
    parts.filter(([name]) => new RegExp(only).test(name)),
  );
}

const DRAINS = {
  "One run at a time": { dagId: "serial", events: 200_000 },
  "16 runs at once": { dagId: "lone", events: 200_000, parallelism: 16 },
  "On two assets, so not capped": { dagId: "both", events: EVENTS },
};
const RELEASE_FOR_DRAINS = { sqlite: "3.1.8", postgres: "3.3.2", mysql: "3.4.0" };

/** Bursts with no option set, each against a run of ten events. */
export async function measureDrains(engine: string, serverUrl: string, { only }) {
  const drain = (name: string, settings) => async (deployment: Deployment) => {
    const take = (events) => takeJourney(deployment, { ...settings, events, plugin: true, patience: 900 });
    const [small, large] = [await take(10), await take(settings.events)];
    return [{ name, ...settings, ...large, smallPeakMb: small.peakMb }];
  };
  const wanted = Object.entries(DRAINS).filter(([name]) => new RegExp(only).test(name));
  return measureOn(
    RELEASE_FOR_DRAINS[engine],
    serverUrl,
    wanted.map(([name, settings]) => [name, drain(name, settings)]),
  );
}
