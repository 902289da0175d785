import { valuesOf } from "../arguments.js";
import type { Database } from "../db/database.js";
import { withSurvey } from "../db/survey.js";
import { type Plan, planLink, type RunName } from "../link/choose-rule.js";
import type { LinkOptions } from "../link/link.js";
import { GROUPS_OF } from "../options.js";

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

/** What `link` would do. It only reads, and needs nothing installed. */
export async function dryRun(
  database: Database,
  run: RunName,
  options: LinkOptions = {},
): Promise<DryRunResult> {
  return withSurvey(database, options, valuesOf(GROUPS_OF.link, options), async (survey) => {
    const plan = await planLink(survey, run);
    await survey.learn("inspect/survey.schedulers", "inspect/outlook.of_run");
    const [{ misfit: _, ...preview } = {}] = await survey.ask("inspect/dry_run.preview");
    return { ...plan, ...preview } as DryRunResult;
  });
}
