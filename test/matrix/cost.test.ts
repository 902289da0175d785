// A small link must not read old history. Judged by what the engine reads, never by time.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { migrate } from "../../src/index.js";
import { render } from "../../src/db/template.js";
import { createAirflowTables } from "../support/airflow-tables.js";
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
  logBurst,
  queueBurst,
  startMarks,
} from "../support/history.js";
import { limit, readsOf } from "../support/reads.js";

// Reading the old events of one asset or one alias, or one Dag's runs, takes 10,000 rows or more.
const HISTORY = { events: 100_000, assets: 5 };
const CONSUMERS = {
  direct: { assets: "id = 1" },
  alias: { alias: 1 },
  veteran: { assets: "id = 1", earlierRuns: 20_000 },
};
const WALKS_AN_ASSETS_INDEX = "SELECT COUNT(id) FROM asset_event WHERE asset_id = 1";

async function emptyAirflow(shape: string) {
  const database = await createDatabase(serverUrl);
  onTestFinished(() => database.drop());
  const db = await database.connect();
  await createAirflowTables(db, shape);
  await migrate(database.url);
  await holdStatistics(db);
  return db;
}

describe.each([
  {
    shape: "3.3",
    calls: [
      ["window", "direct"],
      ["window", "alias"],
      ["window", "veteran"],
      ["unconsumed", "direct"],
      ["unconsumed", "alias"],
      ["partition", "direct"],
    ],
  },
  {
    shape: "3.4",
    calls: [
      ["queue", "direct"],
      ["queue", "alias"],
    ],
  },
])("on Airflow $shape", ({ shape, calls }) => {
  const runs = {};
  let database, db;

  beforeAll(async () => {
    database = await createDatabase(serverUrl);
    db = await database.connect();
    await createAirflowTables(db, shape);
    await migrate(database.url);
    await holdStatistics(db);
    await addHistory(db, HISTORY);
    const burst = await addBurst(db, { after: HISTORY.events, count: 10, asset: 1 });
    for (const dag of new Set(calls.map(([, name]) => name))) {
      runs[dag] = await addConsumer(db, dag, burst, CONSUMERS[dag]);
      if (shape === "3.4") await queueBurst(db, dag, burst);
    }
    if (shape === "3.4") {
      // Another Dag's long queue is not this link's business either.
      const later = await addBurst(db, { after: burst.last, count: 10_000, asset: 2, payloadBytes: 2 });
      await db.insert("dag", [{ dag_id: "busy" }]);
      await queueBurst(db, "busy", later);
    }
    await consumeHistory(db, "direct", burst);
    await logBurst(db, "direct", runs["direct"], burst);
    if (shape === "3.3") await startMarks(db, ["direct", "alias"], burst);
  });
  afterAll(() => database.drop());

  describe.each(["before", "after"])("%s statistics are gathered", (when) => {
    if (when === "after") beforeAll(() => gatherStatistics(db));

    test("the measure notices a read of one asset's history", async () => {
      expect(await readsOf(db, () => db.query(WALKS_AN_ASSETS_INDEX))).toBeGreaterThan(limit);
    });

    test.each(calls)("%s reads no old history for the %s Dag", async (rule, dag) => {
      const run = runs[dag];
      const args = { window: [true], unconsumed: [true, 0], partition: [run], queue: [false] }[rule];
      const link = async () =>
        expect(await callRaw(db, rule, run, ...args)).toEqual({ linked: 10, consumed: 10 });
      // PostgreSQL may change a plan from the sixth call on.
      for (let call = 1; call <= 7; call++) expect(await readsOf(db, link)).toBeLessThan(limit);
    });
  });

  // InnoDB takes deleted rows off its estimate, and a rollback does not put them back.
  if (engine === "mysql" && shape === "3.4") {
    test("queue reads no other Dag's rows when the server thinks that the queue is empty", async () => {
      await gatherStatistics(db);
      for (let round = 1; round <= 2; round++)
        await readsOf(db, () => db.query("DELETE FROM asset_dag_run_queue"));
      const [{ rows }] = await db.query("EXPLAIN FORMAT=TRADITIONAL SELECT * FROM asset_dag_run_queue");
      expect(rows).toBe(1);
      expect(await readsOf(db, () => callRaw(db, "queue", runs["direct"], false))).toBeLessThan(limit);
    });
  }
});

