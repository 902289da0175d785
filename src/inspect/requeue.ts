// sql/inspect/requeue.sql chooses the events, and the routine asset_link_requeue writes their rows.
import { type Id, valuesOf } from "../arguments.js";
import { catalogue, firstFew, REFUSALS, type Refusal, say } from "../catalogue.js";
import { type Database, translated, whileReading, withSession } from "../db/database.js";
import { Survey, type SurveyOptions, timeoutMsOf } from "../db/survey.js";
import { inTransaction } from "../db/transaction.js";
import { refusal } from "../errors.js";
import { byDag } from "./audit.js";

/** One Dag, with some or all of its uncertain events if they should go too; or every Dag. */
export type RequeueTarget = { dagId: string; eventIds?: Id[]; uncertain?: boolean } | { all: true };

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
  /** In a dry run: every event that the Dag's next run would then get. Empty if none is requeued. */
  next_run?: number[];
}

export interface RequeueResult {
  dry_run: boolean;
  dags: RequeuedDag[];
}

interface Outcome {
  dag_id: string;
  event_id: number;
  outcome: Refusal | "requeued" | "already_queued";
  covering_event_id: number;
}

function idsOf(rows: Outcome[], wanted: Outcome["outcome"]): number[] {
  return rows.filter(({ outcome }) => outcome === wanted).map(({ event_id }) => event_id);
}

function describe(dag_id: string, rows: Outcome[]): RequeuedDag {
  const refused = REFUSALS.map((reason) => ({
    reason,
    explanation: say("refusals", reason),
    event_ids: idsOf(rows, reason),
  }));
  return {
    dag_id,
    requeued: idsOf(rows, "requeued"),
    already_queued: idsOf(rows, "already_queued"),
    undeliverable: refused.filter(({ event_ids }) => event_ids.length > 0),
  };
}

async function nextRun(survey: Survey, { dag_id, requeued }: RequeuedDag): Promise<number[]> {
  if (requeued.length === 0) return [];
  const values = { dag_id, event_ids: JSON.stringify(requeued), catchup: await survey.catchupOf(dag_id) };
  return (await survey.ask<Outcome>("inspect/requeue.next_run", values)).map(({ event_id }) => event_id);
}

/** Returns those that a row was written for. A scheduler or a producer may have seen to the rest meanwhile. */
async function write({ session, values }: Survey, dag_id: string, rows: Outcome[]): Promise<number[]> {
  const { unconsumed = false, lookback: lookback_seconds = 0 } = values;
  const accepted = rows.filter(({ outcome }) => outcome === "requeued");
  const written = new Set<number>();
  for (const event_id of new Set(accepted.map((row) => row.covering_event_id))) {
    const { queued } = await session.call("asset_link_requeue", {
      dag_id,
      event_id,
      unconsumed,
      lookback_seconds,
    });
    if (Number(queued) > 0) written.add(event_id);
  }
  return accepted.filter((row) => written.has(row.covering_event_id)).map(({ event_id }) => event_id);
}

function sayHowFar(error: unknown, dags: RequeuedDag[], stoppedAt: RequeuedDag): unknown {
  const names = dags
    .filter((dag) => dag === stoppedAt || dag.requeued.length > 0)
    .map(({ dag_id }) => dag_id);
  const left = names.splice(names.indexOf(stoppedAt.dag_id));
  const progress = { dag_id: stoppedAt.dag_id, done: firstFew(names) || "none", left: firstFew(left) };
  const message = `${(error as Error).message}. ${say("remarks", "requeue_stopped", progress)}`;
  return Object.assign(error as Error, { message, done: names });
}

/** Hands lost events back to Airflow's scheduler, through its queue. Each Dag has a transaction of its own. */
export async function requeue(
  database: Database,
  target: RequeueTarget,
  options: RequeueOptions = {},
): Promise<RequeueResult> {
  const values = valuesOf(["requeue", "schedulers", "timeout"], { ...options, ...target });
  const { all, dag_id, event_ids, uncertain } = values;
  if (all ? dag_id !== null || event_ids || uncertain : dag_id === null) throw refusal("no_target");
  const [dry_run, timeoutMs] = [Boolean(values.dry_run), timeoutMsOf(values)];

  return withSession(database, options, async (session) => {
    const survey = new Survey(session, values);
    const rowsByDag = new Map<string, Outcome[]>();
    const plan = async (): Promise<RequeuedDag[]> => {
      await survey.learn(...catalogue.survey, "inspect/requeue.unknown_event");
      for (const row of await survey.ask<Outcome>("inspect/requeue.outcomes"))
        if (!rowsByDag.get(row.dag_id)?.push(row)) rowsByDag.set(row.dag_id, [row]);
      const dags = [...rowsByDag].map((entry) => describe(...entry)).sort(byDag);
      if (dry_run) for (const dag of dags) dag.next_run = await nextRun(survey, dag);
      return dags;
    };
    const dags = await whileReading(session, plan, timeoutMs);
    // In the caller's transaction, no Dag is done until that commits.
    const commitsEach = all && !(await session.inCallersTransaction());
    for (const dag of dry_run ? [] : dags.filter(({ requeued }) => requeued.length > 0)) {
      const work = (): Promise<number[]> => write(survey, dag.dag_id, rowsByDag.get(dag.dag_id) ?? []);
      dag.requeued = await inTransaction(session, work, timeoutMs).catch((error: unknown) => {
        throw commitsEach ? sayHowFar(translated(session, error), dags, dag) : error;
      });
    }
    return { dry_run, dags };
  });
}
