import { type Database, whileReading, withSession } from "../db/database.js";
import { type Plan, planLink, type RuleOptions } from "./choose-rule.js";
import type { RunName } from "./find-run.js";
import { callRule, type LinkCounts } from "./routines.js";

export interface LinkResult extends Plan, LinkCounts {}

/** Calls the routine that fits the run and the schema. */
export function link(database: Database, run: RunName, options: RuleOptions = {}): Promise<LinkResult> {
  return withSession(database, options, async (session) => {
    const plan = await whileReading(session, () => planLink(session, run, options));
    return {
      ...plan,
      ...(await callRule(session, plan.rule, { dag_run_id: plan.dag_run_id, ...plan.arguments })),
    };
  });
}
