import { type Database, type DatabaseOptions, withSession } from "../db/database.js";
import { inTransaction } from "../db/transaction.js";
import { type Id, requireBoolean, requireInteger } from "../arguments.js";

export interface EventsPage {
  /** A JSON array, left as text so that no number is rounded. Null if Airflow would not pass an event on as stored. */
  events: string | null;
  event_count: number;
  /** The next page's `afterEventId`. Null if this page is empty. */
  last_event_id: number | null;
  more: boolean;
}

/** A page of a run's events, as Airflow shows them to a task. */
export async function eventsJson(
  database: Database,
  dagRunId: Id,
  afterEventId: Id,
  maxEvents: number,
  partitionKeys: boolean,
  options: DatabaseOptions = {},
): Promise<EventsPage> {
  const args = {
    dag_run_id: requireInteger("dag_run_id", dagRunId),
    after_event_id: requireInteger("after_event_id", afterEventId),
    max_events: requireInteger("max_events", maxEvents),
    partition_keys: requireBoolean("partition_keys", partitionKeys),
  };
  const row = await withSession(database, options, (session) =>
    inTransaction(session, () => session.call("asset_link_events_json", args)),
  );
  return {
    events: typeof row.events === "string" ? row.events : null,
    event_count: Number(row.event_count),
    last_event_id: row.last_event_id === null ? null : Number(row.last_event_id),
    more: Number(row.more) === 1,
  };
}
