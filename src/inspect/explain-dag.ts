import type { Database } from "../db/database.js";
import type { Row, Session } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";
import { CAUSES } from "./advice.js";
import { isTrue } from "./findings.js";
import { type Survey, type SurveyOptions, withSurvey } from "./survey.js";

const BLOCKS = {
  paused: 'The Dag is paused, so no event is queued for it. Run "airflow dags unpause".',
  draining: "The Dag is draining, so no event is queued for it. Unpause it.",
  stale: "The Dag is stale: its file is gone or has not been parsed lately. Restore the file.",
  import_errors: 'Its file fails to import. See "airflow dags list-import-errors".',
  not_serialized: 'It has no serialized form. Run "airflow dags reserialize".',
  no_asset_schedule: "It is not scheduled on any asset.",
  max_active_runs: "It has max_active_runs runs queued or running. Let one end, or raise the limit.",
  marked_as_full:
    'Airflow has marked it as at max_active_runs, though it is not. Run "airflow dags reserialize".',
  time_schedule: "It also waits for its time schedule.",
  inactive_asset:
    "It is scheduled on an asset that shares a name or URI with another. Airflow activates only one of the two, and their events are apart. Give producers and consumers the same name and URI.",
  unresolved_reference: "An Asset.ref in its schedule matches no active asset. Correct the name or URI.",
  waiting_for_assets: "Its condition also needs an event on assets that have nothing queued.",
  incomplete_partition:
    "A pending partition lacks a key or an asset. Emit an event for each that is missing.",
  not_queued:
    'Events that came after its last run are not queued, so they start nothing. See "asset-link audit" and "asset-link requeue".',
  partition_key: CAUSES.partition_key,
  no_partition_key: CAUSES.no_partition_key,
  unmapped_key: CAUSES.unmapped_key,
  team: CAUSES.team,
};

export type Block = keyof typeof BLOCKS;

export interface ScheduledAsset {
  route: "direct" | "alias" | "reference";
  /** The alias's name, or the reference's name or URI. */
  via: string | null;
  /** These three are null where the alias or reference comes to no asset. */
  asset_id: number | null;
  name: string | null;
  uri: string | null;
  /** Another asset with the same name or URI, which is the active one or the producers'. */
  twin_id: number | null;
  /** Whether the Dag's queue has a row for it. */
  queued: boolean;
  /** Events that no run has, and that are queued or later than the last run. */
  waiting: number;
  /** ISO 8601, in UTC. */
  waiting_since: string | null;
  last_event_at: string | null;
}

export interface DagExplanation {
  dag_id: string;
  blocked_by: Block[];
  /** A sentence for each of `blocked_by`. */
  explanations: string[];
  assets: ScheduledAsset[];
  pending_partitions: { partition_key: string; since: string }[];
}

interface Waiting {
  asset_id: number;
  held_by: Block | null;
  events: number;
  since: string;
}

/** `dag.asset_expression`. */
interface Condition {
  all?: Condition[];
  any?: Condition[];
  asset?: { name: string; uri: string };
  alias?: { name: string };
  asset_ref?: { name?: string; uri?: string };
}

function isMet(condition: Condition, queued: ScheduledAsset[]): boolean {
  const { all, any, asset, alias, asset_ref } = condition;
  if (all) return all.every((part) => isMet(part, queued));
  if (any) return any.some((part) => isMet(part, queued));
  return queued.some(({ route, via, name, uri }) => {
    if (route === "direct") return name === asset?.name && uri === asset.uri;
    return via === (route === "alias" ? alias?.name : (asset_ref?.name ?? asset_ref?.uri));
  });
}

function withWaiting(asset: ScheduledAsset, waiting: Waiting[]): ScheduledAsset {
  const own = waiting.filter(({ asset_id }) => asset_id === asset.asset_id);
  return {
    ...asset,
    queued: isTrue(asset.queued),
    waiting: own.reduce((sum, { events }) => sum + Number(events), 0),
    waiting_since: own.map(({ since }) => since).sort()[0] ?? null,
  };
}

async function describeDag(session: Session, { values, tables }: Survey): Promise<DagExplanation> {
  const ask = <Result>(name: string, args = {}): Promise<Result[]> =>
    runQuery<Result>(session, `inspect/dag.${name}`, values, args);
  const [dag = {}] = await ask<Row>("switches");
  const ifPartitioned = async <Result>(name: string): Promise<Result[]> =>
    isTrue(dag.is_partitioned) ? ask<Result>(name) : [];
  const waiting = [
    ...(await ask<Waiting>("waiting", tables)),
    ...(await ifPartitioned<Waiting>("waiting_in_partitions")),
  ];
  const assets = (await ask<ScheduledAsset>("assets")).map((asset) => withWaiting(asset, waiting));

  const queued = assets.filter((asset) => asset.queued);
  const condition: Condition | null = JSON.parse(String(dag.asset_expression));
  const holds: Row = {
    ...dag,
    no_asset_schedule: assets.length === 0,
    inactive_asset: assets.some(({ twin_id }) => twin_id !== null),
    unresolved_reference: assets.some(({ route, asset_id }) => route === "reference" && asset_id === null),
    waiting_for_assets: queued.length > 0 && condition !== null && !isMet(condition, queued),
    ...Object.fromEntries(waiting.map(({ held_by }) => [held_by, true])),
  };
  const blocked_by = (Object.keys(BLOCKS) as Block[]).filter((block) => isTrue(holds[block]));
  return {
    dag_id: String(values.dag_id),
    blocked_by,
    explanations: blocked_by.map((block) => BLOCKS[block]),
    assets,
    pending_partitions: await ifPartitioned("pending_partitions"),
  };
}

/** Says why a Dag is not running. It only reads, and needs nothing installed. */
export function explainDag(
  database: Database,
  dagId: string,
  options: SurveyOptions = {},
): Promise<DagExplanation> {
  return withSurvey(database, String(dagId), options, describeDag);
}
