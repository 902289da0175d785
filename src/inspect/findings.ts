// Presents the audit's rows. The queries in sql/inspect/audit decide what is a finding.

export type FindingKind =
  "stranded" | "skipped" | "doubled" | "empty_run" | "oversized_run" | "split_partition";

export interface Finding {
  kind: FindingKind;
  dag_id: string;
  /** False where a pause or `airflow db clean` could have left the same rows. */
  certain: boolean;
  /** Events; but runs for `empty_run`, and pending rows for `split_partition`. */
  count: number;
  /** ISO 8601, in UTC. */
  earliest: string;
  latest: string;
  /** Up to five of each. */
  event_ids: number[];
  dag_run_ids: number[];
  /** For `split_partition`. */
  partition_key: string | null;
  advice: string;
}

export interface FlaggedRow {
  kind: FindingKind;
  dag_id: string;
  certain: number;
  /** Tells apart a Dag's findings of one kind. */
  subject: string | number;
  total: number;
  earliest: string;
  latest: string;
  event_id: number | null;
  dag_run_id: number | null;
}

const ADVICE: Record<FindingKind, string> = {
  stranded:
    "They wait for the Dag's next trigger. Emit an event to bring it on; the unconsumed rule prevents this.",
  skipped:
    "No later window takes them. Process them by hand or emit them again; the unconsumed rule prevents this.",
  doubled:
    "Check whether the later run repeated work. With several schedulers, use the unconsumed rule or Airflow 3.4.",
  empty_run: "Their tasks saw no triggering events. Look for skipped events, or a schedule on Asset.ref.",
  oversized_run: "Every task start loads all of these events. Run the Dag more often, or emit fewer events.",
  split_partition:
    "Each pending row waits for events that another holds. Trigger the partition by hand, or emit its events again.",
};

const DOUBTS: Partial<Record<FindingKind, string>> = {
  stranded: "They may be from a pause, or of runs that were cleaned.",
  skipped: "They may be of runs that were cleaned.",
  empty_run: "Their events may have been cleaned.",
};

const NOT_QUEUED =
  "They are neither linked nor queued, and may be from a pause or of cleaned runs. Only catchup takes them; otherwise emit them again.";

function adviceFor({ kind, certain }: FlaggedRow, queueNamesEvents: boolean): string {
  if (queueNamesEvents && (kind === "stranded" || kind === "skipped")) return NOT_QUEUED;
  return Number(certain) ? ADVICE[kind] : `${DOUBTS[kind]} If not: ${ADVICE[kind]}`;
}

function addOnce(ids: number[], id: number | null): void {
  if (id !== null && !ids.includes(Number(id))) ids.push(Number(id));
}

/** Certain findings come first, then by Dag. */
export function toFindings(rows: FlaggedRow[], queueNamesEvents: boolean): Finding[] {
  const findings = new Map<string, Finding>();
  for (const row of rows) {
    const key = JSON.stringify([row.kind, row.dag_id, row.certain, row.subject]);
    const finding = findings.get(key) ?? {
      kind: row.kind,
      dag_id: row.dag_id,
      certain: Number(row.certain) === 1,
      count: Number(row.total),
      earliest: row.earliest,
      latest: row.latest,
      event_ids: [],
      dag_run_ids: [],
      partition_key: row.kind === "split_partition" ? String(row.subject) : null,
      advice: adviceFor(row, queueNamesEvents),
    };
    addOnce(finding.event_ids, row.event_id);
    addOnce(finding.dag_run_ids, row.dag_run_id);
    findings.set(key, finding);
  }
  return [...findings.values()].sort(
    (a, b) => Number(b.certain) - Number(a.certain) || a.dag_id.localeCompare(b.dag_id, "en"),
  );
}
