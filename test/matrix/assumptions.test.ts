// The mark holds whatever the clocks, the ids and the history do.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dismiss, fates, requeue } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { callAndCommit } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { session, useAirflow } from "../support/fixture.js";
import { RECORD_TABLES } from "../support/released.js";
import { DAG, numbered, present, utc } from "../support/state.js";
import { LOOKBACK, openWorld, prune } from "../support/world.js";

const airflow = useAirflow("3.3");
const [direct, byAlias] = [[{ asset: 1 }], [{ alias: 1 }]];
const aliased = { aliases: [1] };
const YEARS = 1e8;
const time = (at: number) => utc(at) + (engine === "postgres" ? "+00" : "");
const count = async (rows: string, ...values) =>
  Number(await airflow.db.value(`SELECT COUNT(*) FROM ${rows}`, values));
const failedEvents = async () => (await fates(airflow.db.driver, DAG, true, false, 100)).failed;

/** Our tables that have rows about Dags or events, and how many. */
async function ourRows() {
  const rows = {};
  for (const table of RECORD_TABLES.filter((name) => !/progress|scheduler/.test(name))) {
    if (await count(table)) rows[table.replace("asset_link_", "")] = await count(table);
  }
  return rows;
}

async function failAndDeleteRuns(world) {
  await airflow.db.query("UPDATE dag_run SET state = 'failed', end_date = ?", [time(world.now())]);
  await callAndCommit(airflow.db, "outcomes", 1000, 1000);
  await world.deleteRuns();
}

describe("ids", () => {
  test.for([
    { newEvents: 1, isSweptBetween: false },
    { newEvents: 2, isSweptBetween: false },
    { newEvents: 3, isSweptBetween: false },
    { newEvents: 2, isSweptBetween: true },
  ])("that are given out again bring their events: %o", async ({ newEvents, isSweptBetween }) => {
    const world = await openWorld(airflow, byAlias);
    for (let event = 1; event <= 4; event++) await world.emit(aliased);
    expect(await world.step()).toEqual([1, 2, 3, 4]);
    await failAndDeleteRuns(world);
    await airflow.db.query("DELETE FROM asset_event WHERE id > 2");
    await world.setCounters();
    if (isSweptBetween) await world.tend();
    for (let event = 1; event <= newEvents; event++) await world.emit(aliased);
    expect(await world.step()).toEqual([3, 4, 5].slice(0, newEvents));
    await world.deleteRuns();
    expect([await failedEvents(), await ourRows()]).toEqual([2, { mark: 1, failed_run: 1 }]);
  });

  test("are not taken to have started again when the oldest event is from the future, and the newest is deleted", async () => {
    const world = await openWorld(airflow, byAlias);
    await world.emit({ asset: 2, skew: YEARS });
    await airflow.db.query("DELETE FROM asset_dag_run_queue");
    for (let event = 2; event <= 4; event++) await world.emit(aliased).then(() => world.step());
    await failAndDeleteRuns(world);
    await world.emit({ asset: 2 }).then(() => world.tend());
    await airflow.db.query("DELETE FROM asset_event WHERE id = 5");
    await world.tend();
    await world.emit(aliased);
    expect([await world.step(), await failedEvents()]).toEqual([[6], 3]);
  });

  test("of runs that jump by a thousand million are checked in one call", async () => {
    const world = await openWorld(airflow, direct);
    await world.emit().then(() => world.step());
    await world.setCounters(1e9);
    await world.emit().then(() => world.step());
    const tend = () => callAndCommit(airflow.db, "tend", "unconsumed", LOOKBACK);
    await tend();
    expect(Boolean((await tend()).more)).toBe(false);
  });
});

describe.each([-600, -90, 90, 600])("with Airflow's clock %i s ahead of the database's", (ahead) => {
  const open = () => openWorld(airflow, direct, { start: present() + ahead });
  const runsInTheFuture = (world) => count("dag_run WHERE run_after > ?", time(world.now()));

  test("the mark moves, and no event needs an exception", async () => {
    const world = await open();
    for (let event = 1; event <= 3; event++) {
      await world.emit().then(() => world.tend());
      expect([await world.step(), await world.exceptions()]).toEqual([[event], []]);
    }
  });

  test("neither the rest of a capped backlog, nor a late event, nor a replay waits for the other clock", async () => {
    const world = await open();
    const commit = await world.begin();
    for (let event = 2; event <= 4; event++) await world.emit();
    expect([await world.step(2), await world.step(2), await runsInTheFuture(world)]).toEqual([
      [2, 3],
      [4],
      0,
    ]);
    await commit().then(() => airflow.db.query("DELETE FROM asset_dag_run_queue"));
    await world.tend();
    expect([await world.step(), await runsInTheFuture(world)]).toEqual([[1], 0]);
    await callAndCommit(airflow.db, "replay", DAG, "[2]");
    expect([await world.step(), await runsInTheFuture(world)]).toEqual([[2], 0]);
  });

  test("a replay that fails is failed", async () => {
    const world = await open();
    await world.emit().then(() => world.step());
    await requeue(airflow.url, { dagId: DAG, eventIds: [1], again: true });
    expect(await world.step()).toEqual([1]);
    await airflow.db.query("UPDATE dag_run SET state = 'failed', end_date = ?", [time(world.now() + 1)]);
    expect(await failedEvents()).toBe(1);
  });
});

