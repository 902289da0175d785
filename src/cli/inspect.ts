// The commands that only read, and need nothing installed.
import { once } from "node:events";
import type { Command } from "commander";
import { type AuditOptions, audit, DEFAULT_OVERSIZED, DEFAULT_TIMEOUT_SECONDS } from "../inspect/audit.js";
import { events, type RunEvent } from "../inspect/events.js";
import { type Explanation, explain } from "../inspect/explain.js";
import type { Finding } from "../inspect/findings.js";
import {
  type DatabaseFlags,
  databaseUrl,
  instant,
  type RuleFlags,
  type RunFlags,
  runName,
  wholeNumber,
  withDatabase,
  withRule,
  withRun,
} from "./options.js";
import { boundFields, counted, describeRun, EXIT, fields, print, printable } from "./output.js";

const EVENT_COLUMNS: (keyof RunEvent)[] = [
  "id",
  "timestamp",
  "asset_id",
  "asset_name",
  "source_dag_id",
  "source_run_id",
  "source_task_id",
  "source_map_index",
];

interface EventFormat {
  opening: string;
  row(event: RunEvent, first: boolean): string;
  closing: string;
}

const AS_JSON: EventFormat = {
  opening: "[",
  row: (event, first) => `${first ? "" : ","}\n${JSON.stringify(event)}`,
  closing: "\n]\n",
};

const AS_TABS: EventFormat = {
  opening: `${EVENT_COLUMNS.join("\t")}\n`,
  row: (event) => `${EVENT_COLUMNS.map((column) => printable(String(event[column] ?? ""))).join("\t")}\n`,
  closing: "",
};

/** Waits for a slow reader, so that memory stays flat. Nothing is written before the run is found. */
async function printEvents(rows: AsyncIterable<RunEvent>, format: EventFormat): Promise<void> {
  let pending = format.opening;
  let first = true;
  for await (const event of rows) {
    pending += format.row(event, first);
    first = false;
    if (pending.length < 16_384) continue;
    if (!process.stdout.write(pending)) await once(process.stdout, "drain");
    pending = "";
  }
  process.stdout.write(pending + format.closing);
}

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

function describeFinding(finding: Finding): string[] {
  const noun = { empty_run: "run", split_partition: "pending row" }[finding.kind as string] ?? "event";
  const details = fields({
    From: finding.earliest,
    To: finding.latest,
    Partition: finding.partition_key,
    "First events": finding.event_ids.join(", "),
    "First runs": finding.dag_run_ids.join(", "),
    "What to do": finding.advice,
  });
  const heading = `${finding.dag_id}: ${finding.kind}, ${counted(finding.count, noun)} (${finding.certain ? "certain" : "not certain"})`;
  return [heading, ...details.map((line) => `  ${line}`), ""];
}

export function addInspectCommands(program: Command): void {
  withRun(program.command("events"))
    .description("list a run's events by timestamp, then id, separated by tabs")
    .action(async (id: string | undefined, flags: RunFlags, command: Command) => {
      const run = runName(command, id);
      await printEvents(events(databaseUrl(command), run, flags), flags.json ? AS_JSON : AS_TABS);
    });

  withRule(withRun(program.command("explain")))
    .description("say why an event is in or out of a run")
    .argument("[event]", "the event's asset_event.id")
    .usage("[options] [run] <event>")
    .action(async (_run: unknown, _event: unknown, flags: RuleFlags, command: Command) => {
      const [event = "", id] = command.args.toReversed();
      if (!/^\d+$/.test(event) || (id ?? flags.runId) === undefined) {
        command.error("give the run and the event, the event by its number in asset_event.id");
      }
      const run = runName(command, id);
      const result = await explain(databaseUrl(command), run, BigInt(event), flags);
      print(flags, result, describeExplanation(result));
    });

  withDatabase(program.command("audit"))
    .description("find lost and doubled events")
    .option("--dag <dag_id>", "only this Dag")
    .option("--since <time>", "only from this time on; UTC unless it has a zone", instant)
    .option("--until <time>", "only up to this time", instant)
    .option("--oversized <events>", "report runs with more events than this", wholeNumber, DEFAULT_OVERSIZED)
    .option("--timeout <seconds>", "for each statement; 0 is none", Number, DEFAULT_TIMEOUT_SECONDS)
    .action(
      async (flags: DatabaseFlags & AuditOptions & { dag?: string; timeout: number }, command: Command) => {
        const result = await audit(databaseUrl(command), {
          ...flags,
          dagId: flags.dag,
          timeoutSeconds: flags.timeout,
        });
        const { findings } = result;
        const certain = findings.filter((finding) => finding.certain).length;
        const total =
          findings.length > 0
            ? `${counted(findings.length, "finding")}, ${certain} certain.`
            : "No findings.";
        print(flags, result, [...findings.flatMap(describeFinding), total]);
        if (findings.length > 0) process.exitCode = EXIT.found;
      },
    );
}
