import fc from "fast-check";
import { expect, test } from "vitest";
import { dismiss } from "../../src/index.js";
import { createAccount, PLAIN_PASSWORD } from "../support/accounts.js";
import { airflowTables } from "../support/airflow-tables.js";
import { engine } from "../support/context.js";
import { freshAirflow, useAirflow } from "../support/fixture.js";
import { explainDag } from "../support/inspection.js";
import { cli } from "../support/programs.js";
import { DAG, iso, numbered, queued } from "../support/state.js";

const [oldest, queueEra] = ["3.0", "3.4"].map((shape) => useAirflow(shape, { install: false }));
const references = [{ asset: 1 }];
const asset = (id: number) => ({ asset: { name: `a${id}`, uri: `s3://a${id}` } });
const withColumns = (columns) => ({ dags: { [DAG]: { max_active_runs: 1, ...columns } } });
const scheduled = (condition) => withColumns({ asset_expression: JSON.stringify(condition) });

async function load(airflow, state, ...statements: string[]) {
  await airflow.load({ references, ...state });
  await airflow.db.query("INSERT INTO asset_active SELECT name, uri FROM asset");
  await airflow.db.query("INSERT INTO serialized_dag (dag_id, created_at) VALUES (?, CURRENT_TIMESTAMP)", [
    DAG,
  ]);
  for (const statement of statements) await airflow.db.query(statement);
}

const TWIN = "INSERT INTO asset (id, name, uri) VALUES (4, 'a1', 's3://elsewhere')";
const oneQueued = { events: numbered(1), queue: [{ event: 1, at: 1 }] };
const three = { ...oneQueued, references: [{ asset: 1 }, { asset: 2 }, { asset: 3 }] };

const ON_ANY_RELEASE: [string, string[], object, ...string[]][] = [
  ["an idle Dag", [], {}],
  [
    "a Dag that is about to run",
    [],
    { ...three, ...scheduled({ any: [asset(1), { all: [asset(2), asset(3)] }] }) },
  ],
  [
    "an unmet condition",
    ["waiting_for_assets"],
    { ...three, ...scheduled({ all: [asset(1), { any: [asset(2), asset(3)] }] }) },
  ],
  [
    "a condition that an alias and a reference meet",
    [],
    {
      ...oneQueued,
      references: [{ alias: 1 }, { uri: 1 }],
      ...scheduled({ all: [{ alias: { name: "x1" } }, { asset_ref: { uri: "s3://a1" } }] }),
    },
    "INSERT INTO asset_alias_asset VALUES (1, 1)",
  ],
  [
    "several causes at once",
    ["paused", "stale", "import_errors", "not_serialized"],
    withColumns({ is_paused: true, is_stale: true, has_import_errors: true }),
    "DELETE FROM serialized_dag",
  ],
  [
    "a full Dag",
    ["max_active_runs"],
    { ...withColumns({}), runs: [{ id: 1, at: 0, type: "manual", state: "running" }] },
  ],
  ["a Dag on a clock", ["no_asset_schedule"], { references: [] }],
  [
    "an inactive twin",
    ["inactive_asset"],
    { references: [] },
    TWIN,
    `INSERT INTO dag_schedule_asset_reference (asset_id, dag_id, created_at) VALUES (4, '${DAG}', CURRENT_TIMESTAMP)`,
  ],
  [
    "a producer on the twin",
    ["inactive_asset"],
    {},
    TWIN,
    "INSERT INTO task_outlet_asset_reference (asset_id, dag_id, task_id) VALUES (4, 'other', 'emit')",
  ],
  ["a twin that nothing uses", [], {}, TWIN],
  ["a mistyped reference", ["unresolved_reference"], { references: [{ name: 9 }] }],
  [
    "a reference that has left the condition",
    [],
    { references: [{ asset: 1 }, { name: 9 }], ...scheduled(asset(1)) },
  ],
  [
    "a stale Dag that has lost its schedule's rows",
    ["stale"],
    { references: [], ...withColumns({ is_stale: true, asset_expression: JSON.stringify(asset(1)) }) },
  ],
  ["an event with no queue row", ["not_queued"], { events: numbered(1) }],
];
const ON_LATER_RELEASES: typeof ON_ANY_RELEASE = [
  ["a draining Dag", ["draining"], withColumns({ is_draining: true })],
  ["a stale flag", ["marked_as_full"], withColumns({ exceeds_max_non_backfill: true })],
  [
    "a gated Dag",
    ["time_schedule"],
    withColumns({ timetable_asset_gated: true, next_dagrun_create_after: "2037-01-01 00:00:00" }),
  ],
  [
    "a gated Dag that is due",
    [],
    withColumns({ timetable_asset_gated: true, next_dagrun_create_after: "2020-01-01 00:00:00" }),
  ],
  [
    "a queued event that a run has",
    ["waiting_for_assets"],
    {
      ...three,
      events: [{ id: 1 }, { id: 2, asset: 2 }],
      runs: [{ id: 1, at: 1, events: [1] }],
      queue: [{ event: 1 }, { event: 2, asset: 2 }],
      ...scheduled({ all: [asset(1), asset(2)] }),
    },
  ],
  ["an event with a key", ["partition_key"], { events: [{ id: 1, key: "k" }] }],
  [
    "another team's event",
    ["team"],
    { events: [{ id: 1, from: "other" }], teams: { [DAG]: "ours", other: "theirs" } },
  ],
  [
    "a partitioned Dag",
    ["incomplete_partition", "no_partition_key"],
    {
      ...withColumns({ timetable_partitioned: true }),
      events: [{ id: 1, key: "k" }, { id: 2 }],
      partitions: [{ id: 1, events: [1] }],
    },
  ],
];

