import { readAirflowSchema } from "../db/airflow-schema.js";
import { type Database, type DatabaseOptions, whileReading, withSession } from "../db/database.js";
import type { Session } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { requireBetween, requireInteger } from "../link/arguments.js";
import { type Finding, type FlaggedRow, toFindings } from "./findings.js";

export const DEFAULT_OVERSIZED = 10_000;
export const DEFAULT_TIMEOUT_SECONDS = 60;

export interface AuditOptions extends DatabaseOptions {
  dagId?: string;
  /** Both ends are included. They apply to an event's timestamp, or a run's run_after. */
  since?: Date;
  until?: Date;
  /** A run with more events than this is reported. */
  oversized?: number;
  /** For each statement. 0 is none. */
  timeoutSeconds?: number;
}

export interface AuditResult {
  findings: Finding[];
}

/** In the form that all three engines compare with their timestamps. */
function utcText(name: string, time?: Date): string | null {
  if (time === undefined) return null;
  if (Number.isNaN(time.getTime()))
    throw new AssetLinkError(ErrorCode.BadArgument, `${name} is not a valid date`);
  return time.toISOString().replace("T", " ").replace("Z", "000");
}

async function requireDag(session: Session, dagId: string): Promise<void> {
  const found = await runQuery(session, "inspect/lookups.dag", { dag_id: dagId });
  if (found.length === 0)
    throw new AssetLinkError(ErrorCode.NotFound, `no Dag is named "${dagId}"; see "airflow dags list"`);
}

/** Finds lost and doubled events. It only reads, and needs nothing installed. */
export async function audit(database: Database, options: AuditOptions = {}): Promise<AuditResult> {
  const {
    dagId,
    since,
    until,
    oversized = DEFAULT_OVERSIZED,
    timeoutSeconds = DEFAULT_TIMEOUT_SECONDS,
  } = options;
  const timeoutMs = Math.ceil(requireBetween("the timeout", timeoutSeconds, 0, 86_400) * 1000);
  if (since && until && since > until)
    throw new AssetLinkError(ErrorCode.BadArgument, "since is later than until");
  const filters = {
    dag_id: dagId ?? null,
    since: utcText("since", since),
    until: utcText("until", until),
    oversized: requireInteger("oversized", oversized),
  };

  const runChecks = async (session: Session): Promise<AuditResult> => {
    const { rules } = await readAirflowSchema(session);
    if (dagId !== undefined) await requireDag(session, dagId);
    const queueNamesEvents = rules.includes("queue");
    const checks = ["unlinked", "doubled", "empty_run", "oversized_run"];
    if (rules.includes("partition")) checks.push("split_partition");
    const rows: FlaggedRow[][] = [];
    for (const check of checks) {
      rows.push(
        await runQuery(session, `inspect/audit/${check}.findings`, {
          ...filters,
          queue_names_events: queueNamesEvents,
        }),
      );
    }
    return { findings: toFindings(rows.flat(), queueNamesEvents) };
  };
  return withSession(database, options, (session) =>
    whileReading(session, () => runChecks(session), timeoutMs),
  );
}
