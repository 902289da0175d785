// The one selection of a Dag's events, which sql/inspect/selection.sql defines.
import type { Id } from "../arguments.js";
import { catalogue, type Fate } from "../catalogue.js";
import type { Survey } from "../db/survey.js";
import { refusal } from "../errors.js";
import type { Time } from "./time-span.js";

/** An event must fit all that are given. */
export interface Selection {
  fate?: Fate | Fate[];
  /** The same as `fate: "failed"`. */
  failed?: boolean;
  /** Plain text in the payload, or in the asset's name or URI, in any letter case. */
  match?: string;
  eventIds?: Id[];
  /** Both ends are included. */
  since?: Time;
  until?: Time;
}

export interface SelectionToWrite extends Selection {
  /** One of the audit's findings, as its advice names it. */
  finding?: string;
}

/** A selection that has at least one of `Names`. */
export type SelectionBy<Names extends keyof SelectionToWrite> = SelectionToWrite &
  { [Name in Names]: Required<Pick<SelectionToWrite, Name>> }[Names];

async function learnEventsOfFinding(survey: Survey): Promise<void> {
  const { finding, until } = survey.values;
  const [, name = ""] = /^(\w+)\/(?:un)?certain(?:\/\w+)?$/.exec(String(finding)) ?? [];
  const kind = Object.hasOwn(catalogue.kinds, name) ? catalogue.kinds[name] : undefined;
  if (kind?.counts !== "event" || (kind.only_with === "before_clean" && !until))
    throw refusal("no_finding", { finding });
  const mode = kind.only_with && { [kind.only_with]: kind.only_with === "before_clean" ? until : true };
  Object.assign(survey.values, mode, {
    needs_catchup_dags: true,
    oversized: catalogue.groups.audit?.oversized?.default,
  });
  await survey.learnCatchupDags();
  await survey.learn(kind.check);
}

/** For a command that writes: turns a finding, and what only the fates can tell, into `event_ids`. */
export async function resolveSelection(survey: Survey): Promise<void> {
  if (survey.values.finding) await learnEventsOfFinding(survey);
  if (!survey.values.needs_selection) return;
  await survey.learnOutlook();
  await survey.learn("inspect/selection.request", "inspect/selection.ids");
}
