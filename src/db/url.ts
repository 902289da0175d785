import { readFileSync } from "node:fs";
import { unescape } from "node:querystring";
import { AssetLinkError, ErrorCode } from "../errors.js";
import type { DatabaseUrl, DialectName, UrlOptions } from "./dialects/dialect.js";

const DIALECTS = new Map<string, DialectName>([
  ["postgresql", "postgres"],
  ["postgres", "postgres"],
  ["mysql", "mysql"],
  ["sqlite", "sqlite"],
]);

// SQLAlchemy's URLs are not WHATWG's: a password may hold a bare # / or ?, and may come with no host.
// A stray @ after the password is refused, so that no piece of a password is ever taken for a host.
const SERVER =
  /^(?:(?<user>[^:/]*)(?::(?<password>[^@]*))?@)?(?:\[(?<ipv6>[\da-f:.]+)\]|(?<host>[^/:?@]*))(?::(?<port>\d*))?(?:\/(?<database>[^?@]*))?(?:\?(?<query>[^@]*))?$/i;
const FILE = /^\/(?<database>[^?]+)(?:\?(?<query>.*))?$/;

/** The message never repeats the URL, which may hold a password. */
export function badUrl(problem: string): AssetLinkError {
  return new AssetLinkError(ErrorCode.BadArgument, `the database URL ${problem}`);
}

export function portIn(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw badUrl("needs a port from 1 to 65535");
}

export function millisecondsIn(option: string, seconds: string): number {
  // A timer of Node's holds 24 days.
  if (/^\d+(\.\d+)?$/.test(seconds)) return Math.min(Math.round(Number(seconds) * 1000), 2 ** 31 - 1);
  throw badUrl(`needs a number of seconds for ${option}`);
}

/** As in SQLAlchemy, a blank option is none, and repeated hosts and ports make a list. */
function optionsIn(query?: string): UrlOptions {
  const options = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(query)) {
    const isList = ["host", "port"].includes(name) && options.has(name);
    if (value) options.set(name, isList ? `${options.get(name)},${value}` : value);
  }
  return options;
}

export function parseUrl(url: string): DatabaseUrl {
  const [, scheme = "", driver, rest = ""] = /^(\w+)(?:\+(\w+))?:\/\/(.*)$/.exec(url.trim()) ?? [];
  const dialect = DIALECTS.get(scheme.toLowerCase());
  if (!dialect) throw badUrl("must start with postgresql://, mysql:// or sqlite:///");

  const parts = (dialect === "sqlite" ? FILE : SERVER).exec(rest)?.groups;
  if (!parts && dialect === "sqlite")
    throw badUrl("must be sqlite:///relative/path or sqlite:////absolute/path");
  if (!parts) throw badUrl("must look like user:password@host:port/database; write any other @ as %40");

  const decoded = (part?: string): string | undefined => (part ? unescape(part) : undefined);
  return {
    dialect,
    driver,
    user: decoded(parts.user),
    password: decoded(parts.password),
    host: decoded(parts.ipv6 ?? parts.host),
    port: parts.port ? portIn(parts.port) : undefined,
    database: decoded(parts.database),
    options: optionsIn(parts.query),
  };
}

/** Options that only tune Airflow's driver are ignored. One that protects the connection never is. */
export function refuseOtherSecurityOptions(options: UrlOptions, supported: string[]): void {
  for (const name of options.keys()) {
    if (/ssl|tls|gss|channel_binding|require/i.test(name) && !supported.includes(name)) {
      throw badUrl(
        `has the option ${name}, which cannot be honoured; docs/reference/node-command.md says what can`,
      );
    }
  }
}

export function readNamedFile(option: string, path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw badUrl(`names a file in ${option} that cannot be read (${(error as Error).message})`);
  }
}
