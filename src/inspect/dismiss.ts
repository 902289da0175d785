// sql/inspect/dismiss.sql chooses the events, and the routine asset_link_dismiss writes their rows.
import { requireText, valuesOf } from "../arguments.js";
import { catalogue, optionsIn } from "../catalogue.js";
import { type Database, whileReading, withSession } from "../db/database.js";
import { Survey, type SurveyOptions, timeoutMsOf, withSurvey } from "../db/survey.js";
import { inTransaction } from "../db/transaction.js";
import { refusal } from "../errors.js";
import { GROUPS_OF } from "../options.js";
import { resolveSelection, type SelectionBy, type SelectionToWrite } from "./selection.js";

/** With no fate, ids or finding, the selection is among the Dag's waiting, paused, lost, failed and doubled events. */
export type DismissTarget = { dagId: string } & SelectionBy<keyof SelectionToWrite>;

export interface DismissOptions extends SurveyOptions {
  note?: string;
  /** Takes the dismissals back. */
  undo?: boolean;
  /** Writes nothing. */
  dryRun?: boolean;
}

export interface DismissResult {
  dag_id: string;
  undo: boolean;
  /** Those that this call changed, oldest first. */
  event_ids: number[];
  /** Those of them that cannot be withdrawn. */
  still_delivered: number[];
  /** Those of them that a failed run has, if any. Clearing that run gives them to it again. */
  in_failed_run?: number[];
  /** Only in a dry run. */
  dry_run?: true;
}

export interface Dismissal {
  dismissed_at: string;
  note: string | null;
  event_ids: number[];
}

export interface Dismissals {
  dag_id: string;
  dismissals: Dismissal[];
}

interface Chosen {
  event_id: number;
  is_still_due: boolean;
  is_in_failed_run: boolean;
}

/** Withdraws events from a Dag. They then start no run, reach none, and are no finding. */
export async function dismiss(
  database: Database,
  target: DismissTarget,
  options: DismissOptions = {},
): Promise<DismissResult> {
  const values = valuesOf(GROUPS_OF.dismiss, { ...options, ...target });
  const { dag_id, note = null } = values;
  const isSelected = optionsIn(["selection", "finding"]).some(([name]) => values[name]);
  const [undo, timeoutMs] = [Boolean(values.undo), timeoutMsOf(values)];
  if (typeof dag_id !== "string" || !isSelected || (undo && note !== null))
    throw refusal("no_dismissal_target");

  return withSession(database, { schema: options.schema }, async (session) => {
    const survey = new Survey(session, values);
    const choose = async (): Promise<Chosen[]> => {
      await survey.learn(...catalogue.survey, "inspect/dismiss.request", "inspect/requeue.unknown_event");
      await survey.learnCatchupDags();
      await resolveSelection(survey);
      return survey.ask<Chosen>("inspect/dismiss.chosen");
    };
    const chosen = await whileReading(session, choose, timeoutMs);
    const idsOf = (rows: Chosen[]): number[] => rows.map(({ event_id }) => event_id);
    const args = { dag_id, event_ids: JSON.stringify(idsOf(chosen)), note, undo };
    if (!values.dry_run)
      await inTransaction(session, () => session.call("asset_link_dismiss", args), timeoutMs);
    const still_delivered = idsOf(chosen.filter(({ is_still_due }) => is_still_due));
    const in_failed_run = idsOf(chosen.filter(({ is_in_failed_run }) => is_in_failed_run));
    return {
      dag_id,
      undo,
      event_ids: idsOf(chosen),
      still_delivered,
      ...(in_failed_run.length > 0 && { in_failed_run }),
      ...(values.dry_run === true && { dry_run: true }),
    };
  });
}

/** What is dismissed for a Dag, with an entry for each call of `dismiss`. */
export async function dismissals(
  database: Database,
  dagId: string,
  options: SurveyOptions = {},
): Promise<Dismissals> {
  const values = { ...valuesOf(GROUPS_OF.dismissals, options), dag_id: requireText("dag_id", dagId) };
  return withSurvey(database, options, values, async (survey) => {
    await survey.learn("inspect/survey.tables", "inspect/survey.dag", "inspect/dismiss.request");
    type Listed = Omit<Dismissal, "event_ids"> & { event_id: number; place: number };
    const found: Dismissal[] = [];
    for (const { event_id, place, ...dismissal } of await survey.ask<Listed>("inspect/dismiss.listing")) {
      if (place === 1) found.push({ ...dismissal, event_ids: [] });
      found.at(-1)?.event_ids.push(event_id);
    }
    return { dag_id: dagId, dismissals: found };
  });
}
