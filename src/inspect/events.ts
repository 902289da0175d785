import { readAirflowSchema } from "../db/airflow-schema.js";
import type { Database, DatabaseOptions } from "../db/database.js";
import { streamRows } from "../db/stream.js";
import { render } from "../db/template.js";
import { findRun, type RunName } from "../link/find-run.js";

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
}

/** Streams a run's events by timestamp, then id. */
export function events(
  database: Database,
  run: RunName,
  options: DatabaseOptions = {},
): AsyncGenerator<RunEvent, void> {
  return streamRows(database, options, async (session) => {
    await readAirflowSchema(session);
    const { dag_run_id } = (await findRun(session, run)).identity;
    return { sql: render(session.dialect.name, "inspect/lookups.events"), values: { dag_run_id } };
  });
}
