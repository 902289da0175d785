import type { Database } from "../db/database.js";
import type { Session, Values } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { requireInteger } from "../link/arguments.js";
import { readCatchup } from "../link/choose-rule.js";
import { FINDING_KINDS, type Finding, type FindingKind, type FlaggedRow, toFindings } from "./findings.js";
import { type Survey, type SurveyOptions, withSurvey } from "./survey.js";
import { type Time, timeSpan } from "./time-span.js";

export const DEFAULT_OVERSIZED = 10_000;

export interface AuditOptions extends SurveyOptions {
  dagId?: string;
  /** Both ends are included. They apply to an event's timestamp, or a run's run_after. */
  since?: Time;
  until?: Time;
  /** Only certain findings. */
  certain?: boolean;
  /** Only findings of these kinds. */
  kinds?: FindingKind[];
  /** In place of the usual checks, what the upgrade to Airflow 3.4 would drop or repeat. */
  beforeUpgrade?: boolean;
  /** A run with more events than this is reported. */
  oversized?: number;
}

export interface AuditResult {
  findings: Finding[];
}

interface Check {
  kinds: FindingKind[];
  run(session: Session, found: Survey, values: Values): Promise<FlaggedRow[]>;
}

const ofRuns =
  (name: string): Check["run"] =>
  (session, _found, values) =>
    runQuery(session, `inspect/audit/${name}.check`, values);

const ofPartitions =
  (name: string): Check["run"] =>
  async (session, found, values) =>
    found.airflow.rules.includes("partition")
      ? runQuery(session, `inspect/audit/partitions.${name}`, values)
      : [];

const ofEvents =
  (name: string): Check["run"] =>
  (session, { tables }, values) =>
    runQuery(session, `inspect/audit/${name}.check`, values, tables);

/** SQL cannot read catchup from a compressed Dag, so it answers for both and each Dag's answer is kept. */
const ofUpgrade: Check["run"] = async (session, found, values) => {
  if (found.values.queue_names_events) return [];
  const catchups = new Map<string, boolean>();
  const kept: FlaggedRow[] = [];
  for (const catchup of [false, true]) {
    for (const row of await ofEvents("upgrade")(session, found, { ...values, catchup })) {
      if (!catchups.has(row.dag_id))
        catchups.set(row.dag_id, (await readCatchup(session, found.airflow, row.dag_id)) ?? false);
      if (catchups.get(row.dag_id) === catchup) kept.push(row);
    }
  }
  return kept;
};

const USUAL: Check[] = [
  { kinds: ["stranded", "skipped"], run: ofEvents("unlinked") },
  { kinds: ["doubled"], run: ofRuns("doubled") },
  { kinds: ["empty_run"], run: ofEvents("empty_run") },
  { kinds: ["oversized_run"], run: ofRuns("oversized_run") },
  { kinds: ["split_partition"], run: ofPartitions("split") },
  { kinds: ["stuck_partition"], run: ofPartitions("stuck") },
];
const BEFORE_UPGRADE: Check[] = [{ kinds: ["dropped_by_upgrade", "repeated_by_upgrade"], run: ofUpgrade }];

/** A kind that is never looked for would make an alert that never fires. */
function chooseChecks({ kinds, beforeUpgrade }: AuditOptions): Check[] {
  const checks = beforeUpgrade ? BEFORE_UPGRADE : USUAL;
  if (!kinds?.length) return checks;
  const possible = checks.flatMap((check) => check.kinds);
  const odd = kinds.find((kind) => !possible.includes(kind));
  if (odd === undefined) return checks.filter((check) => check.kinds.some((kind) => kinds.includes(kind)));
  const hint = FINDING_KINDS.includes(odd) ? ` ${beforeUpgrade ? "with" : "without"} --before-upgrade` : "";
  throw new AssetLinkError(
    ErrorCode.BadArgument,
    `there is no kind "${odd}"${hint}; choose from ${possible.join(", ")}`,
  );
}

/** Finds lost and doubled events. It only reads, and needs nothing installed. */
export async function audit(database: Database, options: AuditOptions = {}): Promise<AuditResult> {
  const { dagId, certain, kinds, oversized = DEFAULT_OVERSIZED } = options;
  const checks = chooseChecks(options);
  const filters = {
    ...timeSpan(options.since, options.until),
    oversized: requireInteger("oversized", oversized),
  };
  const isWanted = (finding: Finding): boolean =>
    (finding.certain || !certain) && (!kinds?.length || kinds.includes(finding.kind));

  return withSurvey(database, dagId, options, async (session, found) => {
    const rows: FlaggedRow[][] = [];
    for (const check of checks) rows.push(await check.run(session, found, { ...found.values, ...filters }));
    return { findings: toFindings(rows.flat(), found.airflow.rules.includes("queue")).filter(isWanted) };
  });
}
