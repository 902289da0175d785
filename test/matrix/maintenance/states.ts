// What every routine is called on, and with. Extend these when the test names a statement that no call reaches.
import { callbacksOf, insertOfCallback, PLACEHOLDER } from "../../support/callbacks.js";
import { DAG, numbered, queued } from "../../support/state.js";

/** Run 1 has its events, run 2 is new, and run 3 is new and partitioned. */
const RUNS = [
  { id: 1, at: 1, events: [1], state: "failed" },
  { id: 2, at: 5 },
  { id: 3, at: 6, key: "k" },
];

const DIRECT = {
  references: [{ asset: 1 }],
  events: numbered(1, 2, 3, 4),
  runs: RUNS,
  queue: queued(2),
  partitions: [{ id: 1, events: [2, 3] }],
};

const EVERY_ROUTE = {
  references: [{ asset: 1 }, { alias: 1 }, { name: 2 }, { uri: 3 }],
  events: [{ id: 1 }, { id: 2, aliases: [1] }, { id: 3, asset: 2, from: "other" }, { id: 4, asset: 3 }],
  runs: RUNS,
  queue: queued(2),
};

const tend = { routine: "tend", rule: "unconsumed" };
const link = (dag_run_id: number) => ({ routine: "unconsumed", dag_run_id, catchup: true });
const sql = (...statements: string[]) => statements.map((statement) => ({ statement }));
const redefine = sql(
  `INSERT INTO dag_version (version_number, dag_id, created_at) SELECT 1, '${DAG}', MAX(timestamp) FROM asset_event`,
);

/** Run 1 has taken events 1 and 4 and the queue, and only then have 2 and 5 committed. Airflow alone has made run 4. */
const afterARace = (more = {}) => ({
  rows: { ...EVERY_ROUTE, events: numbered(1, 4), runs: [{ id: 1, at: 1 }], ...more },
  first: [
    tend,
    link(1),
    { add: { events: [...numbered(2, 5), { id: 6, asset: 2 }], runs: [{ id: 2, at: 5 }] } },
  ],
});

const OLD_GAPS = {
  rows: { references: [{ asset: 1 }], events: numbered(1, 3, 60), runs: RUNS.slice(0, 2) },
  first: [tend, ...sql("UPDATE asset_link_gap SET watched_until = (SELECT MIN(timestamp) FROM asset_event)")],
};

/**
 * `rows` is as in support/state.ts. `first` lists calls, further rows to `add` and statements, which are committed beforehand.
 * `rights` makes the caller an account that has only those on the tables. Another transaction holds the rows of `locked`,
 * or has added those of `uncommitted`.
 * On MySQL, with `lockError` each insert into our tables fails with that number, as it would a second later behind a lock.
 */
