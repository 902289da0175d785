// The routines behind the scheduler's metrics.
import { describe, expect, test } from "vitest";
import {
  dismiss,
  queueWaiting,
  linkUnconsumed,
  recordRun,
  tend,
  stranded,
  waiting,
} from "../../src/index.js";
import { createAccount } from "../support/accounts.js";
import { addEvents, secondsIn } from "../support/bulk.js";
import { moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { freshAirflow, session, useAirflow } from "../support/fixture.js";
import { holdStatistics } from "../support/history.js";
import { limit, readsOf } from "../support/reads.js";
import { DAG, iso, numbered, queued } from "../support/state.js";

const NOTHING = { events: 0, oldest: null };
const from = (events: number, at: number) => ({ events, oldest: iso(at) });

async function asDocumentedCaller(shape: string, state) {
  const account = engine === "sqlite" ? undefined : await createAccount();
  const airflow = await freshAirflow(shape);
  await airflow.add(state);
  if (!account) return airflow.url;
  await account.grant(airflow, "call");
  return account.urlFor(airflow);
}

describe.each(["3.0", "3.3"])("on Airflow %s", (shape) => {
  const airflow = useAirflow(shape);
  const burst = {
    references: [{ asset: 1 }],
    events: numbered(1, 2, 3),
    runs: [{ id: 1, at: 1, events: [1] }],
  };
  const ask = async (unconsumed = false) => ({
    stranded: await stranded(airflow.db.driver, 1, 1),
    waiting: await waiting(airflow.db.driver, DAG, unconsumed, 100),
  });

  test.each([
    ["a burst's later events", {}, [[1, 2]], from(2, 2)],
    ["a run that took all", { runs: [{ id: 1, at: 3 }] }, [], NOTHING],
    ["a new queue row", { queue: [{ at: 3 }] }, [], from(2, 2)],
    ["another asset's queue row", { queue: [{ asset: 2 }] }, [[1, 2]], from(2, 2)],
    ["another Dag's queue row", { queue: [{ dag: "Consumer" }] }, [[1, 2]], from(2, 2)],
    ["a later run", { runs: [...burst.runs, { id: 2, at: 2 }] }, [], from(1, 3)],
    ["a later manual run", { runs: [...burst.runs, { id: 2, at: 9, type: "manual" }] }, [[1, 2]], from(2, 2)],
    ["a pause", { dags: { [DAG]: { is_paused: true } } }, [[1, 2]], from(2, 2)],
    ["a pause with a queue", { dags: { [DAG]: { is_paused: true } }, queue: [{}] }, [], from(2, 2)],
    ["no run yet", { references: [{ asset: 1, at: 1.5 }], runs: [], queue: [{ at: 2 }] }, [], from(2, 2)],
    ["a reference by name", { references: [{ name: 1 }] }, [], from(2, 2)],
  ])("%s", async (_, change, strandedByRun, waits) => {
    await airflow.load({ ...burst, ...change });
    expect(await ask()).toEqual({ stranded: strandedByRun, waiting: waits });
  });

  test("an alias counts its own events, and two routes count an event once", async () => {
    const events = [{ id: 2 }, { id: 3, aliases: [1, 2] }, { id: 4, aliases: [1] }];
    await airflow.load({ references: [{ alias: 1 }, { alias: 2 }], events, runs: [{ id: 1, at: 1 }] });
    await airflow.db.query("INSERT INTO asset_alias_asset (alias_id, asset_id) VALUES (1, 1), (2, 1)");
    expect(await ask()).toEqual({ stranded: [[1, 2]], waiting: from(2, 3) });
    await airflow.add({ references: [{ asset: 1 }] });
    expect(await ask()).toEqual({ stranded: [[1, 3]], waiting: from(3, 2) });
  });

  test.runIf(shape >= "3.2")(
    "an event with a partition key starts no run, but the next one takes it",
    async () => {
      await airflow.load({ ...burst, events: [{ id: 1 }, { id: 2, key: "k" }, { id: 3 }] });
      expect(await ask()).toEqual({ stranded: [[1, 1]], waiting: from(2, 2) });
    },
  );

  test("under the unconsumed rule, what a run took does not wait, and an event that committed late does", async () => {
    await airflow.load({ ...burst, events: numbered(1, 3), runs: [{ id: 1, at: 1 }] });
    await linkUnconsumed(airflow.url, 1, true, 60);
    expect((await ask(true)).waiting).toEqual(NOTHING);
    await airflow.add({ events: numbered(2) });
    await tend(airflow.url, "unconsumed", 60);
    expect((await ask(true)).waiting).toEqual(from(1, 2));
  });

  test("nor does what was dismissed, or went to a run that is gone", async () => {
    const runs = [...burst.runs, { id: 2, at: 2, events: [2] }];
    await airflow.load({ ...burst, events: numbered(1, 2, 3, 4), runs, queue: [{ at: 4 }] });
    await recordRun(airflow.url, 2, 3600);
    await airflow.db.query("DELETE FROM dag_run WHERE id = 2");
    await dismiss(airflow.url, { dagId: DAG, eventIds: [3] });
    for (const unconsumed of [true, false]) expect((await ask(unconsumed)).waiting).toEqual(from(1, 4));
  });

  test("each run in the range has its own count, in the hour that New York repeats", async () => {
    const dags = [DAG, "Consumer", "other"];
    await airflow.load({
      references: dags.map((dag) => ({ dag, asset: 1 })),
      events: numbered(1000, 3700, 4000),
      runs: [1000, 3700, 0].map((at, index) => ({ id: index + 1, at, dag: dags[index] })),
    });
    const db = await session(airflow);
    await moveToNewYork(db);
    expect(Object.fromEntries(await stranded(db.driver, 1, 2))).toEqual({ 1: 2, 2: 1 });
    expect(await waiting(db.driver, DAG, false, 100)).toEqual(from(2, 3700));
  });

  test.runIf(shape === "3.3")("the documented grants suffice, and wrong calls are refused", async () => {
    const url = await asDocumentedCaller(shape, burst);
    expect([await stranded(url, 1, 1), await waiting(url, DAG, false, 1)]).toEqual([[[1, 2]], from(1, 2)]);
    expect(await waiting(url, "no such Dag", false, 1)).toEqual(NOTHING);
    await expect(waiting(url, DAG, false, -1)).rejects.toMatchObject({ code: "AL002" });
    await expect(queueWaiting(url, DAG, 1)).rejects.toMatchObject({ code: "AL003" });
  });

  test.runIf(shape === "3.3")("neither history nor a backlog is read", async () => {
    const { db } = airflow;
    await airflow.load({
      references: [{ asset: 1, at: "2025-01-01 00:00:00.000000" }],
      runs: [{ id: 1, at: 0 }],
    });
    await holdStatistics(db);
    await addEvents(db, { count: 60_000 });
    const readsAfter = async (seconds: number, work) => {
      await db.query(`UPDATE dag_run SET run_after = ${secondsIn(engine, seconds)}`);
      return readsOf(db, work);
    };
    const strandsTwo = async () => expect(await stranded(db.driver, 1, 1)).toEqual([[1, 2]]);
    const countsTen = async () => expect((await waiting(db.driver, DAG, false, 10)).events).toBe(10);
    expect(await readsAfter(59_998, strandsTwo)).toBeLessThan(limit);
    expect(await readsAfter(30_000, countsTen)).toBeLessThan(limit);
  });
});

describe("on Airflow 3.4", () => {
  test("the Dag's queued events wait, unless it has had them", async () => {
    const url = await asDocumentedCaller("3.4", {
      events: numbered(1, 2, 3, 4),
      runs: [{ id: 1, at: 1, events: [1] }],
      queue: [...queued(1, 2, 3).map((row) => ({ ...row, at: row.event })), { event: 4, dag: "Consumer" }],
    });
    expect(await queueWaiting(url, DAG, 100)).toEqual(from(2, 2));
    expect(await queueWaiting(url, DAG, 1)).toEqual(from(1, 2));
    expect(await queueWaiting(url, "other", 100)).toEqual(NOTHING);
    await expect(stranded(url, 1, 1)).rejects.toMatchObject({ code: "AL003" });
    await expect(waiting(url, DAG, false, 1)).rejects.toMatchObject({ code: "AL003" });
  });
});
