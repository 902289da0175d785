import { valuesOf } from "../arguments.js";
import { type Database, whileReading, withSession } from "../db/database.js";
import { Survey, timeoutMsOf } from "../db/survey.js";
import { inTransaction } from "../db/transaction.js";
import { GROUPS_OF } from "../options.js";
import { type Plan, planLink, type RuleOptions, type RunName } from "./choose-rule.js";
import { countsOf, type LinkCounts } from "./routines.js";

export interface LinkResult extends Plan, LinkCounts {}

export interface LinkOptions extends RuleOptions {
  /** For each statement that reads, and for the whole transaction that writes. 60 by default, and 0 is none. */
  timeoutSeconds?: number;
}

/** Calls the routine that fits the run and the schema, and notes the delivery in the record. */
export async function link(database: Database, run: RunName, options: LinkOptions = {}): Promise<LinkResult> {
  const values = valuesOf(GROUPS_OF.link, options);
  return withSession(database, { schema: options.schema }, async (session) => {
    const survey = new Survey(session, values);
    const timeoutMs = timeoutMsOf(survey.values);
    const plan = await whileReading(session, () => planLink(survey, run), timeoutMs);
    const { rule, dag_run_id } = plan;
    const write = async (): Promise<LinkResult> => {
      const counts = countsOf(await session.call(`asset_link_${rule}`, { dag_run_id, ...plan.arguments }));
      // The unconsumed rule keeps the record itself, and a partition's is Airflow's key log.
      if (survey.values.has_record && ["window", "queue"].includes(rule) && counts.linked === counts.consumed)
        await session.call("asset_link_record", {
          dag_run_id,
          lookback_seconds: Number(survey.values.lookback),
        });
      return { ...plan, ...counts };
    };
    return inTransaction(session, write, timeoutMs);
  });
}
