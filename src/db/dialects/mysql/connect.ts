// A URL means what it means to the driver that it names: PyMySQL, or else mysqlclient.
import { existsSync } from "node:fs";
import { connect as connectSocket } from "node:net";
import type { Connection, ConnectionOptions, SslOptions } from "mysql2/promise";
import { cannotConnect, type DriverError } from "../../../errors.js";
import { badUrl, millisecondsIn, portIn, readNamedFile, refuseOtherSecurityOptions } from "../../url.js";
import type { DatabaseUrl, UrlOptions } from "../dialect.js";
import { DATABASE_DENIED, UNKNOWN_DATABASE, WRONG_PASSWORD } from "./error-numbers.js";

const SSL_MODES = ["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"];
const TLS_FILES = ["ssl_ca", "ssl_cert", "ssl_key"];
const TLS_SWITCHES = ["ssl_disabled", "ssl_verify_cert", "ssl_verify_identity", "ssl_check_hostname"];
const TLS_OPTIONS = ["ssl_mode", "ssl-mode", "ssl_cipher", ...TLS_FILES, ...TLS_SWITCHES];
// Where mysqlclient looks depends on its build: Debian's, Red Hat's, or MySQL's own.
const USUAL_SOCKETS = ["/var/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"];
const REMEDIES: Record<string, string> = {
  [WRONG_PASSWORD]: "check the user and password in the URL",
  [UNKNOWN_DATABASE]: "check the database name in the URL",
  [DATABASE_DENIED]: "check the database name in the URL, and the grants in docs/reference/grants.md",
  PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED: "in the URL, allow TLS or add allowPublicKeyRetrieval=true",
};

function isOn(options: UrlOptions, name: string): boolean {
  const value = options.get(name) ?? "false";
  if (/^(true|yes|on|1)$/i.test(value)) return true;
  if (/^(false|no|off|0)$/i.test(value)) return false;
  throw badUrl(`needs true or false for ${name}`);
}

function sslMode({ driver, options }: DatabaseUrl): string {
  const named = options.get("ssl_mode") ?? options.get("ssl-mode");
  if (named) return named.toUpperCase();
  if (isOn(options, "ssl_disabled")) return "DISABLED";
  if (isOn(options, "ssl_verify_identity") || isOn(options, "ssl_check_hostname")) return "VERIFY_IDENTITY";
  // Given a CA, PyMySQL checks the host's name too, unless a switch says what to check.
  const isSwitched = TLS_SWITCHES.some((name) => options.has(name));
  if (driver === "pymysql" && options.has("ssl_ca") && !isSwitched) return "VERIFY_IDENTITY";
  if (isOn(options, "ssl_verify_cert") || options.has("ssl_ca")) return "VERIFY_CA";
  return [...TLS_FILES, "ssl_cipher"].some((name) => options.has(name)) ? "REQUIRED" : "PREFERRED";
}

function tlsSettings(options: UrlOptions, mode: string): SslOptions {
  const [ca, cert, key] = TLS_FILES.map((name) => {
    const path = options.get(name);
    return path ? readNamedFile(name, path) : undefined;
  });
  return {
    ca,
    cert,
    key,
    ciphers: options.get("ssl_cipher"),
    rejectUnauthorized: mode.startsWith("VERIFY") || ca !== undefined,
    verifyIdentity: mode === "VERIFY_IDENTITY",
  };
}

export function settlesTls({ options }: DatabaseUrl): boolean {
  return ["ssl_mode", "ssl-mode", "ssl_ca", "ssl_disabled"].some((name) => options.has(name));
}

/** An option file can name the server and ask for TLS, and we do not read it. */
function refuseOptionFiles(url: DatabaseUrl): void {
  const name = ["read_default_file", "read_default_group"].find((option) => url.options.has(option));
  if (!name || (settlesTls(url) && (url.host || url.options.has("unix_socket")))) return;
  throw badUrl(`has the option ${name}, which is not read; give the host and ssl_mode in the URL itself`);
}

function serverOf(url: DatabaseUrl): { host: string; port: number; socketPath?: string } {
  const { driver, options } = url;
  const env: NodeJS.ProcessEnv = driver === "pymysql" ? {} : process.env;
  const host = options.get("host") ?? url.host;
  // To mysqlclient, localhost is the socket whatever the port. In a URL with no driver, a port means TCP.
  const isLocal = (host ?? "localhost") === "localhost" && (driver === "mysqldb" || !(driver || url.port));
  const localSocket = (): string | undefined => env.MYSQL_UNIX_PORT || USUAL_SOCKETS.find(existsSync);
  return {
    host: host ?? "localhost",
    port: url.port ?? portIn(env.MYSQL_TCP_PORT || "3306"),
    socketPath: options.get("unix_socket") ?? (isLocal ? localSocket() : undefined),
  };
}

function placeOf(url: DatabaseUrl): string {
  const { host, port, socketPath } = serverOf(url);
  return `MySQL at ${socketPath ?? `${host}:${port}`}`;
}

export function nameOf(url: DatabaseUrl): string {
  return `${url.database} on ${placeOf(url)}`;
}

export async function connect(url: DatabaseUrl): Promise<Connection> {
  const { createConnection } = await import("mysql2/promise");
  const { options, user, password, database } = url;
  refuseOtherSecurityOptions(options, TLS_OPTIONS);
  refuseOptionFiles(url);
  const mode = sslMode(url);
  if (!SSL_MODES.includes(mode)) throw badUrl(`needs an ssl_mode among ${SSL_MODES.join(", ")}`);
  if (!database) throw badUrl("names no database");

  const { host, port, socketPath } = serverOf(url);
  const config: ConnectionOptions = {
    host,
    port,
    socketPath,
    user: options.get("user") ?? user,
    password: options.get("password") ?? password,
    database,
    connectTimeout: millisecondsIn("connect_timeout", options.get("connect_timeout") ?? "10"),
    allowPublicKeyRetrieval: isOn(options, "allowPublicKeyRetrieval"),
  };
  if (mode === "VERIFY_IDENTITY" && !socketPath) {
    // mysql2 hands TLS no address, and Node then matches the certificate to the socket's _host or "localhost".
    config.stream = () => Object.assign(connectSocket({ host, port, noDelay: true }), { _host: host });
  }
  const plain = mode === "DISABLED" || (mode === "PREFERRED" && socketPath);
  const ssl = plain ? undefined : tlsSettings(options, mode);
  return createConnection({ ...config, ssl })
    .catch((error: DriverError) => {
      if (mode === "PREFERRED" && error.code === "HANDSHAKE_NO_SSL_SUPPORT") return createConnection(config);
      throw error;
    })
    .catch((error: DriverError) => {
      const remedy =
        REMEDIES[error.errno ?? error.code ?? ""] ??
        "check that the server is up, and the URL's host, port and TLS options";
      throw cannotConnect(placeOf(url), error, remedy);
    });
}
