import { describe, expect, test } from "vitest";
import { audit } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { session, useAirflow } from "../support/fixture.js";
import { DAG, iso, numbered, queued } from "../support/state.js";

const airflow = useAirflow("3.3", { install: false });
const references = [{ asset: 1 }];
const linked = (id: number, more = {}) => ({ id, at: id, events: [id], ...more });

test("a finding has the Dag, count, span, the first five ids and advice, in UTC from any zone", async () => {
  const late = [7, 6, 5, 4, 3, 2].map((id) => ({ id, at: 5400 - id }));
  await airflow.load({ references, events: [{ id: 1 }, ...late], runs: [linked(1, { created: 5400 })] });
  const db = await session(airflow);
  await moveToNewYork(db);
  const zone = () =>
    db.value({ postgres: "SHOW TimeZone", mysql: "SELECT @@time_zone", sqlite: "SELECT 1" }[engine]);
  const before = await zone();
  expect((await audit(db.driver)).findings).toEqual([
    {
      kind: "stranded",
      dag_id: DAG,
      certain: true,
      count: 6,
      earliest: iso(5393),
      latest: iso(5398),
      event_ids: [7, 6, 5, 4, 3],
      dag_run_ids: [],
      partition_key: null,
      advice: expect.stringContaining("next trigger"),
    },
  ]);
  expect(await zone()).toBe(before);
});

test.each([
  ["from before the subscription", { references: [{ asset: 1, at: 1 }], runs: [linked(2)] }, []],
  ["of a Dag that is paused", { references, dags: { [DAG]: { is_paused: true } }, runs: [linked(1)] }, []],
  ["of a Dag that is stale", { references, dags: { [DAG]: { is_stale: true } } }, []],
  ["that wait with a queue row", { references, runs: [linked(1)], queue: [{}] }, []],
  ["of a partitioned Dag", { references, dags: { [DAG]: { timetable_partitioned: true } } }, []],
  ["with a partition key", { references, events: [{ id: 1, key: "k" }] }, []],
  [
    "that came after the last run cleared the queue",
    { references, runs: [linked(1, { created: 1.5 })] },
    ["stranded? 2"],
  ],
  ["older than the oldest run left", { references, runs: [linked(2)] }, ["skipped? 1"]],
  ["of a Dag with no run left", { references }, ["stranded? 1,2"]],
])("events %s are not called lost", async (_, state, expected) => {
  await airflow.load({ events: numbered(1, 2), ...state });
  expect(await summarise(airflow)).toEqual(expected);
});

test("an event that several routes bring is counted once, and only an alias's own events count", async () => {
  const events = [
    { id: 1 },
    { id: 2, aliases: [1, 2] },
    { id: 3, asset: 4, aliases: [1] },
    { id: 4, asset: 4 },
    { id: 5 },
  ];
  await airflow.load({
    references: [{ asset: 1 }, { name: 1 }, { alias: 1 }, { alias: 2 }],
    events,
    runs: [linked(1), linked(5)],
  });
  expect(await summarise(airflow)).toEqual(["skipped 2,3"]);
});

test("another Dag's links hide nothing and double nothing", async () => {
  const runs = [linked(1), linked(3), { id: 9, at: 3, dag: "Consumer", events: [1, 2] }];
  await airflow.load({ references, events: numbered(1, 2, 3), runs });
  expect(await summarise(airflow)).toEqual(["skipped 2"]);
});

test("a run over the limit is oversized", async () => {
  await airflow.load({ events: numbered(1, 2, 3), runs: [{ id: 7, at: 3, events: [1, 2, 3] }] });
  expect(await summarise(airflow, { oversized: 3 })).toEqual([]);
  expect((await audit(airflow.url, { oversized: 2 })).findings).toMatchObject([
    { kind: "oversized_run", count: 3, dag_run_ids: [7] },
  ]);
});

test("filters narrow by Dag and by time, both ends included", async () => {
  await airflow.load({
    references: [{ asset: 1 }, { asset: 1, dag: "Consumer" }],
    events: numbered(1, 2, 3, 4),
  });
  const span = { since: new Date(iso(2)), until: new Date(iso(3)) };
  expect((await audit(airflow.url, { dagId: "Consumer", ...span })).findings).toMatchObject([
    { dag_id: "Consumer", event_ids: [2, 3] },
  ]);
  await expect(audit(airflow.url, { dagId: "consumre" })).rejects.toMatchObject({ code: "AL001" });
});

test("a statement that outlasts the timeout is stopped, and the connection lives", async () => {
  await airflow.load({ references: [{ asset: 1, at: "2025-01-01 00:00:00.000000" }] });
  await addEvents(airflow.db, { count: 50_000 });
  await expect(audit(airflow.db.driver, { timeoutSeconds: 0.02 })).rejects.toMatchObject({ code: "AL010" });
  expect((await audit(airflow.db.driver)).findings).toMatchObject([{ count: 50_000 }]);
});

describe("on 3.4", () => {
  const newer = useAirflow("3.4", { install: false });

  test("each event has its own queue row, and an unqueued one may be from a pause", async () => {
    await newer.load({
      references,
      events: numbered(1, 2, 3, 4, 5, 6),
      runs: [linked(1), linked(4)],
      queue: queued(3, 6),
    });
    expect(await summarise(newer)).toEqual(["skipped? 2", "stranded? 5"]);
  });
});
