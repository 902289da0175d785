// One function for each routine behind the scheduler's metrics, with the same arguments in the same order.
import { type Id, requireBoolean, requireInteger } from "../arguments.js";
import { type Database, type DatabaseOptions, withSession } from "../db/database.js";
import type { Row, Values } from "../db/dialects/dialect.js";
import { inTransaction } from "../db/transaction.js";

export interface Waiting {
  events: number;
  /** UTC text, or null if nothing waits. */
  oldest: string | null;
}

function call(database: Database, options: DatabaseOptions, routine: string, args: Values): Promise<Row> {
  return withSession(database, options, (session) =>
    inTransaction(session, () => session.call(routine, args)),
  );
}

function waitingOf({ events, oldest }: Row): Waiting {
  return { events: Number(events), oldest: oldest as string | null };
}

/** Each run in the range that has left events with no run and no queue row, and how many. */
export async function stranded(
  database: Database,
  firstRunId: Id,
  lastRunId: Id,
  options: DatabaseOptions = {},
): Promise<[dagRunId: number, events: number][]> {
  const args = {
    first_run_id: requireInteger("first_run_id", firstRunId),
    last_run_id: requireInteger("last_run_id", lastRunId),
  };
  return JSON.parse(String((await call(database, options, "asset_link_stranded", args)).stranded));
}

export async function waiting(
  database: Database,
  dagId: string,
  unconsumed: boolean,
  mostEvents: number,
  options: DatabaseOptions = {},
): Promise<Waiting> {
  const args = {
    dag_id: dagId,
    unconsumed: requireBoolean("unconsumed", unconsumed),
    most_events: requireInteger("most_events", mostEvents),
  };
  return waitingOf(await call(database, options, "asset_link_waiting", args));
}

export async function queueWaiting(
  database: Database,
  dagId: string,
  mostEvents: number,
  options: DatabaseOptions = {},
): Promise<Waiting> {
  const args = { dag_id: dagId, most_events: requireInteger("most_events", mostEvents) };
  return waitingOf(await call(database, options, "asset_link_queue_waiting", args));
}

export interface FateCounts extends Record<"waiting" | "paused" | "failed" | "lost", number> {
  /** Since when the first has waited, as UTC text. */
  oldest: string | null;
  /** Whether the Dag is paused, draining or gone. */
  switched_off: boolean;
}

export async function fates(
  database: Database,
  dagId: string,
  unconsumed: boolean,
  catchup: boolean,
  mostEvents: number,
  options: DatabaseOptions = {},
): Promise<FateCounts> {
  const row = await call(database, options, "asset_link_fates", {
    dag_id: dagId,
    unconsumed: requireBoolean("unconsumed", unconsumed),
    catchup: requireBoolean("catchup", catchup),
    most_events: requireInteger("most_events", mostEvents),
  });
  return {
    waiting: Number(row.waiting),
    oldest: row.oldest as string | null,
    paused: Number(row.paused),
    failed: Number(row.failed),
    lost: Number(row.lost),
    switched_off: Number(row.switched_off) === 1,
  };
}