test("behind a producer whose clock is minutes ahead, only the events of those minutes need exceptions", async () => {
  const world = await openWorld(airflow, direct);
  for (let event = 1; event <= 12; event++) {
    await world.emit({ skew: 250 });
    expect(await world.step()).toEqual([event]);
    world.wait(100);
  }
  expect((await world.exceptions()).map(({ event_id }) => event_id)).toEqual([10, 11, 12]);
});

test.for([
  { swept: 0, skew: 0 },
  { swept: 1, skew: 0 },
  { swept: 1, skew: -3.5 },
])(
  "an event that a run took ahead of the sweep does not stand for one that commits later: %o",
  async ({ swept, skew }) => {
    const world = await openWorld(airflow, direct);
    await world.emit().then(() => world.step());
    world.wait(10);
    if (swept) await world.emit();
    await addEvents(airflow.db, { after: 2, count: 11_000, asset: "2" });
    await world.setCounters();
    const first = await world.emit();
    const commit = await world.begin({ skew });
    const last = await world.emit();
    expect(await world.step()).toEqual([...(swept ? [2] : []), first, last]);
    const late = await commit();
    await world.tend();
    expect([await world.step(), await summarise(airflow)]).toEqual([[late], []]);
    await world.emit().then(() => world.step());
    expect(await world.exceptions()).toEqual([]);
  },
);

test.runIf(engine !== "sqlite")(
  "a gap is kept for as long as its producer's transaction is open, and no longer",
  async () => {
    const world = await openWorld(airflow, direct, { lookback: 0 });
    const [slow, failing] = [await session(airflow), await session(airflow)];
    await world.emit();
    const commit = await world.begin({ session: slow });
    await world.begin({ session: failing });
    await world.emit();
    expect(await world.step()).toEqual([1, 4]);
    for (let round = 0; round < 3; round++) await world.tend();
    await commit();
    await world.tend();
    expect([await world.step(), await ourRows()]).toEqual([[2], { mark: 1, gap: 1 }]);
    await failing.query("ROLLBACK");
    await world.tend();
    expect(await ourRows()).toEqual({ mark: 1 });
  },
);

describe("prune", () => {
  async function withRowsInEachTable() {
    const world = await openWorld(airflow, direct);
    await world.emit().then(() => world.step());
    await failAndDeleteRuns(world);
    for (let event = 2; event <= 4; event++) await world.emit();
    await dismiss(airflow.url, { dagId: DAG, eventIds: [2, 3] });
    await world.prune();
    expect(await ourRows()).toEqual({ mark: 1, failed_run: 1, exception: 2, dismissal: 2 });
    return world;
  }

  test("deletes the rows of events that are gone, wherever they were", async () => {
    const world = await withRowsInEachTable();
    await airflow.db.query("DELETE FROM asset_event WHERE id IN (1, 3)");
    await world.prune();
    expect(await ourRows()).toEqual({ mark: 1, exception: 1, dismissal: 1 });
    expect(await world.step()).toEqual([4]);
  });

  test("deletes the rows of a Dag that is gone, unless its last run is still there", async () => {
    const world = await withRowsInEachTable();
    await world.step();
    await airflow.db.query("DELETE FROM dag WHERE dag_id = ?", [DAG]);
    await world.prune();
    expect(await ourRows()).toMatchObject({ mark: 1, dismissal: 2 });
    await world.deleteRuns();
    await world.prune();
    expect(await ourRows()).toEqual({});
  });

  test("gets past a Dag with more rows than a page has, and through them once their events are cleaned", async () => {
    const ids = Array.from({ length: 1100 }, (_, place) => place + 1);
    await airflow.load({
      references: [DAG, "other"].map((dag) => ({ dag, asset: 1 })),
      events: numbered(...ids),
    });
    await callAndCommit(airflow.db, "dismiss", DAG, JSON.stringify(ids.slice(1)), null, false);
    await callAndCommit(airflow.db, "dismiss", "other", "[1]", null, false);
    await airflow.db.query("DELETE FROM asset_event WHERE id = 1");
    await prune(airflow.db);
    expect(await ourRows()).toEqual({ exception: 1099, dismissal: 1099 });
    await airflow.db.query("DELETE FROM asset_event WHERE id < 1100");
    await prune(airflow.db);
    expect(await ourRows()).toEqual({ exception: 1, dismissal: 1 });
  });
});

