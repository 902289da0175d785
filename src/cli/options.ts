// Gives a command the catalogue's options, and reads their text.
import { type Command, InvalidArgumentError, Option } from "commander";
import { requireInteger } from "../arguments.js";
import { camelCase, catalogue, type OptionSpec, optionsIn, say } from "../catalogue.js";
import type { DatabaseOptions } from "../db/database.js";
import { dialects } from "../db/dialects/index.js";
import type { SurveyOptions } from "../db/survey.js";
import { parseUrl } from "../db/url.js";
import type { RunName } from "../link/choose-rule.js";
import { only } from "../options.js";
import { findAirflowDatabase, URL_VARIABLE } from "./airflow-settings.js";

/** Each has the name that the API gives it. */
export interface Flags extends DatabaseOptions {
  json?: boolean;
  url?: string;
  /** The variable that gave the URL, if no flag did. */
  source?: string;
  dagId?: string;
  runId?: string;
}

function wholeNumber(text: string): number {
  if (/^\s*\d+\s*$/.test(text)) return Number(requireInteger("a number", Number(text)));
  throw new InvalidArgumentError(say("usage", "integer"));
}

const MOST_IDS = 1_000_000;

/** Adds `7`, or `858-862`. */
function addIds(ids: number[], text: string): number[] {
  const [first = 0, last = first] = text.split(/(?<=^\d+)-/).map(wholeNumber);
  if (last < first) throw new InvalidArgumentError(say("usage", "range"));
  if (ids.length + last - first >= MOST_IDS) throw new InvalidArgumentError(say("usage", "too_many_ids"));
  for (let id = first; id <= last; id++) ids.push(id);
  return ids;
}

const words = (text: string): string[] => text.trim().split(/[\s,]+/);

/** By the option's type. A list may be repeated, and may have several items separated by commas or white space. */
const PARSERS: Record<string, (text: string, earlier?: never) => unknown> = {
  integer: wholeNumber,
  integers: (text, earlier: number[] = []) => words(text).reduce(addIds, earlier),
  names: (text, earlier: string[] = []) => [...earlier, ...words(text)],
  fates: (text, earlier: string[] = []) => [...earlier, ...words(text)],
  kinds: (text, earlier: string[] = []) => [...earlier, ...words(text)],
  name(text, earlier = text as never) {
    if (earlier === text) return text;
    throw new InvalidArgumentError(say("usage", "name"));
  },
  seconds(text) {
    if (/^\s*\d*\.?\d+\s*$/.test(text)) return Number(text);
    throw new InvalidArgumentError(say("usage", "seconds"));
  },
};

function optionFor(name: string, spec: OptionSpec): Option {
  const option = Object.assign(new Option(spec.flag, spec.help), { attributeName: () => camelCase(name) });
  const parse = PARSERS[spec.type];
  if (parse) option.argParser((text, earlier) => parse(text, earlier as never));
  if (spec.choices) option.choices(spec.choices);
  if (spec.variable) option.env(spec.variable);
  return option.default(spec.default);
}

export function addOption(command: Command, name: string, spec: OptionSpec): void {
  command.addOption(optionFor(name, spec));
  const [flag, placeholder] = spec.flag.split(" ");
  if (spec.also)
    command.addOption(
      optionFor(name, { ...spec, flag: `${spec.also} ${placeholder}`, help: `the same as ${flag}` }),
    );
  if (spec.type === "truth") command.option(spec.flag.replace("--", "--no-"), "the opposite");
  if (name === "output")
    command.on("option:output", (format) => command.setOptionValue("json", format === "json"));
}

/** `action` gets the flags and the command. The command's `args` are its arguments. */
export function addCommand<Options>(
  program: Command,
  name: string,
  action: (flags: Flags & Options, command: Command) => Promise<void>,
): void {
  const { help = "", arguments: args = {}, groups = [] } = catalogue.commands[name] ?? {};
  const command = program.command(name).description(help);
  for (const [argument, meaning] of Object.entries(args)) command.argument(`[${argument}]`, meaning);
  for (const option of optionsIn(groups)) addOption(command, ...option);
  command.action(() => action(command.opts(), command));
}

/** Settles the command's `url` and `schema` flags on the first call, since finding them may run a program. */
export function databaseUrl(command: Command): string {
  const flags = command.opts<Flags>();
  // An empty --url is a script's mistake, and must not fall through to another database.
  if (flags.url === undefined) {
    const found = findAirflowDatabase() ?? { url: process.env.DATABASE_URL, source: "DATABASE_URL" };
    Object.assign(flags, found, command.getOptionValueSource("schema") === "cli" && { schema: flags.schema });
  }
  return flags.url || command.error(`no database; give --url, or set ${URL_VARIABLE} or DATABASE_URL`);
}

/** For people, with no password. */
export function databaseName(command: Command): string {
  const url = parseUrl(databaseUrl(command));
  return `${dialects[url.dialect].nameOf(url)}, from ${command.opts<Flags>().source ?? "--url"}`;
}

export function runName(command: Command, id: string | undefined): RunName {
  const { dagId, runId } = command.opts<Flags>();
  if (id === undefined && dagId !== undefined && runId !== undefined) return { dagId, runId };
  if (dagId === undefined && runId === undefined && /^\d+$/.test(id ?? "")) return BigInt(id ?? "");
  return command.error(say("usage", "run"));
}

/** The flags in `groups`, with the plugin's variables as the plugin reads them. Call it after `databaseUrl`. */
export function withPlugin<Options extends Flags>(
  groups: string[],
  flags: Options,
  command: Command,
): Options {
  const variable = (name: string, valid: RegExp): string | undefined => {
    const value = process.env[`AIRFLOW__ASSET_LINK__${name}`]?.trim().toLowerCase() || undefined;
    if (value && !valid.test(value)) command.error(`AIRFLOW__ASSET_LINK__${name} cannot be "${value}"`);
    return value;
  };
  const given = command.opts<SurveyOptions>();
  const links = (variable("MODE", /./) ?? "on") === "on";
  const rule = links && !given.rule ? variable("RULE", /^(stock|window|unconsumed)$/) : undefined;
  const lookback = given.lookbackSeconds === undefined ? variable("LOOKBACK_SECONDS", /^\d+$/) : undefined;
  const cap = links ? variable("MAX_EVENTS_PER_RUN", /^\d+$/) : undefined;
  return {
    ...only(groups, flags),
    plugin: { rule, lookbackSeconds: lookback && Number(lookback), maxEventsPerRun: cap && Number(cap) },
  };
}