// SQLite's cache would hide repeated reads, and Airflow gathers no statistics there.
if (engine !== "sqlite") {
  test.each([
    { shape: "3.3", rule: "window", oldEvents: 1 },
    { shape: "3.3", rule: "partition", oldEvents: 1 },
    { shape: "3.3", rule: "unconsumed", oldEvents: 1 },
    { shape: "3.4", rule: "queue", oldEvents: 1 },
    { shape: "3.4", rule: "queue", oldEvents: 30 },
  ])(
    "$rule, planned when there were $oldEvents events, reads a bounded amount for each event of a burst",
    async ({ shape, rule, oldEvents }) => {
      const db = await emptyAirflow(shape);
      await addHistory(db, { events: 1, assets: 2 });
      const prepare = async (dag, after, count) => {
        const burst = await addBurst(db, { after, count, asset: 1, payloadBytes: 2 });
        const run = await addConsumer(db, dag, burst, { alias: 1 });
        if (shape === "3.4") await queueBurst(db, dag, burst);
        if (rule === "partition") await logBurst(db, dag, run, burst);
        return () =>
          callRaw(
            db,
            rule,
            run,
            ...{ window: [true], partition: [run], unconsumed: [true, 0], queue: [true] }[rule],
          );
      };
      await db.begin();
      await (await prepare("early", 1, oldEvents))();
      await db.query("COMMIT");
      const small = await prepare("small", 1 + oldEvents, 1);
      await gatherStatistics(db);
      await readsOf(db, small);

      const large = await prepare("large", 2 + oldEvents, 10_000);
      const link = async () => expect((await large()).linked).toBeGreaterThanOrEqual(10_000);
      expect((await readsOf(db, link)) / 10_000).toBeLessThan(45);
    },
  );
}

test("events_json reads one page, whatever the statistics and wherever the page lies", async () => {
  const db = await emptyAirflow("3.3");
  await addHistory(db, HISTORY);
  const burst = await addBurst(db, { after: HISTORY.events, count: 10, asset: 1 });
  const small = await addConsumer(db, "direct", burst, CONSUMERS.direct);
  const large = await db.value("SELECT id FROM dag_run WHERE run_id = '1'");
  const expectCheap = async (run, after, count) => {
    const render = async () =>
      expect((await callRaw(db, "events_json", run, after, 10, true)).event_count).toBe(count);
    expect(await readsOf(db, render)).toBeLessThan(limit);
  };

  await gatherStatistics(db);
  await consumeHistory(db, "direct", burst);
  await expectCheap(large, HISTORY.events / 2, 10);
  // Now all links seem to be one run's, which makes the index of event ids look like the way to any run's.
  await gatherStatistics(db);
  await expectCheap(small, 0, 0);
  await db.query(
    `INSERT INTO dagrun_asset_event SELECT ${small}, id FROM asset_event WHERE id > ${burst.after}`,
  );
  await expectCheap(small, 0, 10);
  await expectCheap(large, HISTORY.events / 2, 10);
});

test.runIf(engine !== "sqlite")("a link reads none of its Dag's other exceptions", async () => {
  const db = await emptyAirflow("3.3");
  await addHistory(db, { events: 20_000, assets: 1 });
  const burst = await addBurst(db, { after: 20_000, count: 10, asset: 1 });
  const run = await addConsumer(db, "direct", burst, CONSUMERS.direct);
  await startMarks(db, ["direct"], burst);
  await db.query(`INSERT INTO asset_link_exception (dag_id, event_at, event_id, state)
                  SELECT 'direct', timestamp, id, 'replayed' FROM asset_event WHERE id < ${burst.after}`);
  const link = async () => expect((await callRaw(db, "unconsumed", run, true, 0)).linked).toBe(10);
  expect(await readsOf(db, link)).toBeLessThan(limit);
});

// There a link passes over them once, and the cache would hide a pass for each event.
test.runIf(engine === "sqlite").each(["model/mark.is_asked_again", "model/mark.is_dismissed"])(
  "%s finds an event's row by the whole key",
  async (section) => {
    const db = await emptyAirflow("3.3");
    const lookup = render("sqlite", section, {
      dag_id: "'direct'",
      event_id: "e.id",
      event_at: "e.timestamp",
    });
    const plan = await db.query(`EXPLAIN QUERY PLAN SELECT ${lookup} FROM asset_event AS e`);
    expect(plan.map(({ detail }) => detail).join()).toContain("dag_id=? AND event_at=? AND event_id=?");
  },
);