export const STATES = [
  { name: "an asset", shape: "3.0", rows: { ...DIRECT, runs: RUNS.slice(0, 2), partitions: [] } },
  { name: "an asset and a partition", shape: "3.3", rows: DIRECT },
  {
    name: "an event from the future",
    shape: "3.0",
    rows: {
      references: [{ asset: 1 }],
      events: [{ id: 3, at: "2037-01-01 00:00:00.000000" }],
      runs: [
        { id: 1, at: 1, events: [3] },
        { id: 2, at: 5 },
      ],
    },
    first: [{ add: { events: [{ id: 4, at: "2037-01-02 00:00:00.000000" }] } }],
  },
  {
    name: "an asset and an alias, each with more than a cap",
    shape: "3.0",
    rows: {
      references: [{ asset: 1 }, { alias: 1 }],
      events: [...numbered(1, 2, 3), ...[4, 5, 6].map((id) => ({ id, asset: 2, aliases: [1] }))],
      runs: [{ id: 2, at: 7 }],
      queue: queued(2),
    },
  },
  ...["3.1", "3.3"].map((shape) => ({
    name: `a waiting callback on ${shape}`,
    shape,
    rows: { events: numbered(1), runs: RUNS.slice(0, 1) },
    first: sql(insertOfCallback(shape)),
  })),
  { name: "a failed run", shape: "3.3", rows: DIRECT, first: [tend] },
  { name: "late events", shape: "3.0", ...afterARace() },
  {
    name: "late events, and a sweep that hangs",
    shape: "3.0",
    ...afterARace(),
    locked: "asset_link_progress",
  },
  ...[3572, 1205].map((lockError) => ({
    name: `error ${lockError}`,
    shape: "3.1",
    ...afterARace(),
    lockError,
  })),
  { name: "late events, and teams", shape: "3.3", ...afterARace({ teams: { [DAG]: "a" } }) },
  {
    name: "a run that Airflow made after a clean",
    shape: "3.0",
    rows: { references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1 }] },
    first: [
      tend,
      link(1),
      ...sql("DELETE FROM dag_run"),
      { add: { events: numbered(2, 3), runs: [{ id: 2, at: 3, events: [3] }] } },
    ],
  },
  {
    name: "a Dag and ids that have started again",
    shape: "3.0",
    rows: { references: [{ asset: 1 }], events: numbered(5), runs: [{ id: 1, at: 5 }] },
    first: [
      tend,
      link(1),
      ...sql("DELETE FROM dag_run", "DELETE FROM asset_event", "DELETE FROM dag_schedule_asset_reference"),
      { add: { references: [{ asset: 1, at: 8 }], events: [{ id: 3, at: 9 }], runs: [{ id: 2, at: 9 }] } },
      ...redefine,
    ],
  },
  {
    name: "a Dag with no run, whose schedule is newer than its mark",
    shape: "3.0",
    rows: { references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1 }] },
    first: [
      link(1),
      ...sql("DELETE FROM dag_run", "DELETE FROM dag_schedule_asset_reference"),
      { add: { references: [{ asset: 1, at: "2037-01-01 00:00:00.000000" }], events: numbered(3) } },
    ],
  },
  {
    name: "a schedule that has gained an asset",
    shape: "3.0",
    rows: { references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1 }] },
    first: [
      tend,
      link(1),
      { add: { references: [{ asset: 2, at: 3 }], events: [{ id: 3, asset: 2 }], runs: [{ id: 2, at: 5 }] } },
      ...redefine,
    ],
  },
  {
    name: "a schedule that has been removed",
    shape: "3.0",
    rows: { references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1 }] },
    first: [
      tend,
      link(1),
      { add: { events: [{ id: 3, asset: 2 }], runs: [{ id: 2, at: 5 }] } },
      ...sql("DELETE FROM dag_schedule_asset_reference"),
      ...redefine,
    ],
  },
  { name: "old gaps", shape: "3.0", ...OLD_GAPS },
  {
    name: "old gaps, and a producer in one",
    shape: "3.0",
    ...OLD_GAPS,
    uncommitted: { events: [{ id: 50, asset: 2 }] },
  },
  {
    name: "a pause from before a downgrade",
    shape: "3.0",
    rows: { references: [{ asset: 1 }], events: numbered(3), runs: [{ id: 2, at: 3 }] },
    first: sql(
      `INSERT INTO asset_link_pause (dag_id, after_at, last_at, after_id, last_id, asset_ids)
       SELECT '${DAG}', timestamp, timestamp, id, id, '[1]' FROM asset_event`,
    ),
  },
  {
    name: "a pause",
    shape: "3.4",
    rows: {
      references: [{ asset: 1 }, { alias: 1 }],
      events: numbered(...Array.from({ length: 30 }, (_, place) => place + 1)),
      runs: [{ id: 2, at: 30, events: [30] }],
    },
  },
  {
    name: "a pause that the schedulers see",
    shape: "3.4",
    rows: { references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1, events: [1] }] },
    first: [
      { routine: "tend", rule: "queue" },
      { add: { events: numbered(2, 3), runs: [{ id: 2, at: 3, events: [3] }] } },
    ],
  },
  {
    name: "a failed run that has since succeeded",
    shape: "3.3",
    rows: DIRECT,
    first: [
      tend,
      { routine: "outcomes", last_run_id: 1 },
      ...sql("UPDATE dag_run SET state = 'success' WHERE id = 1"),
    ],
  },
  {
    name: "the mark of a Dag that is gone",
    shape: "3.0",
    rows: {
      references: [{ asset: 1, dag: "other" }],
      events: numbered(3),
      runs: [{ id: 1, at: 3, dag: "other" }],
    },
    first: [link(1), ...sql("DELETE FROM dag_run", "DELETE FROM dag WHERE dag_id = 'other'")],
  },
  {
    name: "every route, and teams",
    shape: "3.3",
    rows: { ...EVERY_ROUTE, teams: { [DAG]: "a", other: "b" } },
  },
  { name: "a caller that may not insert", shape: "3.3", rows: DIRECT, rights: "SELECT, UPDATE, DELETE" },
  {
    name: "the same, after a sweep",
    shape: "3.3",
    rows: DIRECT,
    first: [tend],
    rights: "SELECT, UPDATE, DELETE",
  },
  {
    name: "a run that repeats an event",
    shape: "3.0",
    rows: { references: [{ asset: 1 }], events: numbered(3), runs: [{ id: 1, at: 3 }] },
    first: [tend, link(1), { add: { runs: [{ id: 2, at: 5, events: [3] }] } }],
  },
  { name: "a queue with a spent row", shape: "3.4", rows: { ...DIRECT, queue: queued(1, 2, 3, 4) } },
  {
    name: "a replay whose row Airflow has deleted",
    shape: "3.4",
    rows: { ...DIRECT, runs: RUNS.slice(0, 1), partitions: [] },
    first: [
      { routine: "tend", rule: "queue" },
      { routine: "replay", event_ids: "[1]" },
      ...sql("DELETE FROM asset_dag_run_queue", "DELETE FROM asset_link_scheduler"),
    ],
  },
  {
    name: "a replay that a run has passed",
    shape: "3.4",
    rows: { ...DIRECT, runs: [RUNS[0], { id: 2, at: 5, events: [2] }], partitions: [] },
    first: [
      { routine: "tend", rule: "queue" },
      { routine: "replay", event_ids: "[1]" },
      ...sql("DELETE FROM asset_dag_run_queue"),
    ],
  },
  { name: "a replay", shape: "3.4", rows: DIRECT, first: [{ routine: "replay", event_ids: "[1]" }] },
  { name: "an empty queue", shape: "3.4", rows: { ...EVERY_ROUTE, queue: [] } },
  {
    name: "a caller that may not write",
    shape: "3.4",
    rows: DIRECT,
    first: sql("INSERT INTO asset_link_unqueued (dag_id, event_id) VALUES ('gone', 1)"),
    rights: "SELECT, UPDATE",
  },
];