for (const [shape, airflow, cases] of [
  ["3.0", oldest, ON_ANY_RELEASE],
  ["3.4", queueEra, [...ON_ANY_RELEASE, ...ON_LATER_RELEASES]],
] as const) {
  test.each(cases)(`on ${shape}, %s is held back by %j`, async (_, expected, state, ...statements) => {
    await load(airflow, state, ...statements);
    expect((await explainDag(airflow.url, DAG)).blocked_by).toEqual(expected);
  });
}

test("a condition of any shape is met just when its logic says so", async () => {
  const { condition } = fc.letrec<{ condition: object }>((tie) => {
    const members = fc.array(tie("condition"), { minLength: 1, maxLength: 3 });
    const leaf = fc.integer({ min: 1, max: 3 }).map(asset);
    return {
      condition: fc.oneof({ maxDepth: 4 }, leaf, fc.record({ all: members }), fc.record({ any: members })),
    };
  });
  const isMet = ({ all, any, asset }, names) =>
    all?.every((part) => isMet(part, names)) ??
    any?.some((part) => isMet(part, names)) ??
    names.includes(asset.name);
  const wide = { all: [...Array(11).fill(asset(1)), { all: Array(11).fill(asset(2)) }, asset(3)] };
  const verdicts = new Set();
  for (const ids of [[1], [1, 3], [1, 2, 3]]) {
    const events = ids.map((id) => ({ id, asset: id }));
    await load(oldest, { ...three, events, queue: ids.map((id) => ({ asset: id, at: id })) });
    for (const tree of [wide, ...fc.sample(condition, { seed: ids.length, numRuns: 8 })]) {
      await oldest.db.query("UPDATE dag SET asset_expression = ?", [JSON.stringify(tree)]);
      const met = isMet(
        tree as never,
        ids.map((id) => `a${id}`),
      );
      expect((await explainDag(oldest.url, DAG)).blocked_by, JSON.stringify(tree)).toEqual(
        met ? [] : ["waiting_for_assets"],
      );
      verdicts.add(met);
    }
  }
  expect(verdicts.size).toBe(2);
});

test.each([
  ["all it needs", { all: [asset(1), asset(2)] }, [], ["no_producer"], []],
  ["one of two ways", { any: [asset(1), asset(2)] }, [], [], ["no_producer"]],
  ["fed from outside", { all: [asset(1), asset(2)] }, [{ id: 1, asset: 2 }], [], ["no_producer"]],
])("an asset with no producer that is %s", async (_, condition, events, certain, possible) => {
  const airflow = await freshAirflow("3.3", { install: false });
  await airflow.db.query("CREATE TABLE asset_watcher (asset_id INTEGER, trigger_id INTEGER)");
  await load(
    airflow,
    {
      references: [{ asset: 1 }, { asset: 2 }],
      events,
      runs: [{ id: 1, at: 1, events: events.map(({ id }) => id) }],
      ...scheduled(condition),
    },
    "INSERT INTO task_outlet_asset_reference (asset_id, dag_id, task_id) VALUES (1, 'other', 'emit')",
  );
  expect(await explainDag(airflow.url, DAG)).toMatchObject({
    blocked_by: certain,
    possible: possible.map((cause) => ({ cause, explanation: expect.stringContaining('"a2"') })),
  });
});

