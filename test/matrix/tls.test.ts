// Sockets and TLS, on a server of this test's own. test/airflow/connection sets them beside Airflow's drivers.
import { afterAll, beforeAll, expect, test } from "vitest";
import { transaction } from "../../src/index.js";
import { engine } from "../support/context.js";
import { IS_ENCRYPTED, makeCertificate, startTlsServer } from "../support/tls.js";

const certificates = [await makeCertificate("DNS:localhost"), await makeCertificate("DNS:localhost")];
const [ours, strangers] = certificates.map(({ path }) => path);
let server;

beforeAll(async () => {
  server = await startTlsServer(engine, certificates[0]);
});
afterAll(async () => {
  await server.stop();
  for (const { remove } of certificates) remove();
});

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
    [`ssl_verify_identity=true&ssl_ca=${ours}`, "127.0.0.1", "AL008"],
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
