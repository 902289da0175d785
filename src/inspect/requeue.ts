// sql/inspect/requeue.sql and replay.sql choose the events, and the routines of those names write their rows.
import { valuesOf } from "../arguments.js";
import { catalogue, firstFew, idsIn, paragraph, REFUSALS, type Refusal, say } from "../catalogue.js";
import { type Database, translated, whileReading, withSession } from "../db/database.js";
import { Survey, type SurveyOptions, timeoutMsOf } from "../db/survey.js";
import { inTransaction } from "../db/transaction.js";
import { refusal } from "../errors.js";
import { GROUPS_OF } from "../options.js";
import { byDag } from "./audit.js";
import { resolveSelection, type Selection, type SelectionBy, type SelectionToWrite } from "./selection.js";

type Choice = "all" | "dagId" | "uncertain" | "again" | keyof SelectionToWrite;
type Without<Left extends Choice> = Partial<Record<Left, never>>;

/** One Dag's lost or selected events; or every Dag's certain losses; or selected events to deliver once more. */
export type RequeueTarget =
  | ({ dagId: string; uncertain?: boolean } & SelectionToWrite & Without<"all" | "again" | "failed">)
  | ({ all: true } & Pick<Selection, "since" | "until"> & Without<Exclude<Choice, "all" | "since" | "until">>)
  | ({ dagId: string; again: true } & SelectionBy<Exclude<keyof SelectionToWrite, "until">> &
      Without<"all" | "uncertain">);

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
  /** In a dry run: every event that the Dag's next runs would then get. Empty if none is requeued. */
  next_run?: number[];
  /** In a dry run: how many runs those would be, if more than one. */
  runs?: number;
  /** Where a run would be too large to map over, or the runs very many. */
  warning?: string;
}

export interface RequeueResult {
  dry_run: boolean;
  dags: RequeuedDag[];
  /** Why a selection has found no event. */
  explanation?: string;
}

interface Outcome {
  dag_id: string;
  event_id: number;
  outcome: Refusal | "requeued" | "already_queued";
}

/** The events that have one outcome, and a run that could be cleared instead. */
interface Group {
  outcome: Outcome["outcome"];
  event_ids: number[];
  run_id?: string | null;
}

function groupsOf(rows: Outcome[]): Group[] {
  return [...new Set(rows.map(({ outcome }) => outcome))].map((outcome) => ({
    outcome,
    event_ids: rows.filter((row) => row.outcome === outcome).map(({ event_id }) => event_id),
  }));
}

function describe(dag_id: string, groups: Group[]): RequeuedDag {
  const of = (wanted: Group["outcome"]): Group[] => groups.filter(({ outcome }) => outcome === wanted);
  const explain = (group: Group): string =>
    paragraph(
      say("refusals", group.outcome, { ...group, dag_id }),
      say("remarks", group.run_id && "clear_run", group),
    );
  return {
    dag_id,
    requeued: of("requeued")[0]?.event_ids ?? [],
    already_queued: of("already_queued")[0]?.event_ids ?? [],
    undeliverable: REFUSALS.flatMap((reason) =>
      of(reason).map((group) => ({ reason, explanation: explain(group), event_ids: group.event_ids })),
    ),
  };
}

async function planReplay(survey: Survey): Promise<RequeuedDag[]> {
  const rows = await survey.ask<Omit<Group, "event_ids"> & { event_ids: string }>("inspect/replay.outcomes");
  const groups = rows.map((row) => ({ ...row, event_ids: idsIn(row.event_ids) }));
  return groups.length > 0 ? [describe(String(survey.values.dag_id), groups)] : [];
}

async function replay({ session }: Survey, { dag_id, requeued }: RequeuedDag): Promise<number[]> {
  await session.call("asset_link_replay", { dag_id, event_ids: JSON.stringify(requeued) });
  return requeued;
}

