// On Airflow 3.4 a long pause is stored as one row, and every view and command treats its events as if each had its own.
import { beforeEach, describe, expect, test } from "vitest";
import { audit, dismiss, events, fates, requeue } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { callAndCommit, callRaw } from "../support/callers.js";
import { freshAirflow, useAirflow } from "../support/fixture.js";
import { holdStatistics } from "../support/history.js";
import { readsOf, rowsRead } from "../support/reads.js";
import { DAG, LONG_AGO, numbered, queued } from "../support/state.js";
import { prune } from "../support/world.js";

const airflow = useAirflow("3.4");
const range = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, place) => first + place);
const count = async (table: string) =>
  Number(await airflow.db.value(`SELECT COUNT(*) FROM asset_link_${table}`));

const tend = () => callAndCommit(airflow.db, "tend", "queue", 3600);

async function withFate(fate: string) {
  const ids = [];
  for await (const { id } of events(airflow.db.driver, { dagId: DAG }, { fate })) ids.push(id);
  return ids;
}

/** A run that succeeds with these events. */
async function deliver(id: number, events: number[]) {
  await airflow.add({ runs: [{ id, at: Math.max(...events), created: 100 + id, state: "success", events }] });
  await airflow.db.query("DELETE FROM asset_dag_run_queue");
  await callAndCommit(airflow.db, "record", id, 3600);
}

describe.each([
  { route: "an asset", references: [{ asset: 1 }], event: {} },
  { route: "a name", references: [{ name: 1 }], event: {} },
  { route: "an alias", references: [{ alias: 1 }], event: { aliases: [1] } },
])("through $route", ({ references, event }) => {
  /** Event 2 was queued before the pause, and 50 after it. Event 20 is for no Dag. */
  async function pause() {
    await airflow.load({ references, events: [{ id: 1, ...event }] });
    await airflow.db.query("INSERT INTO asset_alias_asset (alias_id, asset_id) VALUES (1, 1)");
    await deliver(1, [1]).then(tend);
    await airflow.add({
      events: range(2, 50).map((id) => (id === 20 ? { id, asset: 2 } : { id, ...event })),
    });
    await deliver(2, [2, 50]);
    await airflow.db.query("DELETE FROM dag_run WHERE id = 2");
    return range(3, 49).filter((id) => id !== 20);
  }

  test("its events are paused, and those of the run around it are processed though the run is gone", async () => {
    const paused = await pause();
    expect([await count("pause"), await count("exception")]).toEqual([1, 2]);
    expect([await withFate("paused"), await withFate("processed"), await withFate("lost")]).toEqual([
      paused,
      [1, 2, 50],
      [],
    ]);
    expect(await fates(airflow.db.driver, DAG, true, false, 1000)).toMatchObject({
      paused: paused.length,
      lost: 0,
    });
    expect((await audit(airflow.url)).findings.map((finding) => [finding.count, finding.certain])).toEqual([
      [paused.length, false],
    ]);
  });

  test("they can be dismissed, and requeued once", async () => {
    const paused = await pause();
    await dismiss(airflow.url, { dagId: DAG, eventIds: paused.slice(0, 40) });
    expect(await fates(airflow.db.driver, DAG, true, false, 10)).toMatchObject({ paused: 6 });
    await requeue(airflow.url, { dagId: DAG, fate: "paused" });
    expect([await airflow.queue(), await withFate("waiting")]).toEqual([paused.slice(40), paused.slice(40)]);
    await deliver(3, paused.slice(40));
    await airflow.db.query("DELETE FROM dag_run WHERE id = 3");
    expect([await withFate("paused"), (await audit(airflow.url)).findings]).toEqual([[], []]);
    await dismiss(airflow.url, { dagId: DAG, eventIds: [3], undo: true });
    expect(await withFate("paused")).toEqual([3]);
  });

  test("it goes with its last event", async () => {
    await pause();
    await airflow.add({ events: [{ id: 60, asset: 2 }] });
    for (const [upTo, rows] of [
      [40, 1],
      [50, 0],
    ]) {
      await airflow.db.query(`DELETE FROM asset_event WHERE id <= ${upTo}`);
      await prune(airflow.db);
      expect([await count("pause"), await count("exception")]).toEqual([rows, rows]);
    }
  });
});

