// States in which a plan that suits the usual case reads far too much. Judged by what the engine reads.
import { expect, onTestFinished, test } from "vitest";
import { linkUnconsumed, migrate } from "../../src/index.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { addEvents, secondsIn, series } from "../support/bulk.js";
import { callRaw } from "../support/callers.js";
import { engine, serverUrl } from "../support/context.js";
import { createDatabase } from "../support/database.js";
import {
  addBurst,
  addConsumer,
  addHistory,
  consumeHistory,
  gatherStatistics,
  holdStatistics,
  joined,
  queueBurst,
} from "../support/history.js";
import { readsOf } from "../support/reads.js";
import { DAG, insertState } from "../support/state.js";

async function withHistory(shape: string, events: number, assets = 1) {
  const database = await createDatabase(serverUrl);
  onTestFinished(() => database.drop());
  const db = await database.connect();
  await createAirflowTables(db, shape);
  await migrate(database.url);
  await holdStatistics(db);
  await addHistory(db, { events, assets });
  return db;
}

/** `most` is in buffers on PostgreSQL, rows on MySQL and pages on SQLite. */
async function expectToRead(db, most, answer, routine: string, ...args) {
  const call = async () => expect(await callRaw(db, routine, ...args)).toMatchObject(answer);
  expect(await readsOf(db, call)).toBeLessThan(most[engine]);
}

test("the sample reads a burst once, though the queue was analysed while empty", async () => {
  const db = await withHistory("3.4", 1000);
  await gatherStatistics(db);
  await expectToRead(
    db,
    { postgres: 60, mysql: 500, sqlite: 60 },
    { sample: "[]" },
    "queue_glance",
    2 ** 31 - 1,
  );
  const burst = await addBurst(db, { after: 1000, count: 5000, asset: 1 });
  await addConsumer(db, "late", burst, { assets: "id = 1" });
  await queueBurst(db, "late", burst);
  const answer = { sample: expect.stringMatching(/"late", ?5000, ?6000, ?6000/) };
  await expectToRead(db, { postgres: 200, mysql: 11_000, sqlite: 200 }, answer, "queue_glance", 2 ** 31 - 1);
});

test("a run's links are found by their key, though the statistics say that one run has them all", async () => {
  const db = await withHistory("3.3", 30_000);
  await db.insert("dag", [{ dag_id: DAG, is_paused: false, is_stale: false }]);
  await insertState(db, "3.3", { references: [{ asset: 1 }], runs: [{ id: 1, at: 30_000 }] });
  await linkUnconsumed(db.driver, 1, true, 3600);
  await addEvents(db, { after: 30_000, count: 3 });
  await insertState(db, "3.3", { runs: [{ id: 2, at: 30_003 }] });
  await gatherStatistics(db);
  await expectToRead(
    db,
    { postgres: 400, mysql: 3000, sqlite: 110 },
    { linked: 3 },
    "unconsumed",
    2,
    true,
    3600,
  );
});

test("catchup compares a consumed history as a set, not event by event", async () => {
  const db = await withHistory("3.4", 20_000);
  const burst = await addBurst(db, { after: 20_000, count: 3, asset: 1 });
  const run = await addConsumer(db, "thorough", burst, { assets: "id = 1" });
  await consumeHistory(db, "thorough", burst);
  await queueBurst(db, "thorough", burst);
  await gatherStatistics(db);
  const most = { postgres: 1000, mysql: 130_000, sqlite: 500 };
  await expectToRead(db, most, { backlog: 0 }, "queue_next", "thorough", true, burst.last, 0);
  await expectToRead(db, most, { linked: 3 }, "queue", run, true);
});

