// Presents the audit's rows. The queries in sql/inspect/audit decide what is a finding.
import { adviceFor, type Cause, type FindingKind, REMEDIES } from "./advice.js";

export type { FindingKind };
export const FINDING_KINDS = Object.keys(REMEDIES) as FindingKind[];

export interface Finding {
  kind: FindingKind;
  dag_id: string;
  /** False where an ordinary operation, such as a pause or `airflow db clean`, could have left the same rows. */
  certain: boolean;
  /** Where the rows show it. */
  cause: Cause | null;
  /** Events; but runs for `empty_run`, and pending rows for `split_partition`. */
  count: number;
  /** ISO 8601, in UTC. */
  earliest: string;
  latest: string;
  /** Up to five of each. */
  event_ids: number[];
  dag_run_ids: number[];
  /** For `split_partition` and `stuck_partition`. */
  partition_key: string | null;
  advice: string;
}

export interface FlaggedRow {
  kind: FindingKind;
  dag_id: string;
  certain: number | boolean;
  cause: Cause | null;
  /** Tells apart a Dag's findings of one kind. */
  subject: string | number;
  total: number;
  earliest: string;
  latest: string;
  event_id: number | null;
  dag_run_id: number | null;
}

/** Engines give a truth value as a boolean, a number or its text. */
export function isTrue(value: unknown): boolean {
  return Number(value) === 1;
}

function addOnce(ids: number[], id: number | null): void {
  if (id !== null && !ids.includes(Number(id))) ids.push(Number(id));
}

/** Certain findings come first, then by Dag. */
export function toFindings(rows: FlaggedRow[], queueNamesEvents: boolean): Finding[] {
  const findings = new Map<string, Finding>();
  for (const row of rows) {
    const what = { kind: row.kind, dag_id: row.dag_id, certain: isTrue(row.certain), cause: row.cause };
    const key = JSON.stringify([what, row.subject]);
    const finding = findings.get(key) ?? {
      ...what,
      count: Number(row.total),
      earliest: row.earliest,
      latest: row.latest,
      event_ids: [],
      dag_run_ids: [],
      partition_key: row.kind.endsWith("_partition") ? String(row.subject) : null,
      advice: adviceFor(what, queueNamesEvents),
    };
    addOnce(finding.event_ids, row.event_id);
    addOnce(finding.dag_run_ids, row.dag_run_id);
    findings.set(key, finding);
  }
  return [...findings.values()].sort(
    (a, b) => Number(b.certain) - Number(a.certain) || a.dag_id.localeCompare(b.dag_id, "en"),
  );
}