/** By a parameter's name, or else its type. Every combination of `values` is called, and each of `also` once. */
export const ARGUMENTS = {
  dag_id: { values: [DAG] },
  dag_run_id: { values: [2], also: [1, 404] },
  partition_run_id: { values: [1], also: [404] },
  event_id: { values: [3] },
  event_ids: { values: ["[2, 3]"] },
  after_dag_id: { values: [""] },
  after_event_id: { values: [0] },
  first_run_id: { values: [1] },
  last_run_id: { values: [2] },
  last_queued_id: { values: [4] },
  lookback_seconds: { values: [3600] },
  most_rows: { values: [2, 100] },
  placeholder: { values: [PLACEHOLDER] },
  note: { values: ["seen to"] },
  rule: { values: ["unconsumed", "stock", "queue"] },
  boolean: { values: [true, false] },
  id: { values: [2] },
  count: { values: [2] },
  limit: { values: [2] },
};

/** Where a routine needs other arguments than the rest. */
export const ARGUMENTS_OF = {
  fates: { unconsumed: { values: [true], also: [false] }, catchup: { values: [false], also: [true] } },
  partition: { dag_run_id: { values: [3], also: [1, 404] } },
  fill_callback: {
    dag_run_id: { values: [1], also: [404] },
    callback_id: { values: [callbacksOf("3.3").id] },
  },
  fill_callback_request: { dag_run_id: { values: [1], also: [404] }, callback_id: { values: [1] } },
  listed_json: { partition_keys: { values: [true] } },
  events_json: { dag_run_id: { values: [1], also: [404] } },
};