describe("while the schedulers watch", () => {
  const setPaused = (isPaused: boolean) => airflow.db.query(`UPDATE dag SET is_paused = ${isPaused}`);
  const findings = async () =>
    (await audit(airflow.url)).findings
      .map((finding) => [finding.event_ids, finding.certain])
      .sort((a, b) => Number(a[1]) - Number(b[1]));
  const remakeSchedule = (at: number) =>
    airflow.db
      .query("DELETE FROM dag_schedule_asset_reference")
      .then(() => airflow.add({ references: [{ asset: 1, at }] }));

  /** Event 2 comes in a pause, and 3 is queued after it. */
  beforeEach(async () => {
    await airflow.load({ references: [{ asset: 1 }], events: [{ id: 1 }] });
    await deliver(1, [1]).then(tend);
    await setPaused(true);
    await airflow.add({ events: [{ id: 2 }] }).then(tend);
    await setPaused(false).then(tend);
    await airflow.add({ events: [{ id: 3 }], queue: queued(3) }).then(tend);
  });

  test("an event whose queue row is deleted is certainly lost, before and after the next run", async () => {
    await airflow.db.query("DELETE FROM asset_dag_run_queue");
    for (const next of [4, 5]) {
      expect([await withFate("paused"), await withFate("lost")]).toEqual([[2], [3]]);
      expect(await findings()).toEqual([
        [[2], false],
        [[3], true],
      ]);
      await airflow.add({ events: [{ id: next }], queue: queued(next) }).then(tend);
      await deliver(next - 2, [next]);
    }
    await requeue(airflow.url, { all: true });
    expect(await airflow.queue()).toEqual([3]);
  });

  test("a broken file loses events for certain, and leaves those of the pause as they were", async () => {
    await airflow.db.query("DELETE FROM asset_dag_run_queue");
    await airflow.add({ events: [{ id: 4 }] });
    await remakeSchedule(5).then(tend);
    expect([await withFate("paused"), await withFate("lost")]).toEqual([[2], [3, 4]]);
    expect(await findings()).toEqual([
      [[2], false],
      [[3, 4], true],
    ]);
  });

  test("a pause that begins and ends between two rounds is seen, and a long one is one row", async () => {
    await airflow.add({ events: numbered(4, 5, 6), queue: queued(4, 6) }).then(tend);
    await setPaused(true);
    for (const id of [7, 8, 9]) await airflow.add({ events: [{ id }] }).then(tend);
    expect([await withFate("paused"), await count(`seen_pause WHERE dag_id = '${DAG}'`)]).toEqual([
      [2, 5, 7, 8, 9],
      3,
    ]);
  });

  test("what comes while they are away is not certain", async () => {
    await deliver(2, [3]);
    await airflow.db.query(
      "UPDATE asset_link_scheduler SET noted_at = (SELECT MIN(timestamp) FROM asset_event)",
    );
    await airflow.add({ events: [{ id: 4 }] });
    await remakeSchedule(5).then(tend).then(tend);
    expect((await findings()).flatMap(([, certain]) => certain)).not.toContain(true);
    expect([await withFate("paused"), await withFate("lost")]).toEqual([[2], [4]]);
  });
});

test("the events of a run that has yet to be recorded are not taken for a pause's", async () => {
  await airflow.load({ references: [{ asset: 1 }], events: [{ id: 1 }] });
  await deliver(1, [1]).then(tend);
  await airflow.add({ events: range(2, 50).map((id) => ({ id })), runs: [{ id: 2, at: 49, events: [49] }] });
  await deliver(3, [50]);
  await airflow.db.query("DELETE FROM dag_run WHERE id = 2");
  expect(await withFate("paused")).toEqual(range(2, 48));
});

test("recording the first run after it reads no more for a pause that is ten times as long", async () => {
  async function readsAfter(count: number) {
    const { db, add } = await freshAirflow("3.4");
    await holdStatistics(db);
    await add({ references: [{ asset: 1, at: 400 * LONG_AGO }] });
    await addEvents(db, { count });
    await callAndCommit(db, "tend", "queue", 3600);
    await add({ runs: [{ id: 1, at: 1, events: [count] }] });
    return readsOf(db, () => callRaw(db, "record", 1, 3600), rowsRead);
  }
  const short = await readsAfter(2000);
  expect(await readsAfter(20_000)).toBeLessThan(2 * short);
});
