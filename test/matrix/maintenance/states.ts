// What every routine is called on, and with. Extend these when the test names a statement that no call reaches.
import { DAG, numbered, queued } from "../../support/state.js";

/** Run 1 has its events, run 2 is new, and run 3 is new and partitioned. */
const RUNS = [
  { id: 1, at: 1, events: [1] },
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

const OLD_RUNS = Array.from({ length: 20 }, (_, index) => ({ id: 10 + index, at: index - 10_000 }));

/**
 * `rows` is as in support/state.ts. `first` lists calls that are committed beforehand, which is how our own tables get rows.
 * `rights` makes the caller an account that has only those on the tables.
 */
export const STATES = [
  { name: "an asset", shape: "3.0", rows: { ...DIRECT, runs: RUNS.slice(0, 2), partitions: [] } },
  {
    name: "an asset, a partition and many old runs",
    shape: "3.3",
    rows: { ...DIRECT, runs: [...OLD_RUNS, ...RUNS] },
    first: OLD_RUNS.map(({ id }) => ({ routine: "record", dag_run_id: id })),
  },
  {
    name: "every route, and teams",
    shape: "3.3",
    rows: { ...EVERY_ROUTE, teams: { [DAG]: "a", other: "b" } },
  },
  { name: "a caller that may not insert", shape: "3.3", rows: DIRECT, rights: "SELECT, UPDATE, DELETE" },
  { name: "a queue with a spent row", shape: "3.4", rows: { ...DIRECT, queue: queued(1, 2, 3, 4) } },
  { name: "an empty queue", shape: "3.4", rows: { ...EVERY_ROUTE, queue: [] } },
  { name: "a caller that may not write", shape: "3.4", rows: DIRECT, rights: "SELECT, UPDATE" },
];

/** By a parameter's name, or else its type. Every combination of `values` is called, and each of `also` once. */
export const ARGUMENTS = {
  dag_id: { values: [DAG] },
  dag_run_id: { values: [2], also: [1, 404] },
  partition_run_id: { values: [1], also: [404] },
  event_id: { values: [3] },
  event_ids: { values: ["[2, 3]"] },
  after_event_id: { values: [0] },
  first_run_id: { values: [1] },
  last_queued_id: { values: [4] },
  lookback_seconds: { values: [3600] },
  most_rows: { values: [2, 100] },
  note: { values: ["seen to"] },
  rule: { values: ["unconsumed", "stock"] },
  BOOLEAN: { values: [true, false] },
  BIGINT: { values: [2] },
};

/** Where a routine needs other arguments than the rest. */
export const ARGUMENTS_OF = {
  partition: { dag_run_id: { values: [3], also: [1, 404] } },
  events_json: { dag_run_id: { values: [1], also: [404] } },
};
