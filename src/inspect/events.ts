import { requireText, valuesOf } from "../arguments.js";
import { type Cause, catalogue } from "../catalogue.js";
import type { Database, DatabaseOptions } from "../db/database.js";
import { streamRows } from "../db/stream.js";
import { Survey, type SurveyOptions } from "../db/survey.js";
import { findRun, type RunName } from "../link/choose-rule.js";
import { GROUPS_OF } from "../options.js";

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

/** Streams a run's events by timestamp, then id. */
export function events(
  database: Database,
  run: RunName,
  options: EventOptions = {},
): AsyncGenerator<RunEvent, void> {
  return streamRows(database, options, "inspect/events.of_run", (session) =>
    findRun(new Survey(session, valuesOf(GROUPS_OF.events, options)), run),
  );
}

/** Streams every event that the audit counts as stranded or skipped for the Dag, in the same order. */
export function unlinkedEvents(
  database: Database,
  dagId: string,
  options: EventOptions & Omit<SurveyOptions, "timeoutSeconds"> = {},
): AsyncGenerator<UnlinkedEvent, void> {
  return streamRows(database, options, "inspect/events.unlinked", (session) => {
    const values = { ...valuesOf(GROUPS_OF.unlinkedEvents, options), dag_id: requireText("dag_id", dagId) };
    return new Survey(session, values).learn(...catalogue.survey);
  });
}
