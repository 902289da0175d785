import type { Command } from "commander";
import { firstFew, say } from "../../catalogue.js";
import { type RequeuedDag, type RequeueTarget, requeue } from "../../inspect/requeue.js";
import { GROUPS_OF, only } from "../../options.js";
import { addCommand, databaseUrl, withPlugin } from "../options.js";
import { counted, EXIT, printNamingDatabase } from "../output.js";

type RequeueFlags = { all?: true; eventIds?: number[]; uncertain?: boolean };

function describeDag(dag: RequeuedDag): string[] {
  const { dag_id, requeued, already_queued, undeliverable, next_run, runs, warning } = dag;
  const line = (what: string, ids: number[]): string[] =>
    ids.length > 0 ? [`${dag_id}: ${what} ${counted(ids.length, "event")}: ${firstFew(ids)}`] : [];
  return [
    ...(warning ? [`${dag_id}: ${warning}`] : []),
    ...line(next_run ? "would requeue" : "requeued", requeued),
    ...line(`its next ${runs ? counted(runs, "run") : "run"} would get`, next_run ?? []),
    ...line("the queue already covers", already_queued),
    ...undeliverable.flatMap(({ reason, explanation, event_ids }) => [
      ...line("cannot deliver", event_ids),
      `  ${reason}: ${explanation}`,
    ]),
  ];
}

export function addRequeueCommand(program: Command): void {
  addCommand<RequeueFlags>(program, "requeue", async (flags, command) => {
    const { all, dagId, eventIds, uncertain } = flags;
    if (all ? (dagId ?? eventIds ?? uncertain) !== undefined : dagId === undefined)
      command.error(say("usage", "requeue"));
    const result = await requeue(
      databaseUrl(command),
      only(["requeue", "selection", "finding"], flags) as RequeueTarget,
      withPlugin(GROUPS_OF.requeue, flags, command),
    );
    const lines = result.dags.flatMap(describeDag);
    if (lines.length === 0)
      lines.push(result.explanation ?? say("remarks", uncertain ? "nothing_uncertain" : "nothing_certain"));
    const served = result.dags.find(({ requeued }) => requeued.length > 0);
    if (served && !result.dry_run) lines.push(say("remarks", "after_requeue", served));
    printNamingDatabase(command, result, lines);
    if (result.dags.some(({ undeliverable }) => undeliverable.length > 0)) process.exitCode = EXIT.found;
  });
}
