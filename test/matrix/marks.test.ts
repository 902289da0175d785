// What a Dag is owed: its mark, the exceptions to it, and the sweep that finds late events.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { audit, dryRun, explain, linkUnconsumed, recordRun, requeue, status } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { callAndCommit, callRaw } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { freshAirflow, session, useAirflow } from "../support/fixture.js";
import { DAG, numbered, utc } from "../support/state.js";
import { LOOKBACK, openWorld } from "../support/world.js";

const airflow = useAirflow("3.3");
const direct = [{ asset: 1 }];

describe.each([
  { route: "an asset", references: direct, event: {} },
  { route: "a name", references: [{ name: 1 }], event: {} },
  { route: "a URI", references: [{ uri: 1 }], event: {} },
  { route: "an alias", references: [{ alias: 1 }], event: { aliases: [1] } },
])("through $route", ({ references, event }) => {
  test("an event that commits behind the mark, and whose queue row a run took, gets a run of its own", async () => {
    const world = await openWorld(airflow, references);
    await world.emit(event);
    const commit = await world.begin(event);
    await world.emit(event);
    expect(await world.step()).toEqual([1, 3]);
    await commit();
    expect(await world.queued()).toEqual([]);
    await world.tend();
    expect([await world.exceptions(), await summarise(airflow)]).toEqual([
      [{ event_id: 2, state: "owed" }],
      [],
    ]);
    expect([await world.step(), await world.exceptions()]).toEqual([[2], []]);
  });

  test("an event that commits behind the mark is owed, though the Dag's file breaks before the sweep", async () => {
    const world = await openWorld(airflow, references);
    const [commit, commitOfOther] = [await world.begin(event), await world.begin({ asset: 2, aliases: [2] })];
    await world.emit(event);
    expect(await world.step()).toEqual([3]);
    await commit().then(commitOfOther);
    const alias = await airflow.db.value("SELECT name FROM asset_alias WHERE id = 1");
    const condition = JSON.stringify({ all: event.aliases ? [{ alias: { name: alias } }] : [] });
    await airflow.db.query("UPDATE dag SET has_import_errors = TRUE, asset_expression = ?", [condition]);
    for (const kind of ["", "_name", "_uri", "_alias"])
      await airflow.db.query(`DELETE FROM dag_schedule_asset${kind}_reference`);
    await world.tend();
    expect(await world.exceptions()).toEqual([{ event_id: 1, state: "owed" }]);
  });

  test("a deleted run's events do not come again, and are no finding", async () => {
    const world = await openWorld(airflow, references);
    await world.emit(event);
    await world.step();
    await world.deleteRuns();
    expect(await summarise(airflow)).toEqual([]);
    expect((await requeue(airflow.url, { dagId: DAG, eventIds: [1] })).dags).toMatchObject([
      { undeliverable: [{ reason: "consumed" }] },
    ]);
    await world.emit(event);
    await airflow.add({ runs: [{ id: 1, at: 9, name: "the id is taken again" }] });
    expect((await dryRun(airflow.url, 1)).would_link).toBe(1);
    expect((await explain(airflow.url, 1, 1)).reason).toBe("consumed_by_another_run");
    await linkUnconsumed(airflow.url, 1, true, LOOKBACK);
    expect(await airflow.links(1)).toEqual([2]);
  });
});

test("with no scheduler to tend, a late event goes with the next run", async () => {
  const world = await openWorld(airflow, direct);
  await airflow.db.query("DELETE FROM asset_link_scheduler");
  const commit = await world.begin();
  await world.emit();
  await world.step();
  await commit();
  await world.emit();
  expect(await world.step()).toEqual([1, 3]);
});

test("a queue row that a user deleted, or that a pause never wrote, is not given back", async () => {
  const world = await openWorld(airflow, direct);
  await world.emit();
  await world.step();
  await world.emit();
  await world.tend();
  await airflow.db.query("DELETE FROM asset_dag_run_queue");
  await airflow.add({ dags: { [DAG]: { is_paused: true } }, events: [{ id: 50 }] });
  await world.tend();
  await airflow.add({ dags: { [DAG]: { is_paused: false } } });
  await world.tend();
  expect(await world.queued()).toEqual([]);
  await world.emit();
  expect(await world.step()).toEqual([2, 3, 50]);
});

test("what Airflow left while it linked alone is delivered, with no other trigger, and nothing twice", async () => {
  const world = await openWorld(airflow, direct);
  await world.emit();
  await world.step();
  const late = await world.begin();
  for (let burst = 0; burst < 3; burst++) await world.emit();
  expect(await world.stockStep()).toEqual([3]);
  await late();
  await airflow.db.query("DELETE FROM asset_dag_run_queue");
  await world.tend();
  expect([await world.step(), await world.exceptions()]).toEqual([[2, 4, 5], []]);
});

