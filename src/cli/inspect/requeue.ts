import type { Command } from "commander";
import { type RequeuedDag, requeue } from "../../inspect/requeue.js";
import { type DatabaseFlags, databaseUrl, listOf, wholeNumber, withDatabase } from "../options.js";
import { counted, EXIT, firstFew, printNamingDatabase } from "../output.js";
import { surveyOptions, withSchedulersRule, withTimeout } from "./schedulers.js";

interface RequeueFlags extends DatabaseFlags {
  dag?: string;
  all?: boolean;
  event?: number[];
  dryRun?: boolean;
}

function describeDag(
  { dag_id, requeued, already_queued, undeliverable }: RequeuedDag,
  dryRun: boolean,
): string[] {
  const line = (what: string, ids: number[]): string[] =>
    ids.length > 0 ? [`${dag_id}: ${what} ${counted(ids.length, "event")}: ${firstFew(ids)}`] : [];
  return [
    ...line(dryRun ? "would requeue" : "requeued", requeued),
    ...line("the queue already covers", already_queued),
    ...undeliverable.flatMap(({ reason, explanation, event_ids }) => [
      ...line("cannot deliver", event_ids),
      `  ${reason}: ${explanation}`,
    ]),
  ];
}

export function addRequeueCommand(program: Command): void {
  withTimeout(withSchedulersRule(withDatabase(program.command("requeue"))))
    .description("put events that are certainly lost back in Airflow's queue")
    .option("--dag <dag_id>", "this Dag's events")
    .option("--all", "every Dag's")
    .option("--event <ids>", "with --dag: these events too, separated by commas", listOf(wholeNumber))
    .option("--dry-run", "say what it would do, and write nothing")
    .action(async (flags: RequeueFlags, command: Command) => {
      if (flags.all ? (flags.dag ?? flags.event) !== undefined : flags.dag === undefined)
        command.error("give --dag, with --event if you wish; or --all alone");
      const target =
        flags.dag === undefined ? { all: true as const } : { dagId: flags.dag, eventIds: flags.event };
      const result = await requeue(databaseUrl(command), target, {
        ...surveyOptions(command),
        dryRun: flags.dryRun,
      });
      const lines = result.dags.flatMap((dag) => describeDag(dag, result.dry_run));
      if (lines.length === 0)
        lines.push("Nothing to requeue. Events that are not certainly lost go only by --event.");
      if (!result.dry_run && result.dags.some(({ requeued }) => requeued.length > 0))
        lines.push('If no run follows, "asset-link explain --dag" says what the Dag waits for.');
      printNamingDatabase(command, result, lines);
      if (result.dags.some(({ undeliverable }) => undeliverable.length > 0)) process.exitCode = EXIT.found;
    });
}
