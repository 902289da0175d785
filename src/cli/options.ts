// The options that several commands share, and how their text is read.
import { type Command, InvalidArgumentError, Option } from "commander";
import { RULES } from "../db/airflow-schema.js";
import type { DatabaseOptions } from "../db/database.js";
import { dialects } from "../db/dialects/index.js";
import { parseUrl } from "../db/url.js";
import { DEFAULT_LOOKBACK_SECONDS, type RuleOptions } from "../link/choose-rule.js";
import type { RunName } from "../link/find-run.js";
import { findAirflowDatabase, URL_VARIABLE } from "./airflow-settings.js";

export interface JsonFlag {
  json?: boolean;
}

export interface DatabaseFlags extends DatabaseOptions, JsonFlag {
  url?: string;
  /** The variable that gave the URL, if no flag did. */
  source?: string;
}

export interface RunFlags extends DatabaseFlags {
  dag?: string;
  runId?: string;
}

export type RuleFlags = RunFlags & RuleOptions;

export function wholeNumber(text: string): number {
  const digits = text.trim();
  if (/^\d+$/.test(digits) && Number.isSafeInteger(Number(digits))) return Number(digits);
  throw new InvalidArgumentError("It must be a whole number.");
}

/** For a flag that may be repeated, and may have several values separated by commas or white space. */
export function listOf<Item>(parse: (text: string) => Item): (text: string, earlier?: Item[]) => Item[] {
  return (text, earlier = []) => [
    ...earlier,
    ...text
      .trim()
      .split(/[\s,]+/)
      .map((item) => parse(item)),
  ];
}

export function withJson(command: Command): Command {
  return command.option("--json", "print one JSON value");
}

export function withSchema(command: Command): Command {
  const schema = new Option("--schema <name>", "the schema of Airflow's tables");
  return withJson(command.addOption(schema.env("AIRFLOW__DATABASE__SQL_ALCHEMY_SCHEMA")));
}

export function withDatabase(command: Command): Command {
  const help = `the database (default: Airflow's, as from $${URL_VARIABLE}; else $DATABASE_URL)`;
  return withSchema(command.option("--url <url>", help));
}

export function withRun(command: Command): Command {
  return withDatabase(
    command
      .argument("[run]", "the run's dag_run.id")
      .option("--dag <dag_id>", "the Dag; with --run-id, names the run")
      .option("--run-id <run_id>", "the run id that Airflow shows"),
  );
}

export function withRule(command: Command): Command {
  return command
    .addOption(new Option("--rule <rule>", "default: Airflow's own for this run and schema").choices(RULES))
    .option("--catchup", "the Dag's catchup (default: read from the serialized Dag)")
    .option("--no-catchup", "the opposite")
    .option("--include-backlog", "window: a first run takes events from before the Dag subscribed")
    .option("--no-include-backlog", "the opposite (default: include before Airflow 3.3, then as catchup)")
    .option("--partition-run-id <id>", "partition: its asset_partition_dag_run.id", wholeNumber)
    .option(
      "--lookback-seconds <n>",
      `unconsumed: how far before the previous run to look (default: ${DEFAULT_LOOKBACK_SECONDS})`,
      wholeNumber,
    );
}

/** Settles the command's `url` and `schema` flags on the first call, since finding them may run a program. */
export function databaseUrl(command: Command): string {
  const flags = command.opts<DatabaseFlags>();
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
  return `${dialects[url.dialect].nameOf(url)}, from ${command.opts<DatabaseFlags>().source ?? "--url"}`;
}

export function runName(command: Command, id: string | undefined): RunName {
  const { dag, runId } = command.opts<RunFlags>();
  if (id === undefined && dag !== undefined && runId !== undefined) return { dagId: dag, runId };
  if (dag === undefined && runId === undefined && /^\d+$/.test(id ?? "")) return BigInt(id ?? "");
  return command.error("name the run by its number in dag_run.id, or by both --dag and --run-id");
}
