// The record of deliveries: what it keeps, how it prunes itself, and who honours it.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  audit,
  dryRun,
  explain,
  link,
  linkCapped,
  linkUnconsumed,
  migrate,
  recordRun,
  requeue,
  status,
  uninstall,
  unlinkedEvents,
} from "../../src/index.js";
import { createAccount } from "../support/accounts.js";
import { addEvents, secondsIn, series } from "../support/bulk.js";
import { callAndCommit, callRaw, moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { type Airflow, freshAirflow, session, useAirflow } from "../support/fixture.js";
import { joined } from "../support/history.js";
import { cli } from "../support/programs.js";
import { readsOf } from "../support/reads.js";
import { RECORD_TABLES } from "../support/released.js";
import { DAG, numbered } from "../support/state.js";

const [oldest, airflow, queueEra] = ["3.0", "3.3", "3.4"].map((shape) => useAirflow(shape));
const references = [{ asset: 1 }];
const HOUR = 3600;
const UNCONSUMED = { rule: "unconsumed" } as const;

async function deliver({ add, db }: Airflow, ...runs) {
  for (const run of runs) {
    await add({ runs: [{ created: run.at, ...run }] });
    await callAndCommit(db, "record", run.id, 0);
  }
}

const deleteRuns = ({ db }: Airflow, ...ids: number[]) =>
  db.query(`DELETE FROM dag_run WHERE id IN (${ids.join()})`);
const rowsIn = ({ db }: Airflow, table: string) => db.value(`SELECT COUNT(*) FROM ${table}`).then(Number);

/** Twenty-one empty runs, the last of which comes late enough to fold all before it. */
async function age(database: Airflow, firstId: number, at: number) {
  for (let n = 0; n <= 20; n++)
    await deliver(database, { id: firstId + n, at: at + n + (n === 20 ? 2 * HOUR : 0) });
  await database.db.query(`DELETE FROM dag_run WHERE id >= ${firstId}`);
}

describe.each([
  { when: "while its list is kept", settle: async (_database: Airflow) => {} },
  { when: "once it is folded", settle: (database: Airflow) => age(database, 100, 10) },
])("a deleted run's events, $when", ({ settle }) => {
  async function deliverAndDelete(database: Airflow) {
    // Event 2 commits too late for the run.
    await database.load({ references, events: numbered(1, 2, 3) });
    await deliver(database, { id: 1, at: 1, created: 4, events: [1, 3] });
    await settle(database);
    await deleteRuns(database, 1);
  }

  test("do not come again under unconsumed, and its dry run and explain say so", async () => {
    await deliverAndDelete(airflow);
    await airflow.add({ events: numbered(4), runs: [{ id: 1, at: 4, name: "the id is taken again" }] });
    expect((await dryRun(airflow.url, 1, UNCONSUMED)).would_link).toBe(2);
    expect((await explain(airflow.url, 1, 3, UNCONSUMED)).reason).toBe("consumed_by_another_run");
    const db = await session(airflow);
    await moveToNewYork(db);
    await linkUnconsumed(db.driver, 1, false, HOUR);
    expect(await airflow.links(1)).toEqual([2, 4]);
  });

  test("take no place under a cap, though Airflow's own window takes them", async () => {
    await deliverAndDelete(airflow);
    await airflow.add({
      events: numbered(4, 5),
      runs: [2, 3].map((id) => ({ id, at: 5 })),
      queue: [{ at: 5 }],
    });
    expect(await linkCapped(airflow.url, 2, 2, true, true, HOUR)).toMatchObject({ linked: 2, more: true });
    expect(await airflow.links(2)).toEqual([2, 4]);
    await deleteRuns(airflow, 2);
    await linkCapped(airflow.url, 3, 2, true, false, HOUR);
    expect(await airflow.links(3)).toEqual([1, 2]);
  });

  test("are no finding and cannot be requeued, and the one that it missed stays certain", async () => {
    await deliverAndDelete(airflow);
    expect(await summarise(airflow)).toEqual(["stranded 2"]);
    expect((await callAndCommit(airflow.db, "requeue", DAG, 3, false, 0)).queued).toBe(0);
    const [dag] = (await requeue(airflow.url, { dagId: DAG, eventIds: [1, 3] })).dags;
    expect(dag).toMatchObject({ requeued: [2], undeliverable: [{ reason: "consumed", event_ids: [1, 3] }] });
  });

  test("come again under Airflow's window and 3.4's catchup, and the audit says so for good", async () => {
    for (const [database, options] of [
      [oldest, {}],
      [queueEra, { catchup: true }],
    ] as const) {
      await deliverAndDelete(database);
      await database.add({ runs: [{ id: 2, at: 3, created: 3 * HOUR }] });
      expect((await link(database.url, 2, options)).linked).toBe(3);
      expect(await summarise(database)).toEqual(["doubled 1,3"]);
      await age(database, 200, 4 * HOUR);
      await deleteRuns(database, 2);
      expect(await summarise(database)).toEqual(["doubled 1,3"]);
    }
  });

  test("say nothing of the events that get their ids after a reset", async () => {
    await deliverAndDelete(airflow);
    await airflow.db.query("DELETE FROM asset_event");
    await airflow.add({
      events: [1, 2, 3].map((id) => ({ id, at: 9 * HOUR })),
      runs: [{ id: 1, at: 9 * HOUR, name: "new" }],
    });
    expect((await linkUnconsumed(airflow.url, 1, true, HOUR)).linked).toBe(3);
  });
});

test("a run that was set back to queued does not make a pause's event certain", async () => {
  await oldest.load({ references, events: [{ id: 1 }, { id: 2, at: 50 }] });
  await deliver(oldest, { id: 1, at: 1, created: 2, events: [1] });
  await oldest.db.query("UPDATE dag_run SET queued_at = (SELECT MAX(timestamp) FROM asset_event)");
  expect(await summarise(oldest)).toEqual(["stranded? 2"]);
});

test("a run that was made without the record leaves what it may have had uncertain", async () => {
  await airflow.load({ references, events: numbered(1, 2, 3) });
  await deliver(airflow, { id: 1, at: 1, events: [1] });
  await airflow.add({ runs: [{ id: 2, at: 2, created: 2, events: [2] }] });
  await deliver(airflow, { id: 3, at: 3, events: [3] });
  await deleteRuns(airflow, 2);
  expect(await summarise(airflow)).toEqual(["skipped? 2"]);
});

test("the routine is safe to repeat, before the link and long after it, and refuses what it cannot keep", async () => {
  const runs = [
    { id: 1, at: 2 },
    { id: 2, at: 2, type: "manual" },
    { id: 3, at: 2, key: "k" },
  ];
  await airflow.load({ references, events: numbered(1, 2), runs });
  expect(await recordRun(airflow.url, 1, 0)).toBe(true);
  await link(airflow.url, 1);
  await recordRun(airflow.url, 1, 0);
  expect((await airflow.db.column("SELECT event_count FROM asset_link_run")).map(Number)).toEqual([2]);
  await age(airflow, 100, 10);
  await recordRun(airflow.url, 1, 0);
  expect((await summarise(airflow)).filter((finding) => finding.startsWith("doubled"))).toEqual([]);
  for (const [id, code] of [
    [2, "AL004"],
    [3, "AL004"],
    [4, "AL001"],
  ] as const)
    await expect(recordRun(airflow.url, id, 0)).rejects.toMatchObject({ code });
});

test("whatever runs take, in whatever order, the record knows just what was had and what was had twice", async () => {
  const event = fc.record({ asset: fc.constantFrom(1, 2, 3), at: fc.nat(12), aliased: fc.boolean() });
  const day = fc.tuple(
    fc.array(event, { minLength: 16, maxLength: 16 }),
    fc.array(fc.uniqueArray(fc.integer({ min: 1, max: 16 }), { maxLength: 2 }), {
      minLength: 44,
      maxLength: 44,
    }),
  );
  for (const [drawn, takings] of fc.sample(day, { seed: 1, numRuns: 4, unbiased: true })) {
    const events = drawn.map(({ aliased, ...each }, index) => ({
      ...each,
      id: index + 1,
      aliases: aliased ? [1] : [],
    }));
    const due = events.filter(({ asset, aliases }) => asset !== 3 || aliases.length > 0).map(({ id }) => id);
    await airflow.load({ references: [{ asset: 1 }, { name: 2 }, { alias: 1 }], events });
    const times = new Map<number, number>();
    for (const [index, taken] of takings.entries()) {
      // Thin, so that some events are never taken.
      const ids = index % 2 ? [] : taken.filter((id) => due.includes(id));
      await deliver(airflow, { id: index + 1, at: (index + 1) * HOUR, events: ids });
      for (const id of ids) times.set(id, (times.get(id) ?? 0) + 1);
    }
    await airflow.db.query("DELETE FROM dag_run");
    expect(await rowsIn(airflow, "asset_link_run")).toBeLessThan(10);

    const lost = [];
    for await (const { id } of unlinkedEvents(airflow.url, DAG)) lost.push(id);
    expect(new Set(lost)).toEqual(new Set(due.filter((id) => !times.has(id))));
    const { findings } = await audit(airflow.url, { kinds: ["doubled"] });
    expect(findings[0]?.count ?? 0).toBe([...times.values()].filter((n) => n > 1).length);
  }
});

/** Runs of one event each, `seconds` apart. Every second event is of another asset. */
async function addRuns({ db }: Airflow, count: number, seconds: number) {
  await db.query(
    `INSERT INTO asset_event (id, asset_id, extra, timestamp)
     SELECT n, 1 + n % 2, '{}', ${secondsIn(engine, `n * ${seconds / 2}`)} FROM ${series(engine, 2 * count)}`,
  );
  await db.query(
    `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
     SELECT n, '${DAG}', ${joined(engine, "run-", "n")}, 'asset_triggered', ${secondsIn(engine, `n * ${seconds}`)}
     FROM ${series(engine, count)}`,
  );
  await db.query("INSERT INTO dagrun_asset_event (dag_run_id, event_id) SELECT id, 2 * id FROM dag_run");
}

test("after a year the record is no larger than after a quarter", { timeout: 3_600_000 }, async () => {
  const runsADay = process.env.ASSET_LINK_TEST_FULL ? 1000 : 1;
  const [database, quarter] = [await freshAirflow("3.3"), 91 * runsADay];
  await database.add({ references });
  await addRuns(database, 4 * quarter, 2 * Math.floor(43_200 / runsADay));
  const largest = [0, 0, 0, 0];
  await database.db.begin();
  for (let id = 1; id <= 4 * quarter; id++) {
    await callRaw(database.db, "record", id, HOUR);
    if (id % 100 === 0) await database.db.query("COMMIT").then(() => database.db.begin());
    if (id % quarter > 0 && id % quarter < quarter - 25) continue;
    const rows = (await rowsIn(database, "asset_link_run")) + (await rowsIn(database, "asset_link_stretch"));
    const index = Math.floor((id - 1) / quarter);
    largest[index] = Math.max(largest[index], rows);
  }
  await database.db.query("COMMIT");
  console.log(`Rows at the end of each quarter, at ${runsADay} runs a day: ${largest.join(", ")}`);
  expect(largest[3]).toBeLessThanOrEqual(largest[0]);
  expect(await rowsIn(database, "asset_link_stretch")).toBe(1);
});

test("neither folding nor linking reads the history behind it", async () => {
  const database = await freshAirflow("3.3");
  const { db } = database;
  await database.add({ references: [{ asset: 1, at: "2025-01-01 00:00:00.000000" }] });
  await addEvents(db, { count: 20_030 });
  const addRun = async (id: number, after: number, last: number, madeAt: number) => {
    await db.query(`INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after, queued_at)
                    VALUES (${id}, '${DAG}', 'run-${id}', 'asset_triggered', ${secondsIn(engine, last)}, ${secondsIn(engine, madeAt)})`);
    await db.query(
      `INSERT INTO dagrun_asset_event SELECT ${id}, id FROM asset_event WHERE id > ${after} AND id <= ${last}`,
    );
  };
  await addRun(1, 0, 20_000, 20_000);
  await recordRun(database.url, 1, 0);
  for (let id = 2; id <= 22; id++) {
    await addRun(id, 19_998 + id, 19_999 + id, id < 22 ? 30_000 + id : 40_000);
    if (id < 22) await recordRun(database.url, id, 0);
  }
  const most = { postgres: 1000, mysql: 3000, sqlite: 150 }[engine];
  const fold = async () => {
    await callRaw(db, "record", 22, 0);
    expect([await rowsIn(database, "asset_link_run"), await rowsIn(database, "asset_link_stretch")]).toEqual([
      1, 1,
    ]);
  };
  expect(await readsOf(db, fold)).toBeLessThan(most);
  await addRun(23, 20_030, 20_030, 40_001);
  const linkRest = async () => expect((await callRaw(db, "unconsumed", 23, false, 60)).linked).toBe(9);
  expect(await readsOf(db, linkRest)).toBeLessThan(most);
});

test("a dropped table is made again, and uninstall says what it would discard", async () => {
  const database = await freshAirflow("3.3");
  await database.add({ references, events: numbered(1, 2) });
  await database.db.query("DROP TABLE asset_link_stretch");
  expect((await status(database.url)).ok).toBe(false);
  expect((await migrate(database.url)).restored).toEqual(["asset_link_record"]);
  await deliver(database, { id: 1, at: 1, events: [1] });
  await callAndCommit(database.db, "dismiss", DAG, "[2]", null, false);
  const { stdout } = await cli(["uninstall", "--dry-run"], { DATABASE_URL: database.url });
  expect(stdout).toContain("Would discard the record of deliveries to 1 Dag, and 1 dismissal.");
  expect(await uninstall(database.url)).toEqual({
    removed: expect.arrayContaining(RECORD_TABLES),
    discarded: { recorded_dags: 1, dismissals: 1 },
  });
});

test.runIf(engine !== "sqlite")(
  "an account with the grants from before the record links and audits as it did",
  async () => {
    const linker = await createAccount();
    const database = await freshAirflow("3.3", { install: false });
    await database.add({
      references,
      events: numbered(1, 2, 3),
      runs: [1, 2, 3].map((id) => ({ id, at: id })),
    });
    if (engine === "postgres")
      for (const set of ["call", "requeue"] as const) await linker.grant(database, set);
    else {
      const tables = await database.db.column("SHOW TABLES");
      for (const table of tables)
        await database.db.query(`GRANT SELECT, INSERT, UPDATE ON ${table} TO ${linker.name}`);
      await database.db.query(`GRANT EXECUTE ON ${database.name}.* TO ${linker.name}`);
    }
    await migrate(database.url);
    const url = linker.urlFor(database);
    expect((await link(url, 1)).linked).toBe(1);
    expect((await callAndCommit(await session(database, url), "requeue", DAG, 3, true, HOUR)).queued).toBe(1);
    expect((await linkCapped(url, 2, 1, true, true, HOUR)).linked).toBe(1);
    expect((await linkUnconsumed(url, 3, true, HOUR)).linked).toBe(1);
    expect([await recordRun(url, 3, 0), await summarise({ url })]).toEqual([false, []]);

    await linker.grant(database, engine === "mysql" ? "requeue" : "call");
    await linker.grant(database, "read");
    expect(await status(url)).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining("DELETE on asset_link_run")],
    });
    await linker.grant(database, "record");
    expect([await recordRun(url, 3, 0), (await status(url)).warnings]).toEqual([true, []]);
  },
);
