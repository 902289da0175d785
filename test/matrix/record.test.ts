// The record of what Airflow's own rule has delivered.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  audit,
  link,
  linkUnconsumed,
  migrate,
  recordRun,
  requeue,
  status,
  uninstall,
  unlinkedEvents,
} from "../../src/index.js";
import { createAccount } from "../support/accounts.js";
import { callAndCommit } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { type Airflow, freshAirflow, useAirflow } from "../support/fixture.js";
import { cli } from "../support/programs.js";
import { RECORD_TABLES } from "../support/released.js";
import { DAG, numbered } from "../support/state.js";

const [oldest, airflow, queueEra] = ["3.0", "3.3", "3.4"].map((shape) => useAirflow(shape));
const references = [{ asset: 1 }];
const HOUR = 3600;

async function deliver({ add, db }: Airflow, ...runs) {
  for (const run of runs) {
    await add({ runs: [{ created: run.at, ...run }] });
    await callAndCommit(db, "record", run.id, 0);
  }
}

const deleteRuns = ({ db }: Airflow, ...ids: number[]) =>
  db.query(`DELETE FROM dag_run WHERE id IN (${ids.join()})`);

test("of replays whose runs are recorded together, one that fails is failed", async () => {
  await queueEra.load({ references, events: numbered(1, 2) });
  await deliver(queueEra, { id: 1, at: 2, events: [1, 2], state: "success" });
  await callAndCommit(queueEra.db, "replay", DAG, "[1, 2]");
  await queueEra.db.query("DELETE FROM asset_dag_run_queue");
  const runs = ["failed", "success"].map((state, place) => ({
    id: 2 + place,
    at: 1 + place,
    created: 5,
    ended: 6,
    events: [1 + place],
    state,
  }));
  await queueEra.add({ runs });
  await callAndCommit(queueEra.db, "record", 2, 0);
  expect(await callAndCommit(queueEra.db, "fates", DAG, false, false, 10)).toMatchObject({
    waiting: 0,
    failed: 1,
  });
});

describe("a deleted run's events", () => {
  async function deliverAndDelete(database: Airflow) {
    // Event 2 commits too late for the run.
    await database.load({ references, events: numbered(1, 2, 3) });
    await deliver(database, { id: 1, at: 1, created: 4, events: [1, 3] });
    await deleteRuns(database, 1);
  }

  test("do not come again under unconsumed, and the one that it missed does", async () => {
    await deliverAndDelete(airflow);
    await airflow.add({ events: numbered(4), runs: [{ id: 2, at: 4 }] });
    await linkUnconsumed(airflow.url, 2, false, HOUR);
    expect(await airflow.links(2)).toEqual([2, 4]);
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
      await deleteRuns(database, 2);
      expect(await summarise(database)).toEqual(["doubled 1,3"]);
    }
  });
});

test("a run that was set back to queued does not make a pause's event certain", async () => {
  await oldest.load({ references, events: [{ id: 1 }, { id: 2, at: 50 }] });
  await deliver(oldest, { id: 1, at: 1, created: 2, events: [1] });
  await oldest.db.query("UPDATE dag_run SET queued_at = (SELECT MAX(timestamp) FROM asset_event)");
  expect(await summarise(oldest)).toEqual(["stranded? 2"]);
});

test("a run that was made without the record is taken in with the next", async () => {
  await airflow.load({ references, events: numbered(1, 2, 3) });
  await deliver(airflow, { id: 1, at: 1, events: [1] });
  await airflow.add({ runs: [{ id: 2, at: 2, created: 2, events: [2] }] });
  await deliver(airflow, { id: 3, at: 3, events: [3] });
  await deleteRuns(airflow, 2);
  expect(await summarise(airflow)).toEqual([]);
});

test("the routine is safe to repeat, before the link and after it, and refuses what it cannot keep", async () => {
  const runs = [
    { id: 1, at: 2 },
    { id: 2, at: 2, type: "manual" },
    { id: 3, at: 2, key: "k" },
  ];
  await airflow.load({ references, events: numbered(1, 2), runs });
  expect(await recordRun(airflow.url, 1, 0)).toBe(true);
  await link(airflow.url, 1);
  await recordRun(airflow.url, 1, 0);
  await deleteRuns(airflow, 1);
  expect(await summarise(airflow)).toEqual([]);
  for (const [id, code] of [
    [2, "AL004"],
    [3, "AL004"],
    [1, "AL001"],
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

    const lost = [];
    for await (const { id } of unlinkedEvents(airflow.url, DAG)) lost.push(id);
    expect(new Set(lost)).toEqual(new Set(due.filter((id) => !times.has(id))));
    const { findings } = await audit(airflow.url, { kinds: ["doubled"] });
    expect(findings[0]?.count ?? 0).toBe([...times.values()].filter((n) => n > 1).length);
  }
});

test("a dropped table is made again, and uninstall says what it would discard", async () => {
  const database = await freshAirflow("3.3");
  await database.add({ references, events: numbered(1, 2) });
  await database.db.query("DROP TABLE asset_link_gap");
  expect((await status(database.url)).ok).toBe(false);
  expect((await migrate(database.url)).restored).toEqual(["asset_link_tables"]);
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
  "an account that may not use our tables is refused, and status names the rights",
  async () => {
    const linker = await createAccount();
    const database = await freshAirflow("3.3");
    await database.add({ references, events: numbered(1), runs: [{ id: 1, at: 1 }] });
    const tables = await database.db.column(
      `SELECT table_name FROM information_schema.tables WHERE table_schema = '${engine === "mysql" ? database.name : "public"}'`,
    );
    for (const table of tables.filter((name) => !RECORD_TABLES.includes(name)))
      await database.db.query(`GRANT ALL ON ${table} TO ${linker.name}`);
    if (engine === "mysql") await database.db.query(`GRANT EXECUTE ON ${database.name}.* TO ${linker.name}`);
    const url = linker.urlFor(database);
    await expect(linkUnconsumed(url, 1, true, HOUR)).rejects.toMatchObject({ code: "AL009" });
    expect((await status(url)).ok).toBe(false);

    await linker.grant(database, "call");
    expect([(await linkUnconsumed(url, 1, true, HOUR)).linked, (await status(url)).ok]).toEqual([1, true]);
  },
);