/** What the requeue would come to. Only a dry run lists the events. */
async function foresee(survey: Survey, { dag_id, requeued }: RequeuedDag): Promise<Partial<RequeuedDag>> {
  const { dry_run } = survey.values;
  if (requeued.length === 0) return dry_run ? { next_run: [] } : {};
  const ofDag = await new Survey(survey.session, {
    ...survey.values,
    event_ids: JSON.stringify(requeued),
  }).learnOutlook(dag_id);
  const { runs, largest_run, warning } = (await ofDag.learn("inspect/requeue.next_runs")).values;
  const listed = dry_run && (await ofDag.ask<Outcome>("inspect/requeue.next_run"));
  return {
    ...(listed && { next_run: listed.map(({ event_id }) => event_id) }),
    ...(dry_run && Number(runs) > 1 && { runs: Number(runs) }),
    ...(warning && { warning: say("remarks", warning, { runs, largest_run }) }),
  };
}

async function whyNone(survey: Survey): Promise<string> {
  const { values } = await (await survey.learnOutlook()).learn("inspect/selection.why_none");
  return say("remarks", values.reason, { ...values, event_ids: idsIn(String(values.event_ids)) });
}

/** Returns those that a row was written for. A scheduler or a producer may have seen to the rest meanwhile. */
async function write({ session, values }: Survey, { dag_id, requeued }: RequeuedDag): Promise<number[]> {
  const args = { dag_id, event_ids: JSON.stringify(requeued), unconsumed: values.unconsumed ?? false };
  const written = new Set(idsIn(String((await session.call("asset_link_requeue_events", args)).queued_ids)));
  return requeued.filter((event_id) => written.has(event_id));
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

/** Hands events back to Airflow's scheduler, through its queue. Each Dag has a transaction of its own. */
export async function requeue(
  database: Database,
  target: RequeueTarget,
  options: RequeueOptions = {},
): Promise<RequeueResult> {
  const values = valuesOf(GROUPS_OF.requeue, { ...options, ...target });
  const { all, dag_id, event_ids, uncertain } = values;
  if (all ? dag_id !== null || event_ids || uncertain : dag_id === null) throw refusal("no_target");
  const [dry_run, timeoutMs] = [Boolean(values.dry_run), timeoutMsOf(values)];

  return withSession(database, { schema: options.schema }, async (session) => {
    const survey = new Survey(session, values);
    const planLosses = async (): Promise<RequeuedDag[]> => {
      const rowsByDag = new Map<string, Outcome[]>();
      for (const row of await survey.ask<Outcome>("inspect/requeue.outcomes"))
        if (!rowsByDag.get(row.dag_id)?.push(row)) rowsByDag.set(row.dag_id, [row]);
      return [...rowsByDag].map(([name, rows]) => describe(name, groupsOf(rows))).sort(byDag);
    };
    const plan = async (): Promise<RequeueResult> => {
      await survey.learn("inspect/requeue.request", ...catalogue.survey, "inspect/requeue.unknown_event");
      const asked = { ...values };
      await resolveSelection(survey);
      const dags = await (values.again ? planReplay(survey) : planLosses());
      for (const dag of dags) Object.assign(dag, await foresee(survey, dag));
      if (dags.length > 0 || !(values.again || values.is_exact)) return { dry_run, dags };
      return { dry_run, dags, explanation: await whyNone(new Survey(session, asked)) };
    };
    const result = await whileReading(session, plan, timeoutMs);
    const { dags } = result;
    // In the caller's transaction, no Dag is done until that commits.
    const commitsEach = all && !(await session.inCallersTransaction());
    for (const dag of dry_run ? [] : dags.filter(({ requeued }) => requeued.length > 0)) {
      const work = (): Promise<number[]> => (values.again ? replay : write)(survey, dag);
      dag.requeued = await inTransaction(session, work, timeoutMs).catch((error: unknown) => {
        throw commitsEach ? sayHowFar(translated(session, error), dags, dag) : error;
      });
    }
    return result;
  });
}
