// From delivered to processed: failed runs, replays, and withdrawing an event.
import { describe, expect, test } from "vitest";
import { linkQueueCapped, recordRun, waiting } from "../../src/index.js";
import { callAndCommit } from "../support/callers.js";
import { summarise } from "../support/findings.js";
import { useAirflow } from "../support/fixture.js";
import { audit, dismiss, explainDag, requeue } from "../support/inspection.js";
import { DAG, iso, numbered, queued, utc } from "../support/state.js";
import { LOOKBACK, openWorld } from "../support/world.js";

const [airflow, queueEra] = ["3.3", "3.4"].map((shape) => useAirflow(shape));
const direct = [{ asset: 1 }];
const again = (choice: object) => ({ dagId: DAG, again: true as const, ...choice });
const named = (...eventIds: number[]) => ({ dagId: DAG, eventIds });

const inUtc = (at: number | string) => utc(at) + (airflow.db.engine === "postgres" ? "+00" : "");
/** Ends the latest run, and lets a scheduler see that. */
async function endRun(
  state: string,
  at = new Date(Date.now() + 1).toISOString().replace(/T(.*)Z/, " $1000"),
) {
  const run = await airflow.db.value("SELECT MAX(id) FROM dag_run");
  await airflow.db.query("UPDATE dag_run SET state = ?, end_date = ? WHERE id = ?", [state, inUtc(at), run]);
  await callAndCommit(airflow.db, "outcomes", run, 1);
}

async function worldWithAFailedRun() {
  const world = await openWorld(airflow, direct);
  await world.emit();
  await world.emit();
  await world.step();
  await endRun("failed", utc(10));
  return world;
}

describe("a failed run's events", () => {
  test.each(["there", "deleted"])("come once more when asked, with the run %s", async (run) => {
    const world = await worldWithAFailedRun();
    if (run === "deleted") await world.deleteRuns();
    expect(await summarise(airflow)).toEqual(["failed_run 1,2"]);
    expect((await explainDag(airflow.url, DAG)).unprocessed).toMatchObject([
      { kind: "failed_run", event_ids: [1, 2] },
    ]);
    expect((await requeue(airflow.url, { all: true })).dags).toEqual([]);
    expect((await requeue(airflow.url, again({ failed: true }), { dryRun: true })).dags).toMatchObject([
      { requeued: [1, 2], next_run: [1, 2] },
    ]);
    expect(await world.step()).toBeUndefined();

    expect((await requeue(airflow.url, again({ failed: true }))).dags).toMatchObject([{ requeued: [1, 2] }]);
    expect((await requeue(airflow.url, again({ failed: true }))).dags).toMatchObject([
      { requeued: [], already_queued: [1, 2] },
    ]);
    expect((await waiting(airflow.url, DAG, true, 10)).events).toBe(2);
    expect(await world.step()).toEqual([1, 2]);
    await endRun("running");
    expect(await summarise(airflow)).toEqual([]);
    expect((await requeue(airflow.url, again({ failed: true }))).dags).toEqual([]);

    await endRun("success");
    expect(await summarise(airflow)).toEqual([]);
    await world.emit();
    expect(await world.step()).toEqual([3]);
    await world.deleteRuns();
    expect(await summarise(airflow)).toEqual([]);
  });

  test("are a finding again if the replay fails too, whichever run is left", async () => {
    const world = await worldWithAFailedRun();
    await requeue(airflow.url, again({ eventIds: [2] }));
    await world.step();
    await endRun("failed", "2037-01-01 00:00:00.000000");
    await world.deleteRuns();
    expect(await summarise(airflow)).toEqual(["failed_run 1,2"]);
  });

  test("are none once the run is cleared and succeeds, or they are dismissed", async () => {
    const world = await worldWithAFailedRun();
    expect((await dismiss(airflow.url, { dagId: DAG, until: iso(1) })).event_ids).toEqual([1]);
    expect(await summarise(airflow)).toEqual(["failed_run 2"]);
    await endRun("success");
    await world.deleteRuns();
    expect([await summarise(airflow), await airflow.db.query("SELECT * FROM asset_link_failed_run")]).toEqual(
      [[], []],
    );
  });

  test("hold back the safe cut-off, as do events that wait for a replay", async () => {
    await worldWithAFailedRun();
    const before = await audit(airflow.url, { beforeClean: iso(60) });
    expect(before.findings).toMatchObject([{ kind: "failed_run", count: 2 }]);
    expect((await audit(airflow.url, { beforeClean: before.safe_cutoff })).findings).toEqual([]);
    await endRun("success");
    await requeue(airflow.url, again({ eventIds: [2] }));
    expect(await summarise(airflow, { beforeClean: iso(60) })).toEqual(["destroyed_by_clean 2"]);
  });

  test("are noted a few runs at a time, from the newest down", async () => {
    const ids = Array.from({ length: 12 }, (_, index) => index + 1);
    await openWorld(airflow, direct);
    await airflow.add({
      events: numbered(...ids),
      runs: ids.map((id) => ({ id, at: id, events: [id], state: "failed" })),
    });
    expect((await callAndCommit(airflow.db, "outcomes", 99, 50)).next_run_id).toBe(2);
    expect((await callAndCommit(airflow.db, "outcomes", 2, 50)).next_run_id).toBeNull();
    await airflow.db.query("DELETE FROM dag_run");
    expect((await audit(airflow.url, { kinds: ["failed_run"] })).findings).toMatchObject([{ count: 12 }]);
  });
});

