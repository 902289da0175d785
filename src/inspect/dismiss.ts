// sql/inspect/dismiss.sql chooses the events, and the routine asset_link_dismiss writes their rows.
import { type Id, requireText, valuesOf } from "../arguments.js";
import { catalogue } from "../catalogue.js";
import { type Database, whileReading, withSession } from "../db/database.js";
import { Survey, type SurveyOptions, timeoutMsOf, withSurvey } from "../db/survey.js";
import { inTransaction } from "../db/transaction.js";
import { refusal } from "../errors.js";
import { GROUPS_OF } from "../options.js";
import type { Time } from "./time-span.js";

/** Some of a Dag's events, or all its waiting, lost, failed and doubled ones up to a time. */
export type DismissTarget = { dagId: string } & (
  | { eventIds: Id[]; until?: never }
  | { until: Time; eventIds?: never }
);

export interface DismissOptions extends SurveyOptions {
  note?: string;
  /** Takes the dismissals back. */
  undo?: boolean;
}

export interface DismissResult {
  dag_id: string;
  undo: boolean;
  /** Those that this call changed, oldest first. */
  event_ids: number[];
  /** Those of them that cannot be withdrawn. */
  still_delivered: number[];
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
}

/** Withdraws events from a Dag. They then start no run, reach none, and are no finding. */
export async function dismiss(
  database: Database,
  target: DismissTarget,
  options: DismissOptions = {},
): Promise<DismissResult> {
  const values = valuesOf(GROUPS_OF.dismiss, { ...options, ...target });
  const { dag_id, event_ids, until, note = null } = values;
  const [undo, timeoutMs] = [Boolean(values.undo), timeoutMsOf(values)];
  if (typeof dag_id !== "string" || !event_ids === !until || (undo && note !== null))
    throw refusal("no_dismissal_target");

  return withSession(database, { schema: options.schema }, async (session) => {
    const survey = new Survey(session, values);
    const choose = async (): Promise<Chosen[]> => {
      await survey.learn(...catalogue.survey, "inspect/dismiss.request", "inspect/requeue.unknown_event");
      await survey.learnCatchupDags();
      return survey.ask<Chosen>("inspect/dismiss.chosen");
    };
    const chosen = await whileReading(session, choose, timeoutMs);
    const idsOf = (rows: Chosen[]): number[] => rows.map(({ event_id }) => event_id);
    const args = { dag_id, event_ids: JSON.stringify(idsOf(chosen)), note, undo };
    await inTransaction(session, () => session.call("asset_link_dismiss", args), timeoutMs);
    const still_delivered = idsOf(chosen.filter(({ is_still_due }) => is_still_due));
    return { dag_id, undo, event_ids: idsOf(chosen), still_delivered };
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