test("if the runs that Airflow made alone have been cleaned, their events are uncertain and do not come again", async () => {
  const world = await openWorld(airflow, direct);
  await world.emit();
  await world.step();
  for (let run = 2; run <= 3; run++) await world.emit().then(() => world.stockStep());
  await world.deleteRuns("id < 3");
  await world.emit();
  expect([await world.step(), await summarise(airflow)]).toEqual([[4], ["skipped? 2"]]);
});

test("a Dag that is deleted and made again starts afresh, and one whose file was broken does not", async () => {
  for (const [isDeleted, expected] of [
    [true, [4]],
    [false, [2, 3, 4]],
  ] as const) {
    const world = await openWorld(airflow, direct);
    const addVersion = (version_number, at) =>
      airflow.db.insert("dag_version", [
        { dag_id: DAG, version_number, created_at: utc(at) + (engine === "postgres" ? "+00" : "") },
      ]);
    await addVersion(1, -1);
    await world.emit();
    await world.step();
    await world.deleteRuns();
    await airflow.db.query("DELETE FROM dag_schedule_asset_reference");
    if (isDeleted) await airflow.db.query("DELETE FROM dag_version");
    await addVersion(2, 100);
    const events = [20, 30, 101].map((at, index) => ({ id: index + 2, at }));
    await airflow.add({ references: [{ asset: 1, at: 100 }], events, queue: [{ at: 101 }] });
    expect(await world.step()).toEqual(expected);
  }
});

test.for([
  { definedAt: 25, expected: [2, 3] },
  { definedAt: 100.5, expected: [3] },
])(
  "a first run reaches back past new schedule rows to the Dag's last change, at $definedAt",
  async ({ definedAt, expected }) => {
    await openWorld(airflow, []);
    const at = utc(definedAt) + (engine === "postgres" ? "+00" : "");
    await airflow.db.insert("serialized_dag", [{ dag_id: DAG, created_at: at, last_updated: at }]);
    await airflow.db.query(`UPDATE dag SET asset_expression = '{"all": [{"asset": {"name": "a1"}}]}'`);
    const events = [20, 30, 101].map((at, index) => ({ id: index + 1, at }));
    await airflow.add({ references: [{ asset: 1, at: 100 }], events });
    const { findings } = await audit(airflow.url, { beforeClean: new Date() });
    expect(new Set(findings.flatMap(({ event_ids }) => event_ids))).toEqual(new Set(expected));
    await airflow.add({ runs: [{ id: 1, at: 101 }] });
    await linkUnconsumed(airflow.url, 1, false, LOOKBACK);
    expect(await airflow.links(1)).toEqual(expected);
  },
);

test("the marks say nothing of the events that get their ids after a reset", async () => {
  const world = await openWorld(airflow, [{ asset: 1 }, { alias: 1 }]);
  for (let burst = 0; burst < 3; burst++) await world.emit();
  await world.step();
  await world.deleteRuns();
  await airflow.db.query("DELETE FROM asset_event");
  const events = [
    { id: 1, at: 900 },
    { id: 2, at: 901, asset: 2, aliases: [1] },
  ];
  await airflow.add({ events, queue: [{ at: 900 }] });
  expect(await world.step()).toEqual([1, 2]);
});

test("where ids go in steps, each gap is watched, and forgotten after the lookback", async () => {
  const world = await openWorld(airflow, direct);
  const gaps = () => airflow.db.value("SELECT COUNT(*) FROM asset_link_gap").then(Number);
  await airflow.add({
    events: numbered(...Array.from({ length: 1200 }, (_, n) => 3 * n + 3)),
    queue: [{ at: 3 }],
  });
  await world.step();
  expect(await gaps()).toBe(1200);
  await airflow.add({ events: numbered(4) });
  for (let round = 0; round < 3; round++) await world.tend();
  expect(await world.step()).toEqual([4]);
  await airflow.db.query(
    "UPDATE asset_link_gap SET watched_until = (SELECT MIN(timestamp) FROM asset_event)",
  );
  for (let round = 0; round < 4; round++) await world.tend();
  expect(await gaps()).toBe(0);
});

