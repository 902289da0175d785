import { type Id, requireInteger, valuesOf } from "../arguments.js";
import { type Cause, paragraph, type Reason, say } from "../catalogue.js";
import type { Database } from "../db/database.js";
import { type SurveyOptions, withSurvey } from "../db/survey.js";
import { type Plan, planLink, type RuleOptions, type RunName } from "../link/choose-rule.js";
import { GROUPS_OF } from "../options.js";
import type { Bounds } from "./dry-run.js";

export type Route = "direct" | "alias" | "reference" | "queue" | "partition";

export interface Explanation extends Plan, Bounds {
  event_id: number;
  linked: boolean;
  timestamp: string;
  /** How the event reaches the Dag, if it does. */
  route: Route | null;
  reason: Reason;
  /** Where the rows show it; the audit names the same one. */
  cause: Cause | null;
  /** Another run of the same Dag that has the event. */
  other_dag_run_id: number | null;
  other_run_id: string | null;
  explanation: string;
}

/** Says why an event is in or out of a run. It only reads, and needs nothing installed. */
export async function explain(
  database: Database,
  run: RunName,
  eventId: Id,
  options: RuleOptions & Pick<SurveyOptions, "plugin" | "timeoutSeconds"> = {},
): Promise<Explanation> {
  const values = valuesOf(GROUPS_OF.explain, options);
  if (options.timeoutSeconds === undefined) values.timeout_seconds = null;
  values.event_id = requireInteger("event_id", eventId);
  return withSurvey(database, options, values, async (survey) => {
    const plan = await planLink(survey, run);
    await survey.learn("inspect/survey.schedulers", "inspect/explain.event", "inspect/outlook.of_run");
    const [{ stated_reason, remark, ...verdict } = {}] = await survey.ask("inspect/explain.verdict");
    const explanation = paragraph(
      say("reasons", stated_reason),
      say("remarks", remark, verdict),
      say("causes", verdict.cause),
    );
    return { ...plan, event_id: Number(eventId), ...verdict, explanation } as Explanation;
  });
}
