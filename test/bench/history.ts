// What a link costs in a database with a long past, beside the plain statement and the floor.
import { migrate } from "../../src/index.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { callRaw, callWrapper } from "../support/callers.js";
import { createDatabase } from "../support/database.js";
import {
  addBurst,
  addConsumer,
  addHistory,
  consumeHistory,
  gatherStatistics,
  logBurst,
  logHistory,
  queueBurst,
  startMarks,
} from "../support/history.js";
import { bareDelete, bareInsert, plainStatement, runRival } from "./rivals.js";
import { progress, race, timeLinking } from "./timing.js";

const CONSUMERS = {
  direct: { size: "small", assets: "id = 1" },
  alias: { size: "small", alias: 1 },
  runs: { size: "small", assets: "id = 1", earlierRuns: 100_000 },
  wide: { size: "small", assets: "id <= 1000" },
  large: { size: "large", assets: "id = 2" },
  largeAlias: { size: "large", alias: 2 },
};

async function build(serverUrl, { shape, events, assets, dags }) {
  const database = await createDatabase(serverUrl);
  const db = await database.connect();
  progress(`${db.engine}: building Airflow ${shape} with ${events} old events over ${assets} assets`);
  // As the routines do. With a tiny dag_run, the rivals would plan their foreign-key check again for each row.
  if (db.engine === "postgres") await db.query("SET plan_cache_mode = force_generic_plan");
  await createAirflowTables(db, shape);
  await migrate(database.url);
  await addHistory(db, { events, assets });
  if (shape === "3.3" && assets === 200) await logHistory(db);
  const small = await addBurst(db, { after: events, count: 10, asset: 1 });
  const large =
    dags.includes("large") && (await addBurst(db, { after: small.last, count: 50_000, asset: 2 }));
  const consumers = {};
  for (const dag of dags) {
    const burst = CONSUMERS[dag].size === "small" ? small : large;
    const run = await addConsumer(db, dag, burst, CONSUMERS[dag]);
    if (shape === "3.4") await queueBurst(db, dag, burst);
    if (dag === "direct") await consumeHistory(db, dag, burst);
    if (dag === "direct" && shape === "3.3") await startMarks(db, [dag], burst);
    if (dag === "direct" || dag === "large") await logBurst(db, dag, run, burst);
    consumers[dag] = { db, dag, run, burst };
  }
  return { database, db, consumers };
}

// One statement against one statement. SQLite's routines are several, which the wrapper runs.
const routine =
  (name, ...args) =>
  ({ db, run }) =>
    (db.engine === "sqlite" ? callWrapper : callRaw)(db, name, run, ...args);

const CALLS = {
  window: routine("window", true),
  partition: (consumer) => routine("partition", consumer.run)(consumer),
  queue: routine("queue", false),
  unconsumed: routine("unconsumed", true, 3600),
  plain: (consumer) => runRival(consumer.db, plainStatement(consumer.db.engine, consumer)),
  floor: (consumer) => runRival(consumer.db, bareInsert(consumer)),
  async floorWithDelete(consumer) {
    await CALLS.floor(consumer);
    await runRival(consumer.db, bareDelete(consumer));
  },
};

const timed = (call: keyof typeof CALLS, consumer) => () =>
  timeLinking({ ...consumer, call: () => CALLS[call](consumer) });

/** For each group: the databases to build, and the cases to race in them. */
function groups(events: number) {
  const pair = (shape, dags, more) => [
    { shape, events, assets: 200, dags: [...dags, ...more] },
    { shape, events: events / 10, assets: 200, dags },
  ];
  const window = (consumer) => ({
    ours: timed("window", consumer),
    plain: timed("plain", consumer),
    floor: timed("floor", consumer),
  });
  // Apart from the plain statement, whose scan would empty the caches for whoever came next.
  const growth = (rule, long, short) => ({ ours: timed(rule, long), tenth: timed(rule, short) });
  return [
    {
      databases: pair("3.3", ["direct", "alias"], ["runs", "large", "largeAlias"]),
      cases: ([long, short]) => ({
        "10 events, direct": window(long.direct),
        "10 events, alias": window(long.alias),
        "10 events, 100,000 earlier runs": window(long.runs),
        "50,000 events, direct": window(long.large),
        "50,000 events, alias": window(long.largeAlias),
        "50,000 events, partition": {
          ours: timed("partition", long.large),
          floor: timed("floor", long.large),
        },
        "history, direct": growth("window", long.direct, short.direct),
        "history, alias": growth("window", long.alias, short.alias),
        "history, partition": growth("partition", long.direct, short.direct),
        "history, unconsumed": {
          ...growth("unconsumed", long.direct, short.direct),
          window: timed("window", long.direct),
        },
      }),
    },
    {
      databases: [{ shape: "3.3", events, assets: 20_000, dags: ["wide", "alias"] }],
      cases: ([many]) => ({
        "10 events, Dag on 1,000 assets": window(many.wide),
        "10 events, alias among 20,000 assets": window(many.alias),
      }),
    },
    {
      databases: pair("3.4", ["direct"], ["large"]),
      cases: ([long, short]) => ({
        "50,000 events, queue": {
          ours: timed("queue", long.large),
          floor: timed("floorWithDelete", long.large),
        },
        "history, queue": growth("queue", long.direct, short.direct),
      }),
    },
  ];
}

export async function measureHistory(engine, serverUrl, { oldEvents, only }) {
  const results = [];
  for (const { databases, cases } of groups(oldEvents)) {
    const wanted = (built) => Object.entries(cases(built)).filter(([name]) => name.includes(only));
    if (wanted([{}, {}]).length === 0) continue;
    const built = [];
    for (const description of databases) built.push(await build(serverUrl, description));
    for (const statistics of [false, true]) {
      if (statistics) for (const { db } of built) await gatherStatistics(db);
      for (const [name, rivals] of wanted(built.map(({ consumers }) => consumers))) {
        const rounds = name.startsWith("history") ? 51 : name.startsWith("10 ") ? 15 : 7;
        const milliseconds = await race(rivals, rounds);
        const summary = Object.entries(milliseconds).map(([rival, time]) => `${rival} ${time.toFixed(2)} ms`);
        progress(`${engine}: ${name}, ${statistics ? "with" : "no"} statistics: ${summary.join(", ")}`);
        results.push({ engine, name, statistics, milliseconds });
      }
    }
    for (const { database } of built) await database.drop();
  }
  return results;
}
