import { type Rule, readAirflowSchema } from "../db/airflow-schema.js";
import { type Database, whileReading, withSession } from "../db/database.js";
import type { Session } from "../db/dialects/dialect.js";
import { render, runQuery } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { type Plan, planLink, type RuleOptions } from "../link/choose-rule.js";
import type { RunName } from "../link/find-run.js";
import { teamsAreInUse } from "./survey.js";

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

/** The start of a query in which the rule has been applied to the run. */
export async function applied(session: Session, rule: Rule): Promise<string> {
  const withTeams = rule === "unconsumed" && (await teamsAreInUse(session, await readAirflowSchema(session)));
  return render(session.dialect.name, `inspect/dry_run.${rule}${withTeams ? "_with_teams" : ""}`);
}

/** What `link` would do. It only reads, and needs nothing installed. */
export function dryRun(database: Database, run: RunName, options: RuleOptions = {}): Promise<DryRunResult> {
  type Preview = Bounds & { misfit: string | null; selected: number; consumed: number };
  return withSession(database, options, (session) =>
    whileReading(session, async () => {
      const plan = await planLink(session, run, options);
      const values = { dag_run_id: plan.dag_run_id, ...plan.arguments };
      const [row] = await runQuery<Preview>(session, "inspect/dry_run.preview", values, {
        applied: await applied(session, plan.rule),
      });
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
