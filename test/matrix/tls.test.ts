// Sockets and TLS, on a server of this test's own.
import { chmodSync, chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { transaction } from "../../src/index.js";
import { engine } from "../support/context.js";
import { output } from "../support/programs.js";
import { startServer } from "../support/servers.js";

const directory = mkdtempSync(join(tmpdir(), "asset-link-tls-"));
const [ours, strangers, key] = ["ours.crt", "strangers.crt", "ours.key"].map((file) => join(directory, file));
let server;

beforeAll(async () => {
  for (const name of ["ours", "strangers"]) {
    const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -keyout ${name}.key -out ${name}.crt`;
    await output("openssl", request.split(" "), { cwd: directory });
  }
  chmodSync(directory, 0o755);
  if (process.getuid() === 0) chownSync(key, 65534, 65534);
  const settings = {
    postgres: ["ssl=on", `ssl_cert_file=${ours}`, `ssl_key_file=${key}`],
    mysql: [`ssl-cert=${ours}`, `ssl-key=${key}`],
  };
  server = await startServer(engine, settings[engine]);
});
afterAll(async () => {
  await server.stop();
  rmSync(directory, { recursive: true });
});

const IS_ENCRYPTED = {
  postgres: "SELECT ssl::int AS encrypted FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
  mysql:
    "SELECT variable_value <> '' AS encrypted FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'",
};

function connectWith(options: string, host: string) {
  const url = `${server.url.replace(host ? "127.0.0.1" : /127\.0\.0\.1:\d+/, host)}?${options}`;
  return transaction(url, (tx) => tx.query(IS_ENCRYPTED[engine])).then(
    ([{ encrypted }]) => (encrypted ? "encrypted" : "plain"),
    (error) => error.code,
  );
}

// The certificate names localhost, not its address.
const CASES = {
  postgres: [
    ["", "127.0.0.1", "encrypted"],
    ["sslmode=disable", "127.0.0.1", "plain"],
    ["sslmode=require", "127.0.0.1", "encrypted"],
    [`sslmode=require&sslrootcert=${strangers}`, "127.0.0.1", "AL008"],
    [`sslmode=verify-ca&sslrootcert=${ours}`, "127.0.0.1", "encrypted"],
    [`sslmode=verify-full&sslrootcert=${ours}`, "localhost", "encrypted"],
    [`sslmode=verify-full&sslrootcert=${ours}`, "127.0.0.1", "AL008"],
    ["sslmode=verify-full", "localhost", "AL008"],
    ["sslmode=requier", "127.0.0.1", "AL002"],
    ["sslrootcert=/no/such/file", "127.0.0.1", "AL002"],
    ["channel_binding=require", "127.0.0.1", "AL002"],
  ],
  mysql: [
    ["", "127.0.0.1", "encrypted"],
    ["ssl_mode=DISABLED", "127.0.0.1", "plain"],
    ["ssl_mode=REQUIRED", "127.0.0.1", "encrypted"],
    [`ssl_ca=${ours}`, "127.0.0.1", "encrypted"],
    [`ssl_ca=${strangers}`, "127.0.0.1", "AL008"],
    [`ssl_mode=VERIFY_IDENTITY&ssl_ca=${ours}`, "localhost", "encrypted"],
    [`ssl_verify_identity=true&ssl_ca=${ours}`, "127.0.0.1", "AL002"],
    ["ssl_mode=VERIFY_CA", "localhost", "AL008"],
    ["ssl_ca=/no/such/file", "127.0.0.1", "AL002"],
    ["ssl_capath=/etc/ssl/certs", "127.0.0.1", "AL002"],
  ],
};

test.for(CASES[engine])("?%s to %s is %s", async ([options, host, outcome]) => {
  expect(await connectWith(options, host)).toBe(outcome);
});

test("a URL with no host reaches a socket", async () => {
  const options = {
    postgres: `host=${server.directory}&port=${new URL(server.url).port}`,
    mysql: `unix_socket=${server.directory}/mysql.sock`,
  };
  expect(await connectWith(options[engine], "")).toBe("plain");
});
