import type { Command } from "commander";
import { firstFew, say } from "../../catalogue.js";
import { type Explanation, explain } from "../../inspect/explain.js";
import { type DagExplanation, explainDag, type ScheduledAsset } from "../../inspect/explain-dag.js";
import { GROUPS_OF } from "../../options.js";
import { addCommand, databaseUrl, type Flags, runName, withPlugin } from "../options.js";
import { boundFields, counted, describeRun, fields, print } from "../output.js";

function describeExplanation(result: Explanation): string[] {
  return [
    `Event ${result.event_id} is ${result.linked ? "in" : "not in"} ${describeRun(result)}.`,
    ...fields({
      Why: result.explanation,
      Route: result.route ?? "none",
      Timestamp: result.timestamp,
      ...boundFields(result),
      "Linked to run": result.other_dag_run_id,
    }),
  ];
}

const describeWaiting = (count: number, since: string | null): string =>
  count > 0 ? `${counted(count, "event")} waiting since ${since}` : "nothing waits";
const describeLastEvent = (time: string | null): string => (time ? `last event ${time}` : "no event yet");

function describeAsset(asset: ScheduledAsset): string {
  const way = asset.via === null ? "" : `${asset.route} ${asset.via}`;
  if (asset.name === null) return `${way}: comes to no asset`;
  const facts = [
    describeWaiting(asset.waiting, asset.waiting_since),
    asset.queued ? "queued" : "not queued",
    describeLastEvent(asset.last_event_at),
    asset.twin_id !== null && `a twin of asset ${asset.twin_id}`,
  ];
  return `${asset.name} (${asset.uri}${way && `, by ${way}`}): ${facts.filter(Boolean).join("; ")}`;
}

const MOST_ASSETS_OF_AN_ALIAS = 10;

function describeAlias(via: string | null, assets: ScheduledAsset[]): string {
  const times = (column: "waiting_since" | "last_event_at"): string[] =>
    assets.flatMap((asset) => asset[column] ?? []).sort();
  const waiting = assets.reduce((sum, asset) => sum + asset.waiting, 0);
  const facts = [
    describeWaiting(waiting, times("waiting_since")[0] ?? null),
    `${assets.filter(({ queued }) => queued).length.toLocaleString("en")} queued`,
    describeLastEvent(times("last_event_at").at(-1) ?? null),
  ];
  return `alias ${via} (${counted(assets.length, "asset")}): ${facts.join("; ")}`;
}

/** An alias of many assets is summed up. */
function describeAssets(assets: ScheduledAsset[]): string[] {
  const ofAlias = (name: string | null): ScheduledAsset[] =>
    assets.filter(({ route, via }) => route === "alias" && via === name);
  const wide = [...new Set(assets.map(({ via }) => via))].filter(
    (via) => ofAlias(via).length > MOST_ASSETS_OF_AN_ALIAS,
  );
  return [
    ...assets.filter(({ route, via }) => route !== "alias" || !wide.includes(via)).map(describeAsset),
    ...wide.map((via) => describeAlias(via, ofAlias(via))),
  ];
}

function describeDag({
  dag_id,
  blocked_by,
  explanations,
  possible,
  unprocessed,
  assets,
  pending_partitions,
  cap,
}: DagExplanation): string[] {
  const pending = pending_partitions.map(({ partition_key, since }) => `${partition_key} since ${since}`);
  return [
    ...(blocked_by.length > 0 ? [`${dag_id} is held back:`] : []),
    ...blocked_by.map((block, index) => `  ${block}: ${explanations[index]}`),
    ...(possible.length > 0 ? [`${dag_id} may ${blocked_by.length > 0 ? "also " : ""}be held back:`] : []),
    ...possible.map(({ cause, explanation }) => `  ${cause}: ${explanation}`),
    ...(blocked_by.length + possible.length > 0 ? [] : [`Nothing in the database holds ${dag_id} back.`]),
    ...(unprocessed.length > 0 ? ["Recent events that are not processed:"] : []),
    ...unprocessed.map(
      ({ kind, event_ids, explanation }) => `  ${kind}: ${firstFew(event_ids)}. ${explanation}`,
    ),
    ...(assets.length > 0 ? ["Assets:"] : []),
    ...describeAssets(assets).map((line) => `  ${line}`),
    ...fields({ Pending: firstFew(pending), Cap: cap?.explanation ?? null }),
  ];
}

async function explainEvent(flags: Flags, command: Command): Promise<void> {
  const [event = "", id] = command.args.toReversed();
  if (!/^\d+$/.test(event) || (id ?? flags.runId) === undefined) command.error(say("usage", "explain"));
  const run = runName(command, id);
  const result = await explain(
    databaseUrl(command),
    run,
    BigInt(event),
    withPlugin(GROUPS_OF.explain, flags, command),
  );
  print(flags, result, describeExplanation(result));
}

export function addExplainCommand(program: Command): void {
  addCommand(program, "explain", async (flags, command) => {
    const [dagId, ...others] = [...(flags.dagId === undefined ? [] : [flags.dagId]), ...command.args];
    const isARun = flags.runId !== undefined || (flags.dagId === undefined && /^\d+$/.test(dagId ?? ""));
    if (dagId === undefined || isARun || others.length > 0) return explainEvent(flags, command);
    const result = await explainDag(
      databaseUrl(command),
      dagId,
      withPlugin(GROUPS_OF.explainDag, flags, command),
    );
    print(flags, result, describeDag(result));
  });
}
