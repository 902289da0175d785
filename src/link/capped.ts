// One function for each routine of the cap, with the same arguments in the same order.
import { type Id, requireBoolean, requireInteger } from "../arguments.js";
import { type Database, type DatabaseOptions, withSession } from "../db/database.js";
import type { Row, Values } from "../db/dialects/dialect.js";
import { inTransaction } from "../db/transaction.js";
import type { LinkCounts } from "./routines.js";

export interface Cap {
  /** 0 is none. */
  max_events: number;
  /** Why a cap that was asked for does not apply. */
  exemption: "and_condition" | "asset_gated" | "partitioned" | null;
  /** A tag that was ignored. */
  wrong_tag: string | null;
}

export interface CappedCounts extends LinkCounts {
  /** Whether the Dag's queue holds more. The caller must then leave it alone. */
  more: boolean;
}

function call(database: Database, options: DatabaseOptions, routine: string, args: Values): Promise<Row> {
  return withSession(database, options, (session) =>
    inTransaction(session, () => session.call(routine, args)),
  );
}

function countsOf({ linked, consumed, more }: Row): CappedCounts {
  return { linked: Number(linked), consumed: Number(consumed), more: Number(more) === 1 };
}

/** The Dag's cap: its tag's, or else `maxEvents`. */
export async function capOf(
  database: Database,
  dagId: string,
  maxEvents: number,
  options: DatabaseOptions = {},
): Promise<Cap> {
  const args = { dag_id: dagId, max_events: requireInteger("max_events", maxEvents) };
  const row = await call(database, options, "asset_link_cap", args);
  return { ...row, max_events: Number(row.max_events) } as Cap;
}

export async function linkCapped(
  database: Database,
  dagRunId: Id,
  maxEvents: number,
  backlog: boolean,
  unconsumed: boolean,
  lookbackSeconds: number,
  options: DatabaseOptions = {},
): Promise<CappedCounts> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    max_events: requireInteger("max_events", maxEvents),
    backlog: requireBoolean("backlog", backlog),
    unconsumed: requireBoolean("unconsumed", unconsumed),
    lookback_seconds: requireInteger("lookback_seconds", lookbackSeconds),
  };
  return countsOf(await call(database, options, "asset_link_capped", args));
}

export async function linkQueueCapped(
  database: Database,
  dagRunId: Id,
  maxEvents: number,
  catchup: boolean,
  options: DatabaseOptions = {},
): Promise<CappedCounts> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    max_events: requireInteger("max_events", maxEvents),
    catchup: requireBoolean("catchup", catchup),
  };
  return countsOf(await call(database, options, "asset_link_queue_capped", args));
}

/** For each Dag and asset among each Dag's newest queue rows: their number, the newest event, and the newest that waits. */
export async function queueGlance(
  database: Database,
  mostRows: number,
  options: DatabaseOptions = {},
): Promise<[dagId: string, rows: number, newest: number, waiting: number | null][]> {
  const args = { most_rows: requireInteger("most_rows", mostRows) };
  return JSON.parse(String((await call(database, options, "asset_link_queue_glance", args)).sample));
}
