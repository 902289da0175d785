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
  /^(?:(?<user>[^:/]*)(?::(?<password>[^@]*))?@)?(?:\[(?<ipv6>[\da-f:.]+)\]|(?<host>[^/:?@]*))(?::(?<port>\d{1,5}))?(?:\/(?<database>[^?@]*))?(?:\?(?<query>[^@]*))?$/i;
const FILE = /^\/(?<database>[^?]+)(?:\?(?<query>.*))?$/;

/** The message never repeats the URL, which may hold a password. */
export function badUrl(problem: string): AssetLinkError {
  return new AssetLinkError(ErrorCode.BadArgument, `the database URL ${problem}`);
}

export function parseUrl(url: string): DatabaseUrl {
  const [, scheme = "", rest = ""] = /^(\w+)(?:\+\w+)?:\/\/(.*)$/.exec(url.trim()) ?? [];
  const dialect = DIALECTS.get(scheme.toLowerCase());
  if (!dialect) throw badUrl("must start with postgresql://, mysql:// or sqlite:///");

  const parts = (dialect === "sqlite" ? FILE : SERVER).exec(rest)?.groups;
  if (!parts && dialect === "sqlite")
    throw badUrl("must be sqlite:///relative/path or sqlite:////absolute/path");
  if (!parts) throw badUrl("must look like user:password@host:port/database; write any other @ as %40");

  const decoded = (part?: string): string | undefined => (part ? unescape(part) : undefined);
  return {
    dialect,
    user: decoded(parts.user),
    password: decoded(parts.password),
    host: decoded(parts.ipv6 ?? parts.host),
    port: parts.port ? Number(parts.port) : undefined,
    database: decoded(parts.database),
    options: new Map(new URLSearchParams(parts.query)),
  };
}

/** Options that only tune Airflow's driver are ignored. One that protects the connection never is. */
export function refuseOtherSecurityOptions(options: UrlOptions, supported: string[]): void {
  for (const name of options.keys()) {
    if (/ssl|tls|gss|channel_binding|require/i.test(name) && !supported.includes(name)) {
      throw badUrl(`has the option ${name}, which cannot be honoured; use ${supported.join(", ")}`);
    }
  }
}

export function readTlsFile(option: string, path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw badUrl(`names a file in ${option} that cannot be read (${(error as Error).message})`);
  }
}
