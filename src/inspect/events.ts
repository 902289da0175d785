import { readAirflowSchema } from "../db/airflow-schema.js";
import type { Database, DatabaseOptions } from "../db/database.js";
import type { Session } from "../db/dialects/dialect.js";
import { type Query, streamRows } from "../db/stream.js";
import { render } from "../db/template.js";
import { findRun, type RunName } from "../link/find-run.js";
import type { Cause } from "./advice.js";
import { isTrue } from "./findings.js";
import { type SurveyOptions, survey } from "./survey.js";

export interface EventOptions extends DatabaseOptions {
  /** Adds each event's payload. */
  extra?: boolean;
}

export interface RunEvent {
  id: number;
  /** ISO 8601, in UTC, to the microsecond. */
  timestamp: string;
  asset_id: number;
  /** Null if the asset has been deleted. */
  asset_name: string | null;
  source_dag_id: string | null;
  source_run_id: string | null;
  source_task_id: string | null;
  source_map_index: number | null;
  /** JSON text, since parsing it here would round large integers. */
  extra?: string;
}

export interface UnlinkedEvent extends RunEvent {
  kind: "stranded" | "skipped";
  certain: boolean;
  cause: Cause | null;
}

function listing(session: Session, name: string, { extra }: EventOptions, tables = {}): string {
  const payload = extra ? render(session.dialect.name, "inspect/events.payload") : "";
  return render(session.dialect.name, `inspect/events.${name}`, { ...tables, extra: payload });
}

/** Streams a run's events by timestamp, then id. */
export function events(
  database: Database,
  run: RunName,
  options: EventOptions = {},
): AsyncGenerator<RunEvent, void> {
  return streamRows(database, options, async (session) => {
    await readAirflowSchema(session);
    const { dag_run_id } = (await findRun(session, run)).identity;
    return { sql: listing(session, "of_run", options), values: { dag_run_id } };
  });
}

/** Streams every event that the audit counts as stranded or skipped for the Dag, in the same order. */
export async function* unlinkedEvents(
  database: Database,
  dagId: string,
  options: EventOptions & Omit<SurveyOptions, "timeoutSeconds"> = {},
): AsyncGenerator<UnlinkedEvent, void> {
  const prepare = async (session: Session): Promise<Query> => {
    const { values, tables } = await survey(session, String(dagId), options);
    return { sql: listing(session, "unlinked", options, tables), values };
  };
  // No timeout, since the reader sets the pace.
  for await (const event of streamRows<UnlinkedEvent>(database, options, prepare, 0)) {
    yield { ...event, certain: isTrue(event.certain) };
  }
}
