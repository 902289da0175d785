// One function for each routine, with the same arguments in the same order.
import { type Database, type DatabaseOptions, withSession } from "../db/database.js";
import type { Row, Session, Values } from "../db/dialects/dialect.js";
import { isTrue } from "../db/survey.js";
import { inTransaction } from "../db/transaction.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { type Id, requireBoolean, requireInteger } from "../arguments.js";
import type { Rule } from "./choose-rule.js";

export interface LinkCounts {
  /** Links that this call wrote. */
  linked: number;
  /** Links that the run now has. */
  consumed: number;
}

export interface QueueRunAfter {
  /** UTC text, to the microsecond, that `dag_run.run_after` takes as it is. */
  run_after: string;
  event_id: number;
}

/** `stock` is Airflow linking alone. */
export type SchedulerRule = "unconsumed" | "window" | "queue" | "stock";

export interface Tended {
  /** A run that Airflow has linked alone. Give it to `recordRun` in the same transaction. */
  run_to_record: number | null;
  /** Whether another call would find work at once. */
  more: boolean;
}

export function countsOf(row: Row): LinkCounts {
  return { linked: Number(row.linked), consumed: Number(row.consumed) };
}

async function callRule(session: Session, rule: Rule, args: Values): Promise<LinkCounts> {
  return countsOf(await inTransaction(session, () => session.call(`asset_link_${rule}`, args)));
}

export async function linkWindow(
  database: Database,
  dagRunId: Id,
  includeBacklog: boolean,
  options: DatabaseOptions = {},
): Promise<LinkCounts> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    include_backlog: requireBoolean("include_backlog", includeBacklog),
  };
  return withSession(database, options, (session) => callRule(session, "window", args));
}

export async function linkPartition(
  database: Database,
  dagRunId: Id,
  partitionRunId: Id,
  options: DatabaseOptions = {},
): Promise<LinkCounts> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    partition_run_id: requireInteger("partition_run_id", partitionRunId),
  };
  return withSession(database, options, (session) => callRule(session, "partition", args));
}

export async function linkQueue(
  database: Database,
  dagRunId: Id,
  catchup: boolean,
  options: DatabaseOptions = {},
): Promise<LinkCounts> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    catchup: requireBoolean("catchup", catchup),
  };
  return withSession(database, options, (session) => callRule(session, "queue", args));
}

export async function linkUnconsumed(
  database: Database,
  dagRunId: Id,
  catchup: boolean,
  lookbackSeconds: number,
  options: DatabaseOptions = {},
): Promise<LinkCounts> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    catchup: requireBoolean("catchup", catchup),
    lookback_seconds: requireInteger("lookback_seconds", lookbackSeconds),
  };
  return withSession(database, options, (session) => callRule(session, "unconsumed", args));
}

/** The `run_after` for the Dag's next batched run, or null if it has no event to take. */
export async function queueRunAfter(
  database: Database,
  dagId: string,
  catchup: boolean,
  options: DatabaseOptions = {},
): Promise<QueueRunAfter | null> {
  if (typeof dagId !== "string") throw new AssetLinkError(ErrorCode.BadArgument, "dag_id must be text");
  const args = { dag_id: dagId, catchup: requireBoolean("catchup", catchup) };
  const row = await withSession(database, options, (session) =>
    inTransaction(session, () => session.call("asset_link_queue_run_after", args)),
  );
  return typeof row.run_after === "string"
    ? { run_after: row.run_after, event_id: Number(row.event_id) }
    : null;
}

/** Moves the Dag's mark past a run that Airflow's own rule has linked. */
export async function recordRun(
  database: Database,
  dagRunId: Id,
  lookbackSeconds: number,
  options: DatabaseOptions = {},
): Promise<boolean> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    lookback_seconds: requireInteger("lookback_seconds", lookbackSeconds),
  };
  const row = await withSession(database, options, (session) =>
    inTransaction(session, () => session.call("asset_link_record", args)),
  );
  return isTrue(row.recorded);
}

/** A scheduler's round between its steps: it sweeps, notes its rule, and gives back queue rows. */
export async function tend(
  database: Database,
  rule: SchedulerRule,
  lookbackSeconds: number,
  options: DatabaseOptions = {},
): Promise<Tended> {
  const args = { rule, lookback_seconds: requireInteger("lookback_seconds", lookbackSeconds) };
  const { run_to_record, more } = await withSession(database, options, (session) =>
    inTransaction(session, () => session.call("asset_link_tend", args)),
  );
  return { run_to_record: run_to_record === null ? null : Number(run_to_record), more: isTrue(more) };
}
