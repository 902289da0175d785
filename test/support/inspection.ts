// The wrapper's inspecting functions. Where a test has named a twin, each call is also put to the Airflow
// command as flags, and the two must agree. test/airflow/commands runs the matrix's cases that way.
import { expect } from "vitest";
import { camelCase, catalogue, optionsIn } from "../../src/catalogue.js";
import * as wrapper from "../../src/index.js";
import { urlOfDriver } from "./connection.js";

type Command = (args: string[]) => Promise<{ status: number; stdout: string; stderr: string }>;

let twin: Command | undefined;
export let comparisons = 0;

export function compareWith(command: Command) {
  twin = command;
}

function flagsFor(command: string, options) {
  return optionsIn(catalogue.commands[command].groups).flatMap(([name, spec]) => {
    const [value, [flag]] = [options[camelCase(name)], /--\S+/.exec(spec.flag)];
    if (value === true) return [flag];
    if (value === false) return spec.type === "truth" ? [flag.replace("--", "--no-")] : [];
    return [value ?? []].flat().map((item) => `${flag}=${item?.toJSON?.() ?? item}`);
  });
}

/** Nothing, with no twin or for a transaction, which cannot be handed to a command. */
function askTwin(database, command: string, args: unknown[], options) {
  const url = typeof database === "string" ? database : urlOfDriver.get(database);
  if (!twin || !url) return undefined;
  return async () => {
    const flags = [...args.map(String), ...flagsFor(command, { ...options, url, json: true })];
    return JSON.parse((await twin([command, ...flags])).stdout);
  };
}

/** Advice gives an age as a time, which each client takes from its own clock. Only such a time is near now, less whole hours. */
export function withoutAges<Answer>(answer: Answer): Answer {
  const isFromTheClock = (time: string) =>
    (Date.now() - Date.parse(time)) % 3_600_000 < 60_000 && !time.includes(".000000");
  const text = JSON.stringify(answer).replace(/(?<=--since )[\d-]+T[\d:.]+Z/g, (time) =>
    isFromTheClock(time) ? "AGE" : time,
  );
  return JSON.parse(text);
}

async function compared<Result>(
  ours: Promise<Result>,
  theirs?: () => Promise<unknown>,
  asPrinted = (result) => result,
) {
  if (!theirs) return ours;
  const printed = await ours.then(asPrinted, ({ code, message }) => ({ error: { code, message } }));
  expect(withoutAges(await theirs())).toEqual(withoutAges(printed));
  comparisons++;
  return ours;
}

const runFlags = (run) => (typeof run === "object" ? [`--dag=${run.dagId}`, `--run-id=${run.runId}`] : [run]);

async function* comparedListing(events: AsyncIterable<unknown>, theirs?: () => Promise<unknown>) {
  if (!theirs) return yield* events;
  const all = async () => {
    const listed = [];
    for await (const event of events) listed.push(event);
    return listed;
  };
  const nested = (event) => ({ ...event, ...(event.extra && { extra: JSON.parse(event.extra) }) });
  yield* await compared(all(), theirs, (listed) => listed.map(nested));
}

export const audit: typeof wrapper.audit = (database, options = {}) =>
  compared(
    wrapper.audit(database, options),
    askTwin(database, "audit", [], { dags: options.dagId, ...options }),
  );

export const explain: typeof wrapper.explain = (database, run, event, options = {}) =>
  compared(
    wrapper.explain(database, run, event, options),
    askTwin(database, "explain", [...runFlags(run), event], options),
  );

export const explainDag: typeof wrapper.explainDag = (database, dagId, options = {}) =>
  compared(
    wrapper.explainDag(database, dagId, options),
    askTwin(database, "explain", [], { dagId, ...options }),
  );

export const events = (database, run, options = {}) =>
  comparedListing(
    wrapper.events(database, run, options),
    askTwin(database, "events", run.dagId && !run.runId ? [`--dag=${run.dagId}`] : runFlags(run), options),
  );

export const unlinkedEvents = (database, dagId, options = {}) =>
  comparedListing(
    wrapper.unlinkedEvents(database, dagId, options),
    askTwin(database, "events", [], { dagId, unlinked: true, ...options }),
  );

/** Only one of the two can write. They must agree on the dry run, and the case then judges the twin's work. */
export const requeue: typeof wrapper.requeue = async (database, target, options = {}) => {
  const theirs = (more = {}) => askTwin(database, "requeue", [], { ...target, ...options, ...more });
  if (!theirs()) return wrapper.requeue(database, target, options);
  // A limit that is meant to cut off the write must not cut off its preview on a busy machine.
  const isTight = !options.dryRun && options.timeoutSeconds > 0 && options.timeoutSeconds < 1;
  const dry = { ...options, dryRun: true, ...(isTight && { timeoutSeconds: 1 }) };
  const foreseen = await compared(wrapper.requeue(database, target, dry), theirs(dry));
  if (options.dryRun) return foreseen;
  const { error, ...result } = await theirs()();
  if (error) throw Object.assign(new Error(error.message), error);
  return result;
};

export const dismissals: typeof wrapper.dismissals = (database, dagId, options = {}) =>
  compared(
    wrapper.dismissals(database, dagId, options),
    askTwin(database, "dismiss", [], { dagId, ...options }),
  );

/** Only one of the two can write, so the case judges the twin's work. */
export const dismiss: typeof wrapper.dismiss = async (database, target, options = {}) => {
  const theirs = askTwin(database, "dismiss", [], { ...target, ...options });
  if (!theirs) return wrapper.dismiss(database, target, options);
  const { error, ...result } = await theirs();
  if (error) throw Object.assign(new Error(error.message), error);
  return result;
};
