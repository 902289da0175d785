// Finds Airflow's database as Airflow would. Where that takes Airflow itself, it refuses and never guesses.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "ini";
import { split } from "shlex";
import { dialects } from "../db/dialects/index.js";
import { parseUrl } from "../db/url.js";
import { AssetLinkError, ErrorCode } from "../errors.js";

export const URL_VARIABLE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN";
const OLDER_URL_VARIABLE = "AIRFLOW__CORE__SQL_ALCHEMY_CONN";

export interface AirflowDatabase {
  url: string;
  schema?: string;
  /** The variable that gave the URL. */
  source: string;
}

function refusal(message: string): AssetLinkError {
  return new AssetLinkError(ErrorCode.BadArgument, message);
}

function cannotFollow(place: string): AssetLinkError {
  const wayRound = `export ${URL_VARIABLE}="$(airflow config get-value database sql_alchemy_conn | tail -n 1)"`;
  return refusal(
    `Airflow's database is set in ${place}, which this command does not follow; run: ${wayRound}`,
  );
}

/** `$NAME` and `${NAME}`, within values too. One that is not set stays as written, as in a password. */
function expanded(text: string, within: string[] = []): string {
  return text.replace(/\$(\w+)|\$\{([^}]*)\}/g, (written, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? "";
    if (within.includes(name)) throw refusal(`the variable ${name} refers to itself`);
    return Object.hasOwn(process.env, name) ? expanded(process.env[name] ?? "", [...within, name]) : written;
  });
}

function outputOf(variable: string, command: string): string {
  // Airflow runs it with no shell, having split it by a shell's quotes.
  const [program = "", ...args] = split(command);
  const { status, signal, stdout, error } = spawnSync(program, args, { encoding: "utf8" });
  if (status === 0 && stdout.trim()) return stdout;
  // Both the command and what it prints may hold a password.
  const how = (error as NodeJS.ErrnoException | undefined)?.code ?? signal ?? `exit status ${status}`;
  throw refusal(`the command in ${variable} gave no URL (${how}); run it yourself to see why`);
}

function configFile(): string {
  const { AIRFLOW_CONFIG, AIRFLOW_HOME } = process.env;
  const path = expanded(AIRFLOW_CONFIG || join(AIRFLOW_HOME || "~/airflow", "airflow.cfg"));
  return path.replace(/^~(?=\/)/, homedir());
}

/** The options that are set in `[database]`, or in `[core]`, where some of them once were. */
function configuredOptions(): Map<string, string> {
  try {
    const { core, database } = parse(readFileSync(configFile(), "utf8"));
    const options = Object.entries<string>({ ...core, ...database }).filter(([, value]) => value);
    return new Map(options.map(([name, value]) => [name.toLowerCase(), String(value)]));
  } catch {
    // Airflow too does without a file that it cannot read.
    return new Map();
  }
}

function databaseSetting(option: string): string | undefined {
  const value = process.env[`AIRFLOW__DATABASE__${option.toUpperCase()}`] ?? configuredOptions().get(option);
  return value ? expanded(value) : undefined;
}

function findUrl(): AirflowDatabase | undefined {
  for (const name of [URL_VARIABLE, OLDER_URL_VARIABLE]) {
    const [url, command, secret] = ["", "_CMD", "_SECRET"].map((suffix) => process.env[name + suffix]);
    if (url) return { url: expanded(url), source: name };
    if (command) return { url: outputOf(`${name}_CMD`, command), source: `${name}_CMD` };
    if (secret) throw cannotFollow(`${name}_SECRET`);
  }
  if ([...configuredOptions().keys()].some((name) => /^sql_alchemy_conn(_cmd|_secret)?\b/.test(name)))
    throw cannotFollow(configFile());
  return undefined;
}

/** Nothing, where there is no sign of an Airflow. */
export function findAirflowDatabase(): AirflowDatabase | undefined {
  const found = findUrl();
  if (!found) return undefined;
  const url = parseUrl(found.url);
  // It names a Python dictionary, which may ask for TLS.
  if (databaseSetting("sql_alchemy_connect_args") && !dialects[url.dialect].settlesTls(url)) {
    throw refusal(
      "Airflow's sql_alchemy_connect_args may ask for TLS, and this command cannot read it; " +
        "add sslmode (PostgreSQL) or ssl_mode (MySQL) to the URL that this command is given",
    );
  }
  return { ...found, schema: databaseSetting("sql_alchemy_schema") };
}
