import { valuesOf } from "../arguments.js";
import { type Database, whileReading, withSession } from "../db/database.js";
import { Survey } from "../db/survey.js";
import { type Plan, planLink, type RuleOptions, type RunName } from "./choose-rule.js";
import { callRule, type LinkCounts } from "./routines.js";

export interface LinkResult extends Plan, LinkCounts {}

/** Calls the routine that fits the run and the schema. */
export function link(database: Database, run: RunName, options: RuleOptions = {}): Promise<LinkResult> {
  return withSession(database, options, async (session) => {
    const survey = new Survey(session, valuesOf(["rule"], options));
    const plan = await whileReading(session, () => planLink(survey, run));
    return {
      ...plan,
      ...(await callRule(session, plan.rule, { dag_run_id: plan.dag_run_id, ...plan.arguments })),
    };
  });
}
