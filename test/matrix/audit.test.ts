import { describe, expect, test } from "vitest";
import { audit, unlinkedEvents } from "../support/inspection.js";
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
      cause: null,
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
  ["with a partition key", { references, events: [{ id: 1, key: "k" }] }, ["stranded? 1 partition_key"]],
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
  expect(await summarise(airflow)).toEqual(["skipped? 2,3"]);
});

test("another Dag's links hide nothing and double nothing", async () => {
  const runs = [linked(1), linked(3), { id: 9, at: 3, dag: "Consumer", events: [1, 2] }];
  await airflow.load({ references, events: numbered(1, 2, 3), runs });
  expect(await summarise(airflow)).toEqual(["skipped? 2"]);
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

test("Dags are chosen and left out by patterns, in which only * is special", async () => {
  const names = ["a_b", "a-b", "a.b.c"];
  await airflow.db.insert(
    "dag",
    names.map((dag_id) => ({ dag_id, is_paused: false, is_stale: false })),
  );
  await airflow.add({
    references: [...names, DAG, "Consumer"].map((dag) => ({ asset: 1, dag })),
    events: numbered(1),
  });
  const found = async (options) => (await audit(airflow.url, options)).findings.map(({ dag_id }) => dag_id);
  expect(await found({ dags: ["a_b"] })).toEqual(["a_b"]);
  expect(await found({ dags: [DAG, "a_*"] })).toEqual(["a_b", DAG]);
  expect(await found({ dags: ["c*r"] })).toEqual([DAG]);
  expect(await found({ dags: ["a*"], skipDags: ["*.c", "a_b"] })).toEqual(["a-b"]);
  expect(await found({ skipDags: ["a*", "no_such_dag"] })).toEqual(["Consumer", DAG]);
  for (const unmatched of ["a?b", "a%", "[a]*", "z*", "é😀", ""])
    await expect(found({ dags: [DAG, unmatched] })).rejects.toThrow(`AL001: no Dag is named "${unmatched}"`);
});

test("a date includes its day, a printed time can be pasted back, and an age counts from now", async () => {
  const anHourAgo = new Date(Date.now() - 3_600_000).toISOString().replace("T", " ").replace("Z", "000");
  const events = [
    { id: 1, at: "2025-03-01 23:59:59.999999" },
    { id: 2, at: "2025-03-02 00:00:00.000001" },
    { id: 3, at: "2025-03-02 00:00:00.000002" },
    { id: 4, at: anHourAgo },
  ];
  await airflow.load({ references: [{ asset: 1, at: "2025-01-01 00:00:00.000000" }], events });
  expect(await summarise(airflow, { until: "2025-03-01" })).toEqual(["stranded? 1"]);
  expect(await summarise(airflow, { since: "2025-03-02", until: "2025-03-02" })).toEqual(["stranded? 2,3"]);
  const [{ earliest }] = (await audit(airflow.url, { since: "2025-03-02T01:00+01" })).findings;
  expect(await summarise(airflow, { since: earliest, until: earliest })).toEqual(["stranded? 2"]);
  expect(await summarise(airflow, { since: "24h" })).toEqual(["stranded? 4"]);
  expect(await summarise(airflow, { since: "30m" })).toEqual([]);
  for (const since of ["yesterday", "24", "2025-03-01T25:00", "99999999999d", new Date(Number.NaN)]) {
    await expect(audit(airflow.url, { since })).rejects.toMatchObject({ code: "AL002" });
  }
});

test("filters narrow by certainty and by kind, and a kind that cannot come up is refused", async () => {
  const runs = [
    { id: 1, at: 2, events: [2] },
    { id: 2, at: 3 },
  ];
  await airflow.load({ references, events: numbered(1, 2, 9), runs });
  expect(await summarise(airflow)).toEqual(["empty_run 2", "skipped 1", "stranded? 9"]);
  expect(await summarise(airflow, { certain: true })).toEqual(["empty_run 2", "skipped 1"]);
  expect(await summarise(airflow, { kinds: ["stranded", "empty_run"] })).toEqual([
    "empty_run 2",
    "stranded? 9",
  ]);
  for (const kind of ["stranding", "dropped_by_upgrade"]) {
    await expect(summarise(airflow, { kinds: [kind] })).rejects.toMatchObject({ code: "AL002" });
  }
});

test("the listing has every event that the audit counts, with payloads if asked", async () => {
  const extra = '{"n": 9007199254740993}';
  const events = [...numbered(1, 2, 3, 4, 5, 6, 7), { id: 8, extra }];
  await airflow.load({ references, events, runs: [linked(2, { created: 9 })] });
  const listed = [];
  for await (const event of unlinkedEvents(airflow.url, DAG, { extra: true })) listed.push(event);
  expect(listed.map(({ id, kind, certain }) => `${id} ${kind} ${certain}`)).toEqual([
    "1 skipped false",
    ...[3, 4, 5, 6, 7, 8].map((id) => `${id} stranded true`),
  ]);
  expect(listed.at(-1)).toMatchObject({ timestamp: iso(8), asset_name: "a1", extra });
  expect((await audit(airflow.url)).findings.map(({ count }) => count)).toEqual([6, 1]);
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
