// A URL's options are those of Airflow's drivers: mysqlclient's ssl_mode, or PyMySQL's switches.
import { isIP } from "node:net";
import type { Connection, SslOptions } from "mysql2/promise";
import { cannotConnect, type DriverError } from "../../../errors.js";
import { badUrl, readTlsFile, refuseOtherSecurityOptions } from "../../url.js";
import type { DatabaseUrl, UrlOptions } from "../dialect.js";
import { DATABASE_DENIED, UNKNOWN_DATABASE, WRONG_PASSWORD } from "./error-numbers.js";

const SSL_MODES = ["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"];
const TLS_FILES = ["ssl_ca", "ssl_cert", "ssl_key"];
const TLS_SWITCHES = ["ssl_disabled", "ssl_verify_cert", "ssl_verify_identity", "ssl_check_hostname"];
const REMEDIES: Record<string, string> = {
  [WRONG_PASSWORD]: "check the user and password in the URL",
  [UNKNOWN_DATABASE]: "check the database name in the URL",
  [DATABASE_DENIED]: "check the database name in the URL, and the grants in docs/install.md",
  PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED: "in the URL, allow TLS or add allowPublicKeyRetrieval=true",
};

function isOn(options: UrlOptions, name: string): boolean {
  const value = options.get(name) ?? "false";
  if (/^(true|yes|on|1)$/i.test(value)) return true;
  if (/^(false|no|off|0)$/i.test(value)) return false;
  throw badUrl(`needs true or false for ${name}`);
}

function sslMode(options: UrlOptions): string {
  const named = options.get("ssl_mode") ?? options.get("ssl-mode");
  if (named) return named.toUpperCase();
  if (isOn(options, "ssl_disabled")) return "DISABLED";
  if (isOn(options, "ssl_verify_identity") || isOn(options, "ssl_check_hostname")) return "VERIFY_IDENTITY";
  if (isOn(options, "ssl_verify_cert") || options.has("ssl_ca")) return "VERIFY_CA";
  return [...TLS_FILES, "ssl_cipher"].some((name) => options.has(name)) ? "REQUIRED" : "PREFERRED";
}

function tlsSettings(options: UrlOptions, mode: string): SslOptions {
  const [ca, cert, key] = TLS_FILES.map((name) => {
    const path = options.get(name);
    return path ? readTlsFile(name, path) : undefined;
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

export async function connect(url: DatabaseUrl): Promise<Connection> {
  const { createConnection } = await import("mysql2/promise");
  const { options, host = "localhost", port = 3306, user, password, database } = url;
  refuseOtherSecurityOptions(options, ["ssl_mode", "ssl-mode", "ssl_cipher", ...TLS_FILES, ...TLS_SWITCHES]);
  const mode = sslMode(options);
  if (!SSL_MODES.includes(mode)) throw badUrl(`needs an ssl_mode among ${SSL_MODES.join(", ")}`);
  // Given an address, mysql2 would check the certificate against "localhost".
  if (mode === "VERIFY_IDENTITY" && isIP(host))
    throw badUrl("needs a host name, not an address, to verify identity");
  if (!database) throw badUrl("names no database");

  const socketPath = options.get("unix_socket");
  const config = {
    host,
    port,
    user,
    password,
    database,
    socketPath,
    connectTimeout: Number(options.get("connect_timeout") ?? 10) * 1000,
    allowPublicKeyRetrieval: isOn(options, "allowPublicKeyRetrieval"),
  };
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
      throw cannotConnect(`MySQL at ${socketPath ?? `${host}:${port}`}`, error, remedy);
    });
}
