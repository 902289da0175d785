// Airflow's PostgreSQL drivers are libpq, so a URL's options mean here what they mean there.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import type pg from "pg";
import { cannotConnect, type DriverError } from "../../../errors.js";
import { badUrl, readTlsFile, refuseOtherSecurityOptions } from "../../url.js";
import type { DatabaseUrl, UrlOptions } from "../dialect.js";

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const TLS_OPTIONS = ["sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "sslcrl"];
const REMEDIES: Record<string, string> = {
  "28P01": "check the user and password in the URL",
  // PgBouncer gives this code to every refused login.
  "08P01": "check the user and password in the URL, and its database and sslmode",
  "28000": "check the user and sslmode in the URL against the server's pg_hba.conf",
  "3D000": "check the database name in the URL",
  "42501": "grant the account CONNECT on the database",
};

type Attempt = ConnectionOptions | false;

/** The TLS settings to try, in order. */
function tlsAttempts(options: UrlOptions): Attempt[] {
  refuseOtherSecurityOptions(options, TLS_OPTIONS);
  const setting = (name: string): string | undefined =>
    options.get(name) ?? process.env[`PG${name.toUpperCase()}`];
  const file = (name: string, usual: string): string | undefined => {
    const path = setting(name) ?? [join(homedir(), ".postgresql", usual)].find(existsSync);
    return path ? readTlsFile(name, path) : undefined;
  };
  const trustsSystem = setting("sslrootcert") === "system";
  const mode = setting("sslmode") ?? (trustsSystem ? "verify-full" : "prefer");
  if (!SSL_MODES.includes(mode)) throw badUrl(`needs an sslmode among ${SSL_MODES.join(", ")}`);
  if (mode === "disable") return [false];

  const ca = trustsSystem ? undefined : file("sslrootcert", "root.crt");
  if (mode === "verify-ca" && !ca) throw badUrl("needs sslrootcert with sslmode=verify-ca");
  const tls: ConnectionOptions = {
    ca,
    cert: file("sslcert", "postgresql.crt"),
    key: file("sslkey", "postgresql.key"),
    crl: file("sslcrl", "root.crl"),
    passphrase: setting("sslpassword"),
    rejectUnauthorized: mode === "verify-full" || trustsSystem || ca !== undefined,
    ...(mode !== "verify-full" && !trustsSystem && { checkServerIdentity: () => undefined }),
  };
  if (mode === "allow") return [false, tls];
  return mode === "prefer" ? [tls, false] : [tls];
}

export async function connect(url: DatabaseUrl): Promise<pg.Client> {
  const { Client } = await import("pg");
  const option = (name: string): string | undefined => url.options.get(name);
  const config: pg.ClientConfig = {
    host: option("host") ?? url.host,
    port: Number(option("port") ?? url.port) || undefined,
    user: option("user") ?? url.user,
    password: option("password") ?? url.password,
    database: option("dbname") ?? url.database,
    options: option("options"),
    application_name: option("application_name") ?? "asset-link",
    connectionTimeoutMillis: Number(option("connect_timeout") ?? 10) * 1000,
  };
  const { host, port } = new Client(config);
  const attempts = tlsAttempts(url.options);
  const failures: DriverError[] = [];
  for (const ssl of host.startsWith("/") ? [false] : attempts) {
    const client = new Client({ ...config, ssl });
    try {
      await client.connect();
      return client;
    } catch (error) {
      failures.push(error as DriverError);
      await client.end();
      // A second try with a wrong password would count twice towards a lockout.
      if ((error as DriverError).code === "28P01") break;
    }
  }
  const cause = failures.find((failure) => REMEDIES[failure.code ?? ""]) ?? (failures.at(-1) as DriverError);
  const remedy =
    REMEDIES[cause.code ?? ""] ??
    "check that the server is up, and the URL's host, port, password and TLS options";
  throw cannotConnect(`PostgreSQL at ${host}:${port}`, cause, remedy);
}