test("after a long stop, the sweep catches up in slices, and passes over nothing", async () => {
  const { db } = await freshAirflow("3.3");
  await callAndCommit(db, "tend", "unconsumed", LOOKBACK);
  await addEvents(db, { count: 25_000, payloadBytes: 2 });
  await db.query("DELETE FROM asset_event WHERE id = 24000");
  const slices = [];
  for (let more = true; more; ) {
    ({ more } = await callAndCommit(db, "tend", "unconsumed", LOOKBACK));
    slices.push(Number(await db.value("SELECT swept_id FROM asset_link_progress")));
  }
  expect(slices).toEqual([10_000, 20_000, 25_000]);
  expect((await db.column("SELECT first_id FROM asset_link_gap")).map(Number)).toEqual([24_000]);
});

test.runIf(engine !== "sqlite")(
  "beside a scheduler that hangs with the sweep's lock, another links, and loses nothing",
  async () => {
    const world = await openWorld(airflow, direct);
    await world.emit();
    const commit = await world.begin();
    await world.emit();
    await world.step();
    await commit();
    await airflow.add({ queue: [{ at: 2 }] });
    const hanging = await session(airflow);
    await hanging.begin();
    await callRaw(hanging, "tend", "unconsumed", LOOKBACK);
    await world.tend();
    expect([await world.step(), await world.queued()]).toEqual([undefined, [1]]);
    await world.emit();
    expect(await world.step()).toEqual([4]);
    // A scheduler asks for the newest runs by an id that no run can have.
    expect((await callAndCommit(airflow.db, "outcomes", Number.MAX_SAFE_INTEGER, 200)).next_run_id).toBe(
      await airflow.db.value("SELECT MAX(id) FROM dag_run"),
    );
    await world.deleteRuns("id = 1");
    await hanging.query("COMMIT");
    await world.tend();
    expect([await world.step(), await world.exceptions()]).toEqual([[2], []]);
  },
);

describe.runIf(engine !== "sqlite").each([0, 5])(
  "with a cap of %i, while another transaction holds",
  (cap) => {
    test.each(["asset_link_progress", "asset_link_gap"])(
      "%s, late events arrive, and once",
      async (table) => {
        const world = await openWorld(airflow, [{ asset: 1 }, { alias: 1 }]);
        const throughAlias = { asset: 2, aliases: [1] };
        const commits = [
          await world.begin(),
          await world.begin(throughAlias),
          await world.begin({ asset: 3 }),
        ];
        for (const event of [{}, throughAlias]) await world.emit(event);
        expect(await world.step(cap)).toEqual([4, 5]);
        const holder = await session(airflow);
        await holder.begin();
        await holder.query(`SELECT * FROM ${table} FOR UPDATE`);
        for (const commit of commits) await commit();
        await world.tend();
        expect(await world.step(cap)).toEqual([1, 2]);
        await world.deleteRuns("id = 2");
        await world.emit();
        expect(await world.step(cap)).toEqual([6]);
        await holder.query("COMMIT");
        await world.tend();
        await world.emit();
        expect([await world.step(cap), await world.exceptions()]).toEqual([[7], []]);
      },
    );
  },
);

test("locked_dags names the Dags whose mark or owed events another transaction holds", async () => {
  const world = await openWorld(airflow, direct);
  await world.emit().then(() => world.step());
  await callAndCommit(airflow.db, "replay", DAG, "[1]");
  const locked = async () => JSON.parse((await callAndCommit(airflow.db, "locked_dags")).dag_ids);
  expect(await locked()).toEqual([]);
  for (const table of engine === "sqlite" ? [] : ["asset_link_mark", "asset_link_exception"]) {
    const holder = await session(airflow);
    await holder.begin();
    await holder.query(`SELECT * FROM ${table} FOR UPDATE`);
    expect(await locked()).toEqual([DAG]);
    await holder.query("ROLLBACK");
  }
});

test.each([
  { left: { name: 1 }, condition: { asset: { name: "a2" } }, kept: { asset: 2 } },
  { left: { uri: 1 }, condition: { asset_ref: { name: "a2" } }, kept: { name: 2 } },
  { left: { alias: 1 }, condition: { asset_ref: { uri: "s3://a2" } }, kept: { uri: 2 } },
  { left: { asset: 1 }, condition: { alias: { name: "x2" } }, kept: { alias: 2 } },
])("the row $left, which the Dag's condition no longer names, brings no event", async (each) => {
  const world = await openWorld(airflow, [each.left, each.kept]);
  await airflow.db.query("UPDATE dag SET asset_expression = ?", [JSON.stringify({ any: [each.condition] })]);
  const [old, current] = [
    { asset: 1, aliases: [1] },
    { asset: 2, aliases: [2] },
  ];
  const commit = await world.begin(old);
  for (const event of [old, current]) await world.emit(event);
  expect(await world.step()).toEqual([3]);
  await commit();
  for (const event of [old, current]) await world.emit(event);
  expect([await world.step(5), await summarise(airflow)]).toEqual([[5], []]);
});