test("in seeded days of such things every event comes once, and our tables shrink to the Dag's mark", async () => {
  const usual = [
    "emit",
    "emit",
    "emit",
    "begin",
    "begin",
    "commit",
    "step",
    "step",
    "step",
    "cap",
    "tend",
    "tend",
  ];
  const unusual = ["wait", "fromTheFuture", "deleteRuns", "deleteEvent", "jump", "restore", "reset"];
  const act = fc.record({
    name: fc.constantFrom(...usual, ...usual, ...unusual),
    asset: fc.constantFrom(1, 2, 3),
    skew: fc.constantFrom(0, 0, 0, -2.5, 2.5, -200, 200),
    some: fc.nat(4),
  });
  const day = fc.tuple(
    fc.constantFrom(-600, -90, 0, 90, 600),
    fc.array(act, { minLength: 50, maxLength: 50 }),
  );
  const numRuns = Number(
    process.env.ASSET_LINK_TEST_HISTORIES ?? (process.env.ASSET_LINK_TEST_FULL ? 200 : 5),
  );
  const { db } = airflow;
  // SQLite has one writer, so there a late commit is only played.
  const sessions =
    engine === "sqlite" ? [undefined, undefined] : [await session(airflow), await session(airflow)];
  const lookback = engine === "sqlite" ? LOOKBACK : 0;

  for (const [number, [ahead, acts]] of fc
    .sample(day, { seed: 20270103, numRuns, unbiased: true })
    .entries()) {
    const world = await openWorld(airflow, [{ asset: 1 }, { name: 2 }, { alias: 1 }], {
      start: present() + ahead,
      lookback,
    });
    const [owed, open] = [new Set<number>(), []];
    const eventOf = ({ asset, skew }) => ({ asset, skew, aliases: asset === 3 ? [1] : [] });
    async function step(cap = 0) {
      const events = (await world.step(cap)) ?? [];
      expect(
        events.filter((id) => !owed.delete(id)),
        `repeats on day ${number}`,
      ).toEqual([]);
      return events.length;
    }
    async function commitOne() {
      if (open.length === 0) return;
      const [commit, its] = open.shift();
      owed.add(await commit());
      sessions.push(its);
    }
    async function commitAll() {
      while (open.length > 0) await commitOne();
    }
    async function deleteEvents(condition: string) {
      await commitAll();
      for (const id of await db.column(`SELECT id FROM asset_event WHERE ${condition}`)) owed.delete(id);
      await db.query(`DELETE FROM asset_event WHERE ${condition}`);
    }
    /** Airflow's tables lose their newest rows, and ours do not. That takes some minutes. */
    async function goBack(events: number, runs: number) {
      await commitAll();
      const highest = async (table) => Number(await db.value(`SELECT MAX(id) FROM ${table}`));
      await deleteEvents(`id > ${(await highest("asset_event")) - events}`);
      await world.deleteRuns(`id > ${(await highest("dag_run")) - runs}`);
      await world.setCounters();
      world.wait(300);
    }
    const actions = {
      emit: async (drawn) => owed.add(await world.emit(eventOf(drawn))),
      fromTheFuture: (drawn) => actions.emit({ ...drawn, skew: YEARS }),
      async begin(drawn) {
        if (sessions.length === 0) return;
        const its = sessions.pop();
        open.push([await world.begin({ ...eventOf(drawn), session: its }), its]);
      },
      commit: commitOne,
      step: () => step(),
      cap: () => step(2),
      tend: () => world.tend(),
      wait: () => world.wait(7200),
      deleteRuns: () => world.deleteRuns(),
      deleteEvent: ({ some }) => deleteEvents(`id % 5 = ${some}`),
      jump: () => commitAll().then(() => world.setCounters(1e6)),
      restore: ({ some }) => goBack(some, some % 3),
      reset: () => goBack(1e9, 1e9),
    };
    await actions.emit({ asset: 1, skew: 0 }).then(actions.step);
    for (const drawn of acts) await actions[drawn.name](drawn);
    await commitAll();
    do await world.tend();
    while ((await step()) > 0 || (await world.tend(), await world.queued()).length > 0);
    expect([...owed], `left on day ${number}`).toEqual([]);

    world.wait(300);
    await deleteEvents(`timestamp > '${time(world.now())}'`);
    await actions.emit({ asset: 1, skew: 0 }).then(actions.step);
    await db.query("UPDATE asset_link_gap SET watched_until = ?", [time(0)]);
    await world.tend().then(world.prune);
    expect([[...owed], await ourRows()], `day ${number}`).toEqual([[], { mark: 1 }]);
  }
}, 600_000);
