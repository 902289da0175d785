import { type Database, whileReading, withSession } from "../db/database.js";
import { runQuery } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { type Id, requireInteger } from "../link/arguments.js";
import { type Plan, planLink, type RuleOptions } from "../link/choose-rule.js";
import type { RunName } from "../link/find-run.js";
import { CAUSES, type Cause } from "./advice.js";
import { applied, type Bounds } from "./dry-run.js";
import { survey } from "./survey.js";

const EXPLANATIONS = {
  linked: "The run has it.",
  not_linked_yet:
    "The rule selects it, but the run has no links: it is not linked yet, or the event committed too late.",
  missed:
    "The rule selects it now, but did not when the run was linked: it committed late, or the schedule changed.",
  run_takes_no_events: "The rule links nothing to a run of this kind.",
  not_in_partition: "The key log does not list it for this run's partition.",
  consumed_by_another_run: "Another run of the Dag has consumed it.",
  not_subscribed: "The Dag is not scheduled on its asset, nor on an alias that it came through.",
  reference_ignored: "It reaches the Dag only by a name or URI reference, which the window rule ignores.",
  alias_ignored: CAUSES.alias_ignored,
  team: CAUSES.team,
  after_run: "It is later than this run's run_after, the upper bound.",
  not_queued:
    "It is not in the Dag's queue: the Dag was paused or not yet subscribed, or the row was deleted.",
  before_previous_run: "It is no later than the lower bound, which the previous run's run_after sets.",
  before_subscription: "It is no later than the lower bound, which the Dag's earliest reference sets.",
};

export type Reason = keyof typeof EXPLANATIONS;
export type Route = "direct" | "alias" | "reference" | "queue" | "partition";

interface Verdict extends Bounds {
  timestamp: string;
  /** How the event reaches the Dag, if it does. */
  route: Route | null;
  reason: Reason;
  /** Where the rows show it; the audit names the same one. */
  cause: Cause | null;
  /** Another run of the same Dag that has the event. */
  other_dag_run_id: number | null;
  other_run_id: string | null;
}

export interface Explanation extends Plan, Verdict {
  event_id: number;
  linked: boolean;
  explanation: string;
}

/** These reasons only guess at a cause, so a known one takes their place. */
const GUESSES: Reason[] = ["not_linked_yet", "missed", "not_queued", "reference_ignored"];

function explanationOf({ reason, cause, other_dag_run_id, other_run_id }: Verdict): string {
  const sentences = new Set([
    !(cause && GUESSES.includes(reason)) && EXPLANATIONS[reason],
    other_run_id !== null &&
      `Run ${other_dag_run_id} (${other_run_id}) has it${reason === "linked" ? " too" : ""}.`,
    cause && CAUSES[cause],
  ]);
  return [...sentences].filter(Boolean).join(" ");
}

/** Says why an event is in or out of a run. It only reads, and needs nothing installed. */
export function explain(
  database: Database,
  run: RunName,
  eventId: Id,
  options: RuleOptions = {},
): Promise<Explanation> {
  return withSession(database, options, (session) =>
    whileReading(session, async () => {
      const plan = await planLink(session, run, options);
      const ids = { dag_run_id: plan.dag_run_id, event_id: requireInteger("event_id", eventId) };
      // A rule that is asked for by name is ours, and takes aliases on 3.0 too.
      const found = await survey(session, undefined, { rule: options.rule ? "window" : "stock" });
      const values = { ...found.values, ...ids, catchup: false, lookback_seconds: 0, ...plan.arguments };
      const [verdict] = await runQuery<Verdict>(session, "inspect/explain.verdict", values, {
        rule: plan.rule,
        applied: await applied(session, plan.rule),
        allowed: found.tables.allowed,
      });
      if (!verdict) {
        throw new AssetLinkError(
          ErrorCode.NotFound,
          `no asset event has id ${eventId}; "airflow db clean" may have deleted it`,
        );
      }
      return {
        ...plan,
        event_id: Number(eventId),
        linked: verdict.reason === "linked",
        ...verdict,
        other_dag_run_id: verdict.other_dag_run_id && Number(verdict.other_dag_run_id),
        explanation: explanationOf(verdict),
      };
    }),
  );
}
