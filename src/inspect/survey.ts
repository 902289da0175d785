// What every question about unlinked events must be told: the release, the teams and the schedulers' rule.
import { type AirflowSchema, readAirflowSchema } from "../db/airflow-schema.js";
import { type Database, type DatabaseOptions, whileReading, withSession } from "../db/database.js";
import type { Session, Values } from "../db/dialects/dialect.js";
import { render, runQuery } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { requireBetween, requireInteger } from "../link/arguments.js";
import { DEFAULT_LOOKBACK_SECONDS } from "../link/choose-rule.js";

export const DEFAULT_TIMEOUT_SECONDS = 60;
export const SCHEDULER_RULES = ["stock", "window", "unconsumed"] as const;

export interface SurveyOptions extends DatabaseOptions {
  /** How the schedulers link before 3.4, which the database does not show. `stock` by default. */
  rule?: (typeof SCHEDULER_RULES)[number];
  /** The schedulers' lookback under `unconsumed`. An hour by default. */
  lookbackSeconds?: number;
  /** For each statement. 0 is none. */
  timeoutSeconds?: number;
}

export interface Survey {
  airflow: AirflowSchema;
  /** The `:names` of sql/inspect/unlinked.sql. */
  values: Values;
  /** Its parameters for the tables that only some databases have. */
  tables: { allowed: string; logged: string };
}

/** Teams that this account may not read count as none, as they do in the unconsumed routine. */
export async function teamsAreInUse(session: Session, airflow: AirflowSchema): Promise<boolean> {
  return (
    airflow.release >= "3.3" &&
    airflow.has("dag_bundle_team") &&
    (await session.installer.hasRight({ privilege: "SELECT", table_name: "dag_bundle_team" })) &&
    (await runQuery(session, "rules/teams.exist")).length > 0
  );
}

async function requireDag(session: Session, dagId: string): Promise<void> {
  const found = await runQuery(session, "inspect/lookups.dag", { dag_id: dagId });
  if (found.length === 0)
    throw new AssetLinkError(ErrorCode.NotFound, `no Dag is named "${dagId}"; see "airflow dags list"`);
}

/** With no `dagId`, of every Dag. */
export async function survey(session: Session, dagId?: string, options: SurveyOptions = {}): Promise<Survey> {
  const { rule = "stock", lookbackSeconds = DEFAULT_LOOKBACK_SECONDS } = options;
  if (!SCHEDULER_RULES.includes(rule))
    throw new AssetLinkError(ErrorCode.BadArgument, `rule must be one of ${SCHEDULER_RULES.join(", ")}`);
  requireInteger("lookback_seconds", requireBetween("lookback_seconds", lookbackSeconds, 0, 2 ** 31 - 1));
  const airflow = await readAirflowSchema(session);
  if (dagId !== undefined) await requireDag(session, dagId);
  const section = (name: string): string => render(session.dialect.name, `inspect/unlinked.${name}`);
  return {
    airflow,
    values: {
      dag_id: dagId ?? null,
      since: null,
      queue_names_events: airflow.rules.includes("queue"),
      ignores_aliases: airflow.release === "3.0" && rule === "stock",
      unconsumed: rule === "unconsumed",
      lookback_seconds: lookbackSeconds,
    },
    tables: {
      allowed: (await teamsAreInUse(session, airflow)) ? section("allowed_by_teams") : "TRUE",
      logged: airflow.rules.includes("partition") ? section("key_log") : "",
    },
  };
}

export function timeoutMsOf({ timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: SurveyOptions): number {
  return Math.ceil(requireBetween("the timeout", timeoutSeconds, 0, 86_400) * 1000);
}

/** Runs `work`, which only reads, on a survey of the Dag. */
export async function withSurvey<Result>(
  database: Database,
  dagId: string | undefined,
  options: SurveyOptions,
  work: (session: Session, found: Survey) => Promise<Result>,
): Promise<Result> {
  const timeoutMs = timeoutMsOf(options);
  return withSession(database, options, (session) =>
    whileReading(session, async () => work(session, await survey(session, dagId, options)), timeoutMs),
  );
}