test("a first run starts where the Dag subscribed, and not at a row that Airflow has left behind", async () => {
  await openWorld(airflow, [
    { name: 1, at: 1 },
    { asset: 2, at: 5 },
  ]);
  await airflow.db.query(`UPDATE dag SET asset_expression = '{"any": [{"asset": {"name": "a2"}}]}'`);
  await airflow.add({ events: [3, 7].map((id) => ({ id, at: id, asset: 2 })), runs: [{ id: 1, at: 7 }] });
  await linkUnconsumed(airflow.url, 1, false, LOOKBACK);
  expect(await airflow.links(1)).toEqual([7]);
});

test("status says whether the schedulers protect the events", async () => {
  const protection = async () => (await status(airflow.url)).protection;
  expect(await protection()).toMatchObject({ is_protected: false, rule: null, noted_at: null });
  await callAndCommit(airflow.db, "tend", "unconsumed", LOOKBACK);
  expect(await protection()).toMatchObject({ is_protected: true, rule: "unconsumed" });
  await callAndCommit(airflow.db, "tend", "stock", LOOKBACK);
  expect(await protection()).toMatchObject({ is_protected: false, rule: "stock" });
  await airflow.load({ events: numbered(1) });
  await airflow.db.query("INSERT INTO asset_link_scheduler SELECT 'unconsumed', timestamp FROM asset_event");
  expect(await protection()).toMatchObject({
    is_protected: false,
    explanation: expect.stringContaining("since 2026-11-01"),
  });
  await expect(callAndCommit(airflow.db, "tend", "lossless", 0)).rejects.toMatchObject({ code: "AL002" });
});

test("recording a run again, cleared or not, finds nothing doubled", async () => {
  const world = await openWorld(airflow, direct);
  for (let run = 1; run <= 2; run++) await world.emit().then(() => world.step());
  await airflow.db.query("UPDATE dag_run SET clear_number = 1, queued_at = CURRENT_TIMESTAMP");
  for (const run of [1, 2, 1]) await recordRun(airflow.url, run, LOOKBACK);
  expect([await summarise(airflow), await world.exceptions()]).toEqual([[], []]);
});

test.each([false, true])(
  "in seeded days every event comes once (with spells of Airflow alone: %s)",
  async (hasFaults) => {
    const event = fc.record({ asset: fc.constantFrom(1, 2, 3), skew: fc.constantFrom(0, 0, -2.5, 2.5) });
    const kinds = ["emit", "emit", "begin", "begin", "commit", "commit", "step", "step", "cap", "tend"];
    const act = fc.tuple(fc.constantFrom(...kinds, hasFaults ? "stock" : "delete"), event);
    const days = fc.sample(fc.array(act, { minLength: 50, maxLength: 50 }), {
      seed: 20261231,
      numRuns: process.env.ASSET_LINK_TEST_FULL ? 200 : 6,
      unbiased: true,
    });
    for (const [day, acts] of days.entries()) {
      const world = await openWorld(airflow, [{ asset: 1 }, { name: 2 }, { alias: 1 }]);
      const [open, emitted, had] = [[], [await world.emit()], new Set(await world.step())];
      const take = (events = []) => {
        expect(
          events.filter((id) => had.has(id)),
          `repeats on day ${day}`,
        ).toEqual([]);
        for (const id of events) had.add(id);
        return events.length;
      };
      for (const [kind, drawn] of acts) {
        const each = { ...drawn, aliases: drawn.asset === 3 ? [1] : [] };
        if (kind === "emit") emitted.push(await world.emit(each));
        if (kind === "begin") open.push(await world.begin(each));
        if (kind === "commit" && open.length > 0) emitted.push(await open.shift()());
        if (kind === "step") take(await world.step());
        if (kind === "cap") take(await world.step(2));
        if (kind === "tend") await world.tend();
        if (kind === "delete") await world.deleteRuns();
        // Airflow's own window may repeat events.
        if (kind === "stock") for (const id of (await world.stockStep()) ?? []) had.add(id);
      }
      for (const commit of open) emitted.push(await commit());
      do await world.tend();
      while (take(await world.step()) > 0 || (await world.tend(), await world.queued()).length > 0);
      expect(had, `day ${day}`).toEqual(new Set(emitted));
      if (hasFaults) continue;
      expect(await summarise(airflow), `day ${day}`).toEqual([]);
      // A late event may have been delivered ahead of the mark. It keeps its row until the next run passes it.
      const last = await world.emit({ skew: 2.5 });
      expect([await world.step(), await world.exceptions()], `day ${day}`).toEqual([[last], []]);
    }
  },
  600_000,
);