test.each([
  { aliased: 100, most: { postgres: 800, mysql: 3000, sqlite: 110 } },
  { aliased: 1000, most: { postgres: 5000, mysql: 110_000, sqlite: 700 } },
  { aliased: 21_000, most: { postgres: 3000, mysql: 450_000, sqlite: 3000 } },
])("an alias of $aliased events is not probed for each event of a busy asset", async ({ aliased, most }) => {
  const db = await withHistory("3.3", 1, 2);
  const past = await addBurst(db, { after: 1, count: aliased, asset: 2, payloadBytes: 2 });
  await addEvents(db, { after: past.last, count: 120_000, asset: "1" });
  const burst = await addBurst(db, { after: past.last + 120_000, count: 3, asset: 2 });
  const run = await addConsumer(db, "aliased", { after: past.last, last: burst.last }, { alias: 2 });
  await expectToRead(db, most, { linked: 3 }, "window", run, true);
});

test.each([
  ["unconsumed", "3.3", [true, 3600]],
  ["queue", "3.4", [false]],
])("%s does not read other consumers' links to its events", async (rule, shape, args) => {
  const db = await withHistory(shape, 1);
  const burst = await addBurst(db, { after: 1, count: 500, asset: 1, payloadBytes: 2 });
  const run = await addConsumer(db, "last", burst, { assets: "id = 1" });
  await consumeHistory(db, "last", burst);
  await db.query(
    `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
     SELECT 100 + n, ${joined(engine, "rival", "n")}, 'r', 'asset_triggered', ${secondsIn(engine, 0)} FROM ${series(engine, 100)}`,
  );
  await db.query(
    "INSERT INTO dagrun_asset_event SELECT run.id, e.id FROM dag_run AS run CROSS JOIN asset_event AS e WHERE run.id > 100",
  );
  if (rule === "queue") await queueBurst(db, "last", burst);
  await expectToRead(
    db,
    { postgres: 20_000, mysql: 25_000, sqlite: 600 },
    { linked: 500 },
    rule,
    run,
    ...args,
  );
});

test.each(["unconsumed", "record"])(
  "back after Airflow has linked alone, %s does not read other consumers' links",
  async (routine) => {
    const db = await withHistory("3.3", 1);
    await db.insert("dag", [{ dag_id: DAG, is_paused: false, is_stale: false }]);
    await insertState(db, "3.3", { references: [{ asset: 1 }], runs: [{ id: 1, at: 1 }] });
    await linkUnconsumed(db.driver, 1, true, 3600);
    await addEvents(db, { after: 1, count: 501 });
    await db.query(
      `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
     SELECT 1 + n, ${joined(engine, "rival", "n")}, 'r', 'asset_triggered', ${secondsIn(engine, 0)} FROM ${series(engine, 100)}`,
    );
    await db.query(
      "INSERT INTO dagrun_asset_event SELECT run.id, e.id FROM dag_run AS run CROSS JOIN asset_event AS e WHERE run.id > 1 AND e.id < 502",
    );
    await insertState(db, "3.3", { runs: [200, 201, 202].map((id) => ({ id, at: id })) });
    await db.query(
      "INSERT INTO dagrun_asset_event SELECT 200 + id % 2, id FROM asset_event WHERE id BETWEEN 2 AND 501",
    );
    const most = { postgres: 15_000, mysql: 15_000, sqlite: 300 };
    if (routine === "record") await expectToRead(db, most, {}, routine, 200, 3600);
    else await expectToRead(db, most, { linked: 1 }, routine, 202, true, 3600);
  },
);

test("requeueing one event does not read the Dag's long queue", async () => {
  const db = await withHistory("3.4", 1);
  const burst = await addBurst(db, { after: 1, count: 60_000, asset: 1, payloadBytes: 2 });
  await addConsumer(db, "behind", burst, { assets: "id = 1" });
  await queueBurst(db, "behind", burst);
  const { last } = await addBurst(db, { after: burst.last, count: 1, asset: 1 });
  const most = { postgres: 300, mysql: 1000, sqlite: 110 };
  await expectToRead(db, most, { queued: 1 }, "requeue", "behind", last, false, 3600);
});
