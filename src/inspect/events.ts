import { requireText, valuesOf } from "../arguments.js";
import { type Cause, catalogue, type Fate } from "../catalogue.js";
import type { Database, DatabaseOptions } from "../db/database.js";
import type { Session } from "../db/dialects/dialect.js";
import { streamRows } from "../db/stream.js";
import { Survey, type SurveyOptions } from "../db/survey.js";
import { refusal } from "../errors.js";
import { findRun, type RunName } from "../link/choose-rule.js";
import { GROUPS_OF } from "../options.js";
import type { Selection } from "./selection.js";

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

export interface DagEvent extends RunEvent {
  fate: Fate;
  /** Of the newest run that has it. */
  run_id: string | null;
}

export type DagEventOptions = EventOptions & Selection & Omit<SurveyOptions, "timeoutSeconds">;

function surveyOfDag(session: Session, dagId: string, options: DagEventOptions): Promise<Survey> {
  const values = { ...valuesOf(GROUPS_OF.dagEvents, options), dag_id: requireText("dag_id", dagId) };
  return new Survey(session, values).learn(...catalogue.survey);
}

function dagEvents(
  database: Database,
  dagId: string,
  options: DagEventOptions,
): AsyncGenerator<DagEvent, void> {
  const queries = ["inspect/events.first_page_of_dag", "inspect/events.rest_of_dag"];
  return streamRows(database, options, queries, async (session) => {
    const survey = await surveyOfDag(session, dagId, options);
    survey.values.dialect = session.dialect.name;
    await survey.learn(...catalogue.listing_questions);
    await survey.learnOutlook();
    return survey.learn("inspect/selection.end_of_first_page");
  });
}

/** Streams a run's events, or a Dag's with their fates, by timestamp and then id. */
export function events(
  database: Database,
  run: RunName,
  options?: EventOptions,
): AsyncGenerator<RunEvent, void>;
export function events(
  database: Database,
  dag: { dagId: string },
  options?: DagEventOptions,
): AsyncGenerator<DagEvent, void>;
export function events(
  database: Database,
  source: RunName | { dagId: string },
  options: DagEventOptions = {},
): AsyncGenerator<RunEvent, void> {
  if (source instanceof Object && !("runId" in source)) {
    const { dagId, ...selection } = source;
    return dagEvents(database, dagId, { ...options, ...selection });
  }
  return streamRows(database, options, ["inspect/events.of_run"], (session) =>
    findRun(new Survey(session, valuesOf(GROUPS_OF.events, options)), source),
  );
}

/** Streams every event that the audit counts as stranded or skipped for the Dag, in the same order. */
export function unlinkedEvents(
  database: Database,
  dagId: string,
  options: Omit<DagEventOptions, "fate" | "failed"> = {},
): AsyncGenerator<UnlinkedEvent, void> {
  return streamRows(database, options, ["inspect/events.unlinked"], async (session) => {
    const survey = await surveyOfDag(session, dagId, options);
    if (survey.values.fate || survey.values.failed) throw refusal("unlinked_by_fate");
    return survey;
  });
}
