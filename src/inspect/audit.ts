import { valuesOf } from "../arguments.js";
import { type Cause, catalogue, type FindingKind, KINDS, paragraph, say } from "../catalogue.js";
import type { Database } from "../db/database.js";
import type { Values } from "../db/dialects/dialect.js";
import { type SurveyOptions, withSurvey } from "../db/survey.js";
import { refusal } from "../errors.js";
import { GROUPS_OF } from "../options.js";
import type { Time } from "./time-span.js";

export interface AuditOptions extends SurveyOptions {
  dagId?: string;
  /** Only these Dags, and not those. In both, `*` matches any text. */
  dags?: string[];
  skipDags?: string[];
  /** Both ends are included. They apply to an event's timestamp, or a run's run_after. */
  since?: Time;
  until?: Time;
  /** Only certain findings. */
  certain?: boolean;
  /** Only findings of these kinds. */
  kinds?: FindingKind[];
  /** In place of the usual checks, what the upgrade to Airflow 3.4 would drop or repeat. */
  beforeUpgrade?: boolean;
  /** In their place, what `airflow db clean` with this cut-off would destroy or repeat. */
  beforeClean?: Time;
  /** A run with more events than this is reported. */
  oversized?: number;
}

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

export interface AuditResult {
  findings: Finding[];
  /** With `beforeClean`: the latest cut-off, up to that one, that leaves no finding. */
  safe_cutoff?: string;
}

type Flagged = Finding & { place: number } & Record<"event_id" | "dag_run_id", number | null> &
  Record<"remedy" | "finding" | "since" | "until", string | null>;

/** A kind that is never looked for would make an alert that never fires. */
function checksFor(values: Values): Set<string> {
  const asked: FindingKind[] = JSON.parse(String(values.kinds ?? "[]"));
  const modeOf = (kind: FindingKind): string | null => catalogue.kinds[kind]?.only_with ?? null;
  const mode = KINDS.map(modeOf).find((name) => name && values[name]) ?? null;
  const possible = KINDS.filter((kind) => modeOf(kind) === mode || catalogue.kinds[kind]?.also_with === mode);
  const kind = asked.find((each) => !possible.includes(each));
  if (kind !== undefined) {
    const flag = catalogue.groups.audit?.[mode ?? modeOf(kind) ?? ""]?.flag;
    const hint = KINDS.includes(kind) ? ` ${mode ? "with" : "without"} ${flag}` : "";
    throw refusal("no_kind", { kind, hint, choices: possible.join(", ") });
  }
  const wanted = possible.filter((each) => asked.length === 0 || asked.includes(each));
  return new Set(wanted.map((each) => catalogue.kinds[each]?.check ?? ""));
}

/** A finding's rows come together, each with one of its first events or runs. */
function findingsIn(rows: Flagged[]): Finding[] {
  const groups: [Flagged, ...Flagged[]][] = [];
  for (const row of rows) {
    if (row.place === 1) groups.push([row]);
    else groups.at(-1)?.push(row);
  }
  return groups.map((group) => {
    const { kind, dag_id, certain, cause, count, earliest, latest, partition_key, remedy } = group[0];
    const ids = (column: "event_id" | "dag_run_id", most?: number): number[] => [
      ...new Set(group.slice(0, most).flatMap((row) => row[column] ?? [])),
    ];
    const named = { ...group[0], event_ids: ids("event_id") };
    return {
      kind,
      dag_id,
      certain,
      cause,
      count,
      earliest,
      latest,
      partition_key,
      event_ids: ids("event_id", 5),
      dag_run_ids: ids("dag_run_id", 5),
      advice: paragraph(say("causes", cause, named), say("remedies", remedy, named)),
    };
  });
}

/** Finds lost, failed and doubled events. It only reads, and needs nothing installed. */
export async function audit(database: Database, options: AuditOptions = {}): Promise<AuditResult> {
  const { dagId, ...others } = options;
  const values = valuesOf(GROUPS_OF.audit, { ...others, dags: options.dags ?? dagId });
  const checks = checksFor(values);
  return withSurvey(database, options, values, async (survey) => {
    await survey.learn(...catalogue.survey, "inspect/audit/common.mode");
    await survey.learnCatchupDags();

    const findings: Finding[] = [];
    for (const check of checks) findings.push(...findingsIn(await survey.ask<Flagged>(check)));
    findings.sort((a, b) => Number(b.certain) - Number(a.certain) || byDag(a, b));
    if (!values.before_clean) return { findings };
    const asked = `${String(values.before_clean).replace(" ", "T")}Z`;
    return { findings, safe_cutoff: findings.map(({ earliest }) => earliest).sort()[0] ?? asked };
  });
}

/** The same order on every engine and in every locale. */
export function byDag(a: { dag_id: string }, b: { dag_id: string }): number {
  return Number(a.dag_id > b.dag_id) - Number(a.dag_id < b.dag_id);
}
