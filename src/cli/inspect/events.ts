import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { camelCase, catalogue, optionsIn, say } from "../../catalogue.js";
import { type DagEvent, events, type UnlinkedEvent, unlinkedEvents } from "../../inspect/events.js";
import { GROUPS_OF, only } from "../../options.js";
import { addCommand, databaseUrl, type Flags, runName, withPlugin } from "../options.js";
import { printable } from "../output.js";

type Listed = Partial<UnlinkedEvent & DagEvent>;
type Column = keyof Listed;

interface EventFlags extends Flags {
  unlinked?: boolean;
  extra?: boolean;
}

interface EventFormat {
  opening: string;
  row(event: Listed, first: boolean): string;
  closing: string;
}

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

function asTabs({ unlinked, extra }: EventFlags, ofDag: boolean): EventFormat {
  const columns = catalogue.columns.events.concat(
    ofDag ? catalogue.columns[unlinked ? "unlinked" : "fates"] : [],
    extra ? ["extra"] : [],
  ) as Column[];
  return {
    opening: `${columns.join("\t")}\n`,
    row: (event) => `${columns.map((column) => printable(String(event[column] ?? ""))).join("\t")}\n`,
    closing: "",
  };
}

/** Waits for a slow reader, so that memory stays flat. Nothing is written before the run is found. */
async function printEvents(rows: AsyncIterable<Listed>, format: EventFormat): Promise<void> {
  // Rows die young. V8 would answer so many by growing its nursery to 32 MB.
  setFlagsFromString("--semi-space-growth-factor=1");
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

const isOfDag = ({ dagId, runId }: EventFlags, id?: string): boolean =>
  dagId !== undefined && (id ?? runId) === undefined;

function chooseEvents(id: string | undefined, flags: EventFlags, command: Command): AsyncIterable<Listed> {
  if (isOfDag(flags, id)) {
    const [url, dagId] = [databaseUrl(command), String(flags.dagId)];
    const options = withPlugin(GROUPS_OF.dagEvents, flags, command);
    return flags.unlinked ? unlinkedEvents(url, dagId, options) : events(url, { dagId }, options);
  }
  if (flags.unlinked) command.error(say("usage", "unlinked"));
  if (optionsIn(["selection"]).some(([name]) => command.getOptionValue(camelCase(name)) !== undefined))
    command.error(say("usage", "selection"));
  const run = runName(command, id);
  return events(databaseUrl(command), run, only(GROUPS_OF.events, flags));
}

export function addEventsCommand(program: Command): void {
  addCommand<EventFlags>(program, "events", (flags, command) =>
    printEvents(
      chooseEvents(command.args[0], flags, command),
      flags.json ? AS_JSON : asTabs(flags, isOfDag(flags, command.args[0])),
    ),
  );
}
