// Connects as libpq would: to the first server that answers and suits, with the TLS that sslmode asks for.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import type pg from "pg";
import { cannotConnect, type DriverError } from "../../../errors.js";
import { badUrl, millisecondsIn, readNamedFile } from "../../url.js";
import type { DatabaseUrl } from "../dialect.js";
import { choiceOf, type Server, type Settings, serversOf, settingsOf } from "./settings.js";

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const TLS_VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"] as const;
const WRONG_PASSWORD = "28P01";
const UNSUITABLE = "not the session that was asked for";
const REMEDIES: Record<string, string> = {
  [WRONG_PASSWORD]: "check the user and password in the URL",
  // PgBouncer gives this code to every refused login.
  "08P01": "check the user and password in the URL, and its database and sslmode",
  "28000": "check the user and sslmode in the URL against the server's pg_hba.conf",
  "3D000": "check the database name in the URL",
  "42501": "grant the account CONNECT on the database",
  [UNSUITABLE]: "check the hosts and target_session_attrs in the URL",
};

const IS_STANDBY = "pg_is_in_recovery()";
const IS_READ_ONLY = "current_setting('transaction_read_only')::boolean";
/** For each target_session_attrs, what to ask of a server in each pass over the list. Null asks nothing. */
const PASSES: Record<string, (string | null)[]> = {
  any: [null],
  "read-write": [`NOT ${IS_READ_ONLY}`],
  "read-only": [IS_READ_ONLY],
  primary: [`NOT ${IS_STANDBY}`],
  standby: [IS_STANDBY],
  "prefer-standby": [IS_STANDBY, null],
};

type Attempt = ConnectionOptions | false;

/** The TLS settings to try, in order. */
function tlsAttempts(settings: Settings, { host, address }: Server): Attempt[] {
  const file = (name: string, usual: string): string | undefined => {
    const path = settings.get(name) ?? [join(homedir(), ".postgresql", usual)].find(existsSync);
    return path ? readNamedFile(name, path) : undefined;
  };
  const trustsSystem = settings.get("sslrootcert") === "system";
  const mode = choiceOf(settings, "sslmode", SSL_MODES) ?? (trustsSystem ? "verify-full" : "prefer");
  if (mode === "disable" || address.startsWith("/")) return [false];

  const ca = trustsSystem ? undefined : file("sslrootcert", "root.crt");
  if (mode === "verify-ca" && !ca) throw badUrl("needs sslrootcert with sslmode=verify-ca");
  const checksName = mode === "verify-full" || trustsSystem;
  const tls: ConnectionOptions = {
    ca,
    cert: file("sslcert", "postgresql.crt"),
    key: file("sslkey", "postgresql.key"),
    crl: file("sslcrl", "root.crl"),
    passphrase: settings.get("sslpassword"),
    minVersion: choiceOf(settings, "ssl_min_protocol_version", TLS_VERSIONS),
    maxVersion: choiceOf(settings, "ssl_max_protocol_version", TLS_VERSIONS),
    rejectUnauthorized: checksName || ca !== undefined,
    checkServerIdentity: (_, certificate) =>
      checksName ? checkServerIdentity(host, certificate) : undefined,
  };
  if (mode === "allow") return [false, tls];
  return mode === "prefer" ? [tls, false] : [tls];
}

function configFor(settings: Settings, { address, port }: Server): pg.ClientConfig {
  return {
    host: address,
    port,
    user: settings.get("user"),
    password: settings.get("password"),
    database: settings.get("dbname"),
    options: settings.get("options"),
    application_name: settings.get("application_name") ?? "asset-link",
    connectionTimeoutMillis: millisecondsIn("connect_timeout", settings.get("connect_timeout") ?? "10"),
    enableChannelBinding: settings.get("channel_binding") === "prefer",
    sslnegotiation: choiceOf(settings, "sslnegotiation", ["postgres", "direct"]),
  };
}

/** Returns the failure that says most, if no attempt succeeds. */
async function connectTo(
  settings: Settings,
  server: Server,
  condition: string | null,
): Promise<pg.Client | DriverError> {
  const { Client } = await import("pg");
  const failures: DriverError[] = [];
  for (const ssl of tlsAttempts(settings, server)) {
    const client = new Client({ ...configFor(settings, server), ssl });
    try {
      await client.connect();
      if (!condition || (await client.query(`SELECT WHERE ${condition}`)).rowCount) return client;
      const reason = `the server is not ${settings.get("target_session_attrs")}`;
      throw Object.assign(new Error(reason), { code: UNSUITABLE });
    } catch (error) {
      failures.push(error as DriverError);
      await client.end();
      // A second try with a wrong password would count twice towards a lockout.
      if ([WRONG_PASSWORD, UNSUITABLE].includes((error as DriverError).code ?? "")) break;
    }
  }
  return mostTelling(failures);
}

function mostTelling(failures: DriverError[]): DriverError {
  return failures.findLast(({ code = "" }) => REMEDIES[code]) ?? (failures.at(-1) as DriverError);
}

function placeOf(servers: Server[]): string {
  return `PostgreSQL at ${servers.map(({ address, port }) => `${address}:${port}`).join(" or ")}`;
}

export function nameOf(url: DatabaseUrl): string {
  const settings = settingsOf(url);
  const database = settings.get("dbname") ?? settings.get("user") ?? process.env.USER;
  return `${database} on ${placeOf(serversOf(settings))}`;
}

export async function connect(url: DatabaseUrl): Promise<pg.Client> {
  const settings = settingsOf(url);
  const servers = serversOf(settings);
  const passes = PASSES[choiceOf(settings, "target_session_attrs", Object.keys(PASSES)) ?? "any"] ?? [];
  const failures: DriverError[] = [];
  for (const [server, condition] of passes.flatMap((pass) => servers.map((each) => [each, pass] as const))) {
    const outcome = await connectTo(settings, server, condition);
    if (!(outcome instanceof Error)) return outcome;
    failures.push(outcome);
    if (outcome.code === WRONG_PASSWORD) break;
  }
  const cause = mostTelling(failures);
  const remedy =
    REMEDIES[cause.code ?? ""] ??
    "check that the server is up, and the URL's host, port, password and TLS options";
  throw cannotConnect(placeOf(servers), cause, remedy);
}
