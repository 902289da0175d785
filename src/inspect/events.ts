import { readAirflowSchema } from "../db/airflow-schema.js";
import { type Database, type DatabaseOptions, openSession, translated } from "../db/database.js";
import type { Undo } from "../db/dialects/dialect.js";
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

/** Streams a run's events by timestamp, then id. The connection is busy until the loop ends. */
export async function* events(
  database: Database,
  run: RunName,
  options: DatabaseOptions = {},
): AsyncGenerator<RunEvent, void> {
  const session = await openSession(database, options);
  let stopReading: Undo | undefined;
  try {
    stopReading = await session.beginReading();
    await readAirflowSchema(session);
    const { dag_run_id } = (await findRun(session, run)).identity;
    yield* session.stream<RunEvent>(render(session.dialect.name, "inspect/lookups.events"), { dag_run_id });
  } catch (error) {
    throw translated(session, error);
  } finally {
    await stopReading?.().catch(() => {});
    await session.release();
  }
}