test("a paused producer is certain only while the asset's last event is its own", async () => {
  const airflow = await freshAirflow("3.3", { install: false });
  await airflow.db.query("CREATE TABLE asset_watcher (asset_id INTEGER, trigger_id INTEGER)");
  const outlet =
    "INSERT INTO task_outlet_asset_reference (asset_id, dag_id, task_id) VALUES (1, 'other', 'emit')";
  const state = { dags: { other: { is_paused: true } }, runs: [{ id: 1, at: 1, events: [1] }] };
  await load(airflow, { ...state, events: [{ id: 1, from: "other" }] }, outlet);
  expect(await explainDag(airflow.url, DAG)).toMatchObject({ blocked_by: ["producer_off"], possible: [] });
  await load(airflow, { ...state, events: [{ id: 1 }] }, outlet);
  expect(await explainDag(airflow.url, DAG)).toMatchObject({
    blocked_by: [],
    possible: [{ cause: "producer_off" }],
  });
});

test.runIf(engine !== "sqlite")("what the narrowed grants hide is only possible", async () => {
  const reader = await createAccount(PLAIN_PASSWORD);
  const airflow = await freshAirflow("3.3", { install: false });
  await load(
    airflow,
    oneQueued,
    "CREATE TABLE job (id INTEGER, job_type VARCHAR(30), state VARCHAR(20), latest_heartbeat TIMESTAMP NULL)",
    "INSERT INTO job VALUES (1, 'SchedulerJob', 'running', '2020-01-01 00:00:00')",
  );
  for (const table of Object.keys(airflowTables(engine, "3.3"))) {
    if (!/team|bundle|tag/.test(table)) await airflow.db.query(`GRANT SELECT ON ${table} TO ${reader.name}`);
  }
  expect((await explainDag(airflow.url, DAG)).blocked_by).toEqual(["no_scheduler"]);
  expect(await explainDag(reader.urlFor(airflow), DAG)).toMatchObject({
    blocked_by: [],
    possible: [{ cause: "no_scheduler" }, { cause: "passed_over" }],
  });
});

test("the command says what waits on each asset, and since when", async () => {
  await load(queueEra, {
    references: [{ asset: 1 }, { asset: 2 }],
    events: numbered(1, 2, 3),
    runs: [{ id: 1, at: 1, events: [1] }],
    queue: queued(2, 3),
    ...scheduled({ all: [asset(1), asset(2)] }),
  });
  const explained = (...more: string[]) => cli(["explain", "--url", queueEra.url, "--dag", ...more]);
  expect(JSON.parse((await explained(DAG, "--json")).stdout)).toMatchObject({
    dag_id: DAG,
    blocked_by: ["waiting_for_assets"],
    assets: [
      { name: "a1", queued: true, waiting: 2, waiting_since: iso(2), last_event_at: iso(3) },
      { name: "a2", queued: false, waiting: 0, waiting_since: null, last_event_at: null },
    ],
  });
  expect((await explained(DAG)).stdout).toContain("a2 (s3://a2): nothing waits; not queued; no event yet");
});

test("a dismissed event does not wait", async () => {
  const airflow = await freshAirflow("3.3");
  await load(airflow, {
    events: numbered(1, 2, 3),
    runs: [{ id: 1, at: 1, events: [1] }],
    queue: [{ at: 2 }],
  });
  await dismiss(airflow.url, { dagId: DAG, eventIds: [2] });
  expect((await explainDag(airflow.url, DAG)).assets).toMatchObject([{ waiting: 1, waiting_since: iso(3) }]);
});

test.each(["consumre", "", "😀"])("no Dag is named %j", async (name) => {
  await expect(explainDag(oldest.url, name)).rejects.toMatchObject({ code: "AL001" });
});
