// sql/inspect/requeue.sql chooses the events, and the routine asset_link_requeue writes their rows.
import { type Database, whileReading, withSession } from "../db/database.js";
import type { Session } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";
import { inTransaction } from "../db/transaction.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { type Id, requireInteger } from "../link/arguments.js";
import { CAUSES } from "./advice.js";
import { type Survey, type SurveyOptions, survey, timeoutMsOf } from "./survey.js";

const REFUSALS = {
  consumed: "A run of the Dag has them.",
  not_subscribed: "The Dag is not scheduled on them, or was not when they were emitted.",
  window_passed:
    "Airflow's window has passed them, and no later one takes them. Turn on the unconsumed rule and requeue with --rule unconsumed, or emit them again.",
  beyond_lookback:
    "They are older than the lookback before the Dag's last run. Raise lookback_seconds on the schedulers and here, or emit them again.",
  reference_ignored: CAUSES.reference_ignored,
  alias_ignored: CAUSES.alias_ignored,
  partitioned: "A partitioned Dag takes nothing from the queue. Emit them again with a partition key.",
  asset_deleted: "Their asset has been deleted, and a queue row needs one.",
  team: CAUSES.team,
};

export type Refusal = keyof typeof REFUSALS;

/** One Dag, with any uncertain events that should go too; or every Dag. */
export type RequeueTarget = { dagId: string; eventIds?: Id[] } | { all: true };

export interface RequeueOptions extends SurveyOptions {
  /** Writes nothing, and needs nothing installed. */
  dryRun?: boolean;
}

export interface RequeuedDag {
  dag_id: string;
  /** Event ids, oldest first. */
  requeued: number[];
  /** Named events that the queue already covers. */
  already_queued: number[];
  undeliverable: { reason: Refusal; explanation: string; event_ids: number[] }[];
}

export interface RequeueResult {
  dry_run: boolean;
  dags: RequeuedDag[];
}

interface Candidate {
  dag_id: string;
  event_id: number;
  asset_id: number;
  timestamp: string;
  refusal: Refusal | "already_queued" | null;
}

function groupBy<Key>(candidates: Candidate[], keyOf: (each: Candidate) => Key): Map<Key, Candidate[]> {
  const groups = new Map<Key, Candidate[]>();
  for (const candidate of candidates) {
    const group = groups.get(keyOf(candidate)) ?? [];
    groups.set(keyOf(candidate), group);
    group.push(candidate);
  }
  return groups;
}

const idsOf = (candidates: Candidate[] = []): number[] => candidates.map(({ event_id }) => Number(event_id));

async function choose(session: Session, { values, tables }: Survey, named: Id[]): Promise<Candidate[]> {
  const candidates = await runQuery<Candidate>(session, "inspect/requeue.due", values, tables);
  const due = new Set(idsOf(candidates));
  for (const event_id of new Set(named.map(BigInt))) {
    if (due.has(Number(event_id))) continue;
    const [candidate] = await runQuery<Candidate>(
      session,
      "inspect/requeue.named",
      { ...values, event_id },
      { allowed: tables.allowed },
    );
    if (!candidate) throw new AssetLinkError(ErrorCode.NotFound, `no asset event has id ${event_id}`);
    candidates.push(candidate);
  }
  return candidates.sort((a, b) => a.timestamp.localeCompare(b.timestamp) || a.event_id - b.event_id);
}

/** Returns those that a row was written for. A scheduler or a producer may have seen to the rest meanwhile. */
async function write(session: Session, { values }: Survey, accepted: Candidate[]): Promise<Candidate[]> {
  const { queue_names_events, unconsumed = false, lookback_seconds = 0 } = values;
  // Before 3.4, the row for an asset's latest event covers the others.
  const rowOf = (candidate: Candidate): number =>
    queue_names_events ? candidate.event_id : candidate.asset_id;
  const latest = new Map(accepted.map((candidate) => [rowOf(candidate), candidate]));
  const written = new Set<number>();
  for (const [row, { dag_id, event_id }] of latest) {
    const args = { dag_id, event_id: Number(event_id), unconsumed, lookback_seconds };
    if (Number((await session.call("asset_link_requeue", args)).queued) > 0) written.add(row);
  }
  return accepted.filter((candidate) => written.has(rowOf(candidate)));
}

/** Hands lost events back to Airflow's scheduler, through its queue. Each Dag has a transaction of its own. */
export async function requeue(
  database: Database,
  target: RequeueTarget,
  options: RequeueOptions = {},
): Promise<RequeueResult> {
  const { dagId, eventIds = [], all }: { dagId?: string; eventIds?: Id[]; all?: boolean } = { ...target };
  if (all === true ? dagId !== undefined || eventIds.length > 0 : typeof dagId !== "string")
    throw new AssetLinkError(ErrorCode.BadArgument, "name one Dag and any of its events, or else all Dags");
  const named = eventIds.map((id) => requireInteger("event_id", id));
  const dry_run = Boolean(options.dryRun);
  const timeoutMs = timeoutMsOf(options);

  return withSession(database, options, async (session) => {
    const plan = async (): Promise<[Survey, Candidate[]]> => {
      const found = await survey(session, dagId, options);
      return [found, await choose(session, found, named)];
    };
    const [found, candidates] = await whileReading(session, plan, timeoutMs);
    const dags: RequeuedDag[] = [];
    for (const [dag_id, ofDag] of groupBy(candidates, (candidate) => candidate.dag_id)) {
      const byRefusal = groupBy(ofDag, ({ refusal }) => refusal);
      const accepted = byRefusal.get(null) ?? [];
      const writes = !dry_run && accepted.length > 0;
      dags.push({
        dag_id,
        requeued: idsOf(
          writes ? await inTransaction(session, () => write(session, found, accepted)) : accepted,
        ),
        already_queued: idsOf(byRefusal.get("already_queued")),
        undeliverable: (Object.keys(REFUSALS) as Refusal[])
          .filter((reason) => byRefusal.has(reason))
          .map((reason) => ({
            reason,
            explanation: REFUSALS[reason],
            event_ids: idsOf(byRefusal.get(reason)),
          })),
      });
    }
    return { dry_run, dags: dags.sort((a, b) => a.dag_id.localeCompare(b.dag_id, "en")) };
  });
}
