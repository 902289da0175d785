import { type Database, whileReading, withSession } from "./database.js";
import { AssetLinkError, ErrorCode } from "./errors.js";
import { type Plan, planLink, type RuleOptions } from "./plan.js";
import { runQuery } from "./queries.js";
import { callRule, type LinkCounts } from "./routines.js";
import type { RunName } from "./run.js";

export interface LinkResult extends Plan, LinkCounts {}

export interface Bounds {
  /** ISO 8601, in UTC. Null where the rule sets no bound. */
  later_than: string | null;
  no_later_than: string | null;
}

export interface DryRunResult extends Plan, Bounds {
  /** Events that the rule selects now. */
  selected: number;
  /** Links that the run has now. */
  consumed: number;
  would_link: number;
}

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

/** What `link` would do. It only reads, and needs nothing installed. */
export function dryRun(database: Database, run: RunName, options: RuleOptions = {}): Promise<DryRunResult> {
  type Preview = Bounds & { misfit: string | null; selected: number; consumed: number };
  return withSession(database, options, (session) =>
    whileReading(session, async () => {
      const plan = await planLink(session, run, options);
      const values = { dag_run_id: plan.dag_run_id, ...plan.arguments };
      const [row] = await runQuery<Preview>(session, "queries/dry_run", values, { rule: plan.rule });
      const { misfit, later_than, no_later_than, ...counts } = row as Preview;
      if (misfit) throw new AssetLinkError(ErrorCode.RunDoesNotFit, misfit);
      const [selected, consumed] = [Number(counts.selected), Number(counts.consumed)];
      return {
        ...plan,
        later_than,
        no_later_than,
        selected,
        consumed,
        would_link: consumed > 0 ? 0 : selected,
      };
    }),
  );
}
