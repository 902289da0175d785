import { once } from "node:events";
import type { Command } from "commander";
import { events, type UnlinkedEvent, unlinkedEvents } from "../../inspect/events.js";
import { databaseUrl, type RunFlags, runName, withRun } from "../options.js";
import { printable } from "../output.js";
import { surveyOptions, withSchedulersRule } from "./schedulers.js";

type Listed = Partial<UnlinkedEvent>;
type Column = keyof Listed;

interface EventFlags extends RunFlags {
  unlinked?: boolean;
  extra?: boolean;
}

interface EventFormat {
  opening: string;
  row(event: Listed, first: boolean): string;
  closing: string;
}

const COLUMNS: Column[] = [
  "id",
  "timestamp",
  "asset_id",
  "asset_name",
  "source_dag_id",
  "source_run_id",
  "source_task_id",
  "source_map_index",
];

/** The payload goes in as it is stored, so that its large integers keep their digits. */
function asJsonObject(event: Listed): string {
  if (event.extra === undefined) return JSON.stringify(event);
  return `${JSON.stringify({ ...event, extra: undefined }).slice(0, -1)},"extra":${event.extra}}`;
}

const AS_JSON: EventFormat = {
  opening: "[",
  row: (event, first) => `${first ? "" : ","}\n${asJsonObject(event)}`,
  closing: "\n]\n",
};

function asTabs({ unlinked, extra }: EventFlags): EventFormat {
  const columns = COLUMNS.concat(unlinked ? ["kind", "certain", "cause"] : [], extra ? ["extra"] : []);
  return {
    opening: `${columns.join("\t")}\n`,
    row: (event) => `${columns.map((column) => printable(String(event[column] ?? ""))).join("\t")}\n`,
    closing: "",
  };
}

/** Waits for a slow reader, so that memory stays flat. Nothing is written before the run is found. */
async function printEvents(rows: AsyncIterable<Listed>, format: EventFormat): Promise<void> {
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

function chooseEvents(id: string | undefined, flags: EventFlags, command: Command): AsyncIterable<Listed> {
  if (!flags.unlinked) {
    const run = runName(command, id);
    return events(databaseUrl(command), run, flags);
  }
  if (flags.dag === undefined || (id ?? flags.runId) !== undefined)
    command.error("--unlinked takes --dag, and no run");
  return unlinkedEvents(databaseUrl(command), flags.dag, { ...surveyOptions(command), extra: flags.extra });
}

export function addEventsCommand(program: Command): void {
  withSchedulersRule(withRun(program.command("events")))
    .description("list a run's events, or a Dag's lost ones, by timestamp and id, separated by tabs")
    .option("--unlinked", "with --dag and no run: the events that audit counts as stranded or skipped")
    .option("--extra", "add each event's payload")
    .action((id: string | undefined, flags: EventFlags, command: Command) =>
      printEvents(chooseEvents(id, flags, command), flags.json ? AS_JSON : asTabs(flags)),
    );
}
