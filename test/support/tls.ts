import { chmodSync, chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Engine } from "./connection.js";
import { output } from "./programs.js";
import { startServer } from "./servers.js";

export const IS_ENCRYPTED = {
  postgres: "SELECT ssl::int AS encrypted FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
  mysql:
    "SELECT variable_value <> '' AS encrypted FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'",
};

/** Self-signed, for one name such as `DNS:localhost` or `IP:127.0.0.1`. */
export async function makeCertificate(name: string) {
  const directory = mkdtempSync(join(tmpdir(), "asset-link-tls-"));
  const [path, key] = ["server.crt", "server.key"].map((file) => join(directory, file));
  const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${basename(directory)} -addext subjectAltName=${name}`;
  await output("openssl", [...request.split(" "), "-keyout", key, "-out", path]);
  chmodSync(directory, 0o755);
  if (process.getuid() === 0) chownSync(key, 65534, 65534);
  return { path, key, remove: () => rmSync(directory, { recursive: true }) };
}

export function startTlsServer(engine: Engine, { path, key }, settings: string[] = []) {
  const tls = {
    postgres: ["ssl=on", `ssl_cert_file=${path}`, `ssl_key_file=${key}`],
    mysql: [`ssl-cert=${path}`, `ssl-key=${key}`],
  };
  return startServer(engine, [...tls[engine], ...settings]);
}
