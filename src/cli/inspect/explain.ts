import type { Command } from "commander";
import { firstFew, say } from "../../catalogue.js";
import { type Explanation, explain } from "../../inspect/explain.js";
import { type DagExplanation, explainDag, type ScheduledAsset } from "../../inspect/explain-dag.js";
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

function describeAsset(asset: ScheduledAsset): string {
  const way = asset.via === null ? "" : `${asset.route} ${asset.via}`;
  if (asset.name === null) return `${way}: comes to no asset`;
  const facts = [
    asset.waiting > 0
      ? `${counted(asset.waiting, "event")} waiting since ${asset.waiting_since}`
      : "nothing waits",
    asset.queued ? "queued" : "not queued",
    asset.last_event_at ? `last event ${asset.last_event_at}` : "no event yet",
    asset.twin_id !== null && `a twin of asset ${asset.twin_id}`,
  ];
  return `${asset.name} (${asset.uri}${way && `, by ${way}`}): ${facts.filter(Boolean).join("; ")}`;
}

function describeDag({
  dag_id,
  blocked_by,
  explanations,
  possible,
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
    ...(assets.length > 0 ? ["Assets:"] : []),
    ...assets.map((asset) => `  ${describeAsset(asset)}`),
    ...fields({ Pending: firstFew(pending), Cap: cap?.explanation ?? null }),
  ];
}

async function explainEvent(flags: Flags, command: Command): Promise<void> {
  const [event = "", id] = command.args.toReversed();
  if (!/^\d+$/.test(event) || (id ?? flags.runId) === undefined) command.error(say("usage", "explain"));
  const run = runName(command, id);
  const result = await explain(databaseUrl(command), run, BigInt(event), withPlugin(flags, command));
  print(flags, result, describeExplanation(result));
}

export function addExplainCommand(program: Command): void {
  addCommand(program, "explain", async (flags, command) => {
    if (flags.dagId === undefined || flags.runId !== undefined || command.args.length > 0)
      return explainEvent(flags, command);
    const result = await explainDag(databaseUrl(command), flags.dagId, withPlugin(flags, command));
    print(flags, result, describeDag(result));
  });
}
