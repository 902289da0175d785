// Subscriptions that the schedule rows no longer show.
import { expect, test } from "vitest";
import { linkUnconsumed, recordRun } from "../../src/index.js";
import { callAndCommit } from "../support/callers.js";
import { summarise } from "../support/findings.js";
import { useAirflow } from "../support/fixture.js";
import { audit, requeue } from "../support/inspection.js";
import { DAG, iso, numbered, queued, utc } from "../support/state.js";

const [airflow, queueEra] = ["3.3", "3.4"].map((shape) => useAirflow(shape));
const remade = [{ asset: 1, at: 100 }];
const BURST = {
  references: remade,
  events: numbered(1, 2, 3),
  runs: [{ id: 1, at: 1, created: 4, events: [1] }],
};

test("known losses outlive the schedule rows, and can be requeued", async () => {
  await airflow.load(BURST);
  expect(await summarise(airflow)).toEqual(["stranded 2,3"]);
  expect(await summarise(airflow, { beforeUpgrade: true })).toEqual(["dropped_by_upgrade 2,3"]);
  expect((await requeue(airflow.url, { all: true })).dags).toMatchObject([{ requeued: [2, 3] }]);
  await queueEra.load(BURST);
  expect((await requeue(queueEra.url, { dagId: DAG, eventIds: [2] })).dags).toMatchObject([
    { requeued: [2] },
  ]);
});

test("events from while the Dag may have been off the asset are uncertain", async () => {
  await airflow.load({ ...BURST, events: numbered(1, 50) });
  expect(await summarise(airflow)).toEqual(["stranded? 50 earlier_subscription"]);
  await airflow.load({ ...BURST, events: [{ id: 1, aliases: [1] }, { id: 2 }] });
  expect(await summarise(airflow)).toEqual(["stranded? 2 earlier_subscription"]);
});

test("an asset that is new to the schedule brings none of its past", async () => {
  await airflow.load({
    ...BURST,
    references: [{ asset: 1 }, { asset: 2, at: 100 }],
    events: [{ id: 1 }, { id: 2, asset: 2 }],
  });
  expect(await summarise(airflow)).toEqual([]);
  expect((await callAndCommit(airflow.db, "requeue", DAG, 2, false, 0)).queued).toBe(0);
});

test("with every run deleted, the record still shows the subscription", async () => {
  await airflow.load({ ...BURST, references: [{ asset: 1 }] });
  await recordRun(airflow.url, 1, 0);
  await airflow.db.query("DELETE FROM dag_schedule_asset_reference");
  await airflow.add({ references: remade });
  await airflow.db.query("DELETE FROM dag_run");
  expect(await summarise(airflow)).toEqual(["stranded? 2,3 earlier_subscription"]);
  const { dags } = await requeue(airflow.url, { dagId: DAG, uncertain: true }, { rule: "unconsumed" });
  expect(dags).toMatchObject([{ requeued: [2, 3] }]);
  await airflow.add({ runs: [{ id: 2, at: 101 }] });
  await linkUnconsumed(airflow.url, 2, false, 3600);
  expect(await airflow.links(2)).toEqual([2, 3]);
});

test("requeue leaves the queue row that is a new Dag's only sign of it", async () => {
  await airflow.load({ references: remade, events: numbered(1, 2, 101), queue: [{ at: 1.1 }] });
  await requeue(airflow.url, { all: true }, { rule: "unconsumed" });
  await airflow.add({ runs: [{ id: 1, at: 101 }] });
  await linkUnconsumed(airflow.url, 1, false, 3600);
  expect(await airflow.links(1)).toEqual([1, 2, 101]);
});

test.each([
  { what: "is stale", references: [{ asset: 1 }], dags: { [DAG]: { is_stale: true } } },
  { what: "has no schedule rows", references: [], dags: {} },
])("events that are queued for a Dag that $what are reported", async ({ references, dags }) => {
  const state = {
    references,
    dags,
    events: numbered(1, 2, 3),
    runs: [{ id: 1, at: 1, created: 1, events: [1] }],
  };
  await airflow.load({ ...state, queue: [{ at: 2.1 }] });
  await queueEra.load({ ...state, queue: queued(2, 3) });
  for (const database of [airflow, queueEra])
    expect(await summarise(database)).toEqual(["stranded? 2,3 dag_gone"]);
});

test("a clean's forecast has a late event that no scheduler has seen, though the Dag's file is broken", async () => {
  await airflow.load({
    references: [{ asset: 1 }],
    events: [{ id: 1, at: 5 }],
    runs: [{ id: 1, at: 5, events: [1] }],
  });
  await recordRun(airflow.url, 1, 0);
  await airflow.db.query("UPDATE asset_link_mark SET since = ?", [utc(0)]);
  await airflow.add({ events: [{ id: 2, at: 4 }] });
  await airflow.db.query("DELETE FROM dag_schedule_asset_reference");
  const name = await airflow.db.value("SELECT name FROM asset WHERE id = 1");
  await airflow.db.query(
    "UPDATE dag SET is_stale = TRUE, has_import_errors = TRUE, asset_expression = ? WHERE dag_id = ?",
    [JSON.stringify({ all: [{ asset: { name } }] }), DAG],
  );
  const { findings } = await audit(airflow.url, { beforeClean: iso(9), rule: "unconsumed" });
  const destroyed = findings.filter(({ kind }) => kind === "destroyed_by_clean");
  expect(destroyed.flatMap(({ event_ids }) => event_ids)).toContain(2);
});