test.each([
  { references: direct, event: {} },
  { references: [{ alias: 1 }], event: { aliases: [1] } },
])(
  "a span comes again under the cap after its runs were cleaned, beside new events: %j",
  async ({ references, event }) => {
    const world = await openWorld(airflow, references);
    for (let emitted = 0; emitted < 5; emitted++) await world.emit(event);
    await world.step();
    await world.deleteRuns();
    await world.emit(event);
    expect((await requeue(airflow.url, again({ since: iso(2), until: iso(4) }))).dags).toMatchObject([
      { requeued: [2, 3, 4] },
    ]);
    expect([await world.step(2), await world.step(2), await world.step(2)]).toEqual([
      [2, 3],
      [4, 6],
      undefined,
    ]);
    expect(await summarise(airflow)).toEqual([]);
  },
);

test("a run that had yet to be recorded does not count as the replay", async () => {
  const world = await openWorld(airflow, direct);
  await world.emit();
  await world.stockStep();
  await requeue(airflow.url, again({ eventIds: [1] }));
  await world.tend();
  expect(await world.step()).toEqual([1]);
});

test("where a replay cannot work, it names the run to clear", async () => {
  const runs = [{ id: 1, at: 1, events: [1], state: "failed" }];
  await airflow.load({ references: direct, events: numbered(1), runs });
  const refusal = async () => (await requeue(airflow.url, again({ failed: true }))).dags[0].undeliverable;
  const explanation = expect.stringContaining("clear the run run-1");
  expect(await refusal()).toEqual([{ reason: "no_plugin", explanation, event_ids: [1] }]);
  await airflow.add({ dags: { [DAG]: { timetable_partitioned: true } } });
  expect(await refusal()).toEqual([{ reason: "partitioned", explanation, event_ids: [1] }]);
  expect((await callAndCommit(airflow.db, "replay", DAG, "[1]")).queued).toBe(0);
});

test.each([
  { dagId: DAG, failed: true },
  again({}),
  again({ until: iso(1) }),
  { dagId: DAG, fate: ["lost", "processed"] },
  { all: true, match: "orders" },
])("%j is refused", (target) =>
  expect(requeue(airflow.url, target)).rejects.toMatchObject({ code: "AL002" }),
);

describe("a dismissed event", () => {
  test("does not count towards a & b, until that is undone", async () => {
    const world = await openWorld(airflow, [{ asset: 1 }, { asset: 2 }]);
    const both = { all: ["a1", "a2"].map((name) => ({ asset: { name } })) };
    await airflow.add({ dags: { [DAG]: { asset_expression: JSON.stringify(both) } } });
    for (const asset of [1, 1, 2]) await world.emit({ asset });
    await dismiss(airflow.url, named(1));
    expect(await world.queued()).toEqual([1, 2]);
    await dismiss(airflow.url, named(2));
    expect(await world.queued()).toEqual([2]);
    await dismiss(airflow.url, named(2), { undo: true });
    expect([await world.queued(), await world.step()]).toEqual([
      [1, 2],
      [2, 3],
    ]);
  });

  test("starts no run, and a producer that found its queue row loses nothing", async () => {
    const world = await openWorld(airflow, direct);
    await world.emit();
    await world.step();
    await world.emit();
    const commit = await world.begin({ skew: 1000 });
    await dismiss(airflow.url, named(2));
    expect(await world.queued()).toEqual([]);
    await commit();
    await world.tend();
    expect(await world.step()).toEqual([3]);
  });

  test("that waits for a replay is withdrawn too", async () => {
    const world = await worldWithAFailedRun();
    await requeue(airflow.url, again({ failed: true }));
    await dismiss(airflow.url, named(1, 2));
    expect(await world.queued()).toEqual([]);
    await dismiss(airflow.url, named(2), { undo: true });
    expect(await world.step()).toEqual([2]);
  });

  test("that a run already has cannot be withdrawn, and the command says so", async () => {
    await airflow.load({
      references: direct,
      events: numbered(1),
      runs: [{ id: 1, at: 1, events: [1], state: "queued" }],
    });
    expect((await dismiss(airflow.url, named(1))).still_delivered).toEqual([1]);
  });
});

