// Asks sql/inspect/run.sql which routine a run calls for, and with what arguments.
import { unescape as percentDecoded } from "node:querystring";
import { type Id, requireInteger, requireText } from "../arguments.js";
import type { DatabaseOptions } from "../db/database.js";
import type { Values } from "../db/dialects/dialect.js";
import type { Survey } from "../db/survey.js";

export type Rule = "window" | "partition" | "queue" | "unconsumed";

/** `dag_run.id`, or the names that Airflow shows. */
export type RunName = Id | { dagId: string; runId: string };

export interface RuleOptions extends DatabaseOptions {
  /** By default, the rule that Airflow uses for this run and schema. */
  rule?: Rule;
  /** By default, the serialized Dag's. */
  catchup?: boolean;
  /** For `window`. By default true before Airflow 3.3, and `catchup` on it. Airflow 3.3.0 itself needs true. */
  includeBacklog?: boolean;
  /** For `partition`. By default, the one that fired for the run or is pending with its key. */
  partitionRunId?: Id;
  /** For `unconsumed`. An hour by default. */
  lookbackSeconds?: number;
}

export interface Plan {
  dag_run_id: number;
  dag_id: string;
  run_id: string;
  rule: Rule;
  /** The routine's arguments after `dag_run_id`. */
  arguments: Values;
}

export function findRun(survey: Survey, run: RunName): Promise<Survey> {
  Object.assign(
    survey.values,
    typeof run === "object" && run !== null
      ? {
          dag_id: requireText("dag_id", run.dagId),
          run_id: requireText("run_id", run.runId),
          decoded_run_id: percentDecoded(run.runId).replaceAll("\0", ""),
        }
      : { dag_run_id: requireInteger("dag_run_id", run) },
  );
  return survey.learn("inspect/survey.tables", "inspect/run.find");
}

export async function planLink(survey: Survey, run: RunName): Promise<Plan> {
  const { values } = await (await findRun(survey, run)).learn("inspect/run.rule", "inspect/run.partition");
  if (values.needs_catchup) values.catchup = (await survey.settingsOf(String(values.dag_id))).catchup;
  const [args] = await survey.ask<Values>("inspect/run.arguments");
  const { dag_run_id, dag_id, run_id, chosen_rule } = Object.assign(values, args);
  return { dag_run_id, dag_id, run_id, rule: chosen_rule, arguments: args } as Plan;
}