test("events that were owed when their asset left the schedule are reported, before and after the next run", async () => {
  const world = await openWorld(airflow, direct);
  for (let emitted = 0; emitted < 3; emitted++) await world.emit();
  await world.step(1);
  await airflow.db.query("UPDATE dag_schedule_asset_reference SET asset_id = 2");
  await airflow.db.query("DELETE FROM asset_dag_run_queue");
  await airflow.db.query("INSERT INTO dag_version (version_number, dag_id, created_at) VALUES (2, ?, ?)", [
    DAG,
    inUtc(4.5),
  ]);
  await world.emit();
  expect(await summarise(airflow)).toEqual(["stranded 2,3 left_schedule"]);
  await world.emit({ asset: 2 });
  expect(await world.step(1)).toEqual([5]);
  expect(await summarise(airflow)).toEqual(["skipped 2,3 left_schedule"]);
  expect((await explainDag(airflow.url, DAG)).unprocessed).toMatchObject([
    { kind: "lost", event_ids: [2, 3] },
  ]);
  await dismiss(airflow.url, named(2, 3));
  expect(await summarise(airflow)).toEqual([]);
});

describe("on 3.4", () => {
  async function load(state: object) {
    await queueEra.load({ references: direct, events: numbered(1, 2, 3), ...state });
    await callAndCommit(queueEra.db, "tend", "queue", LOOKBACK);
  }

  test("a replay obeys the cap, and is no doubled event", async () => {
    await load({ runs: [{ id: 1, at: 3, events: [1, 2, 3] }] });
    await requeue(queueEra.url, again({ since: iso(0) }));
    await queueEra.add({ runs: [{ id: 2, at: 9 }] });
    expect((await linkQueueCapped(queueEra.url, 2, 2, false)).more).toBe(true);
    await recordRun(queueEra.url, 2, LOOKBACK);
    await queueEra.add({ runs: [{ id: 3, at: 9 }] });
    await callAndCommit(queueEra.db, "queue", 3, true);
    await recordRun(queueEra.url, 3, LOOKBACK);
    expect([await queueEra.links(2), await queueEra.links(3), await queueEra.queue()]).toEqual([
      [1, 2],
      [3],
      [],
    ]);
    expect(await summarise(queueEra)).toEqual([]);
  });

  test("a dismissed event leaves the queue, catchup passes it over, and an undo puts it back", async () => {
    await load({ queue: queued(2, 3) });
    expect((await dismiss(queueEra.url, named(1, 2))).still_delivered).toEqual([]);
    expect(await queueEra.queue()).toEqual([3]);
    await queueEra.add({ runs: [{ id: 1, at: 9 }] });
    await callAndCommit(queueEra.db, "queue", 1, true);
    expect(await queueEra.links(1)).toEqual([3]);
    await dismiss(queueEra.url, named(1, 2), { undo: true });
    expect(await queueEra.queue()).toEqual([2]);
  });
});

test("on 3.4 a replay is spent by a run that has an id which SQLite has used before", async () => {
  const run = (id: number, created: number) => ({ id, at: 1, created, events: [1] });
  await queueEra.load({ references: direct, events: numbered(1), runs: [run(5, 2)] });
  await recordRun(queueEra.url, 5, LOOKBACK);
  await queueEra.db.query("DELETE FROM dag_run");
  await callAndCommit(queueEra.db, "replay", DAG, "[1]");
  await queueEra.add({ runs: [run(1, 9)] });
  await recordRun(queueEra.url, 1, LOOKBACK);
  expect(await queueEra.db.column("SELECT state FROM asset_link_exception")).toEqual(["replayed"]);
});
