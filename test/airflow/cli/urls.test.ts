// The command and Airflow's own driver, given the same settings, reach the same database with the same TLS.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { findAirflowDatabase } from "../../../src/cli/airflow-settings.js";
import { transaction } from "../../../src/index.js";
import { engine } from "../../support/context.js";
import { executeOn } from "../../support/database.js";
import { freePort } from "../../support/servers.js";
import { IS_ENCRYPTED, makeCertificate, startTlsServer } from "../../support/tls.js";
import { here } from "../support/deployment.js";
import { airflowOn } from "../support/releases.js";
import { releases } from "../support/selection.js";
import { CASES } from "../support/connection-cases.js";

// Before 3.2, Airflow ignores the older name of its variable.
const version = releases
  .filter((release) => release >= "3.2")
  .sort()
  .at(-1);
const cases = CASES[engine] ?? [];

const QUERIES = {
  postgres: ["SELECT current_setting('port')", "SELECT current_database()", IS_ENCRYPTED.postgres],
  mysql: ["SELECT @@port", "SELECT DATABASE()", IS_ENCRYPTED.mysql],
}[engine];
const SERVERS = {
  named: { certifies: "DNS:localhost", postgres: ["ssl_max_protocol_version=TLSv1.2"] },
  numbered: { certifies: "IP:127.0.0.1", postgres: [] },
};
const ACCOUNT = {
  postgres: ["CREATE USER airflow PASSWORD 'secret'"],
  mysql: ["CREATE USER airflow IDENTIFIED BY 'secret'", "GRANT SELECT ON *.* TO airflow"],
};

describe.runIf(version && cases.length > 0)(`beside Airflow ${version}'s driver`, () => {
  const values: Record<string, string> = { login: "airflow:secret" };
  const cleanUps = [];
  let environments: Record<string, string>[];
  let airflowsAnswers;

  async function start(name: string) {
    const certificate = await makeCertificate(SERVERS[name].certifies);
    const server = await startTlsServer(engine, certificate, SERVERS[name][engine]);
    cleanUps.push(server.stop, certificate.remove);
    await executeOn(server.url, "CREATE DATABASE main", "CREATE DATABASE other", ...ACCOUNT[engine]);
    Object.assign(values, { [name]: new URL(server.url).port, [`${name}_ca`]: certificate.path });
    return server;
  }

  /** mysqlclient reads these once, as Airflow imports it, so no case can set its own. */
  const mysqlDefaults = () => ({
    MYSQL_UNIX_PORT: join(values.sockets, "mysql.sock"),
    MYSQL_TCP_PORT: values.numbered,
  });

  function environmentOf({ env, files = {} }, folder: string) {
    const filled = (text) =>
      text.replace(/<(\w+)>/g, (_, name) => (name === "files" ? folder : values[name]));
    mkdirSync(folder);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), filled(text));
    // Every default leads to this test's own folders and ports.
    const defaults = {
      HOME: "<files>",
      AIRFLOW_CONFIG: "<files>/airflow.cfg",
      PGSYSCONFDIR: "<files>",
      PGHOST: "<files>",
      PGPORT: "<closed>",
      ...mysqlDefaults(),
    };
    return Object.fromEntries(
      Object.entries({ ...defaults, ...env }).map(([name, text]) => [name, filled(text)]),
    );
  }

  function described(answer) {
    if (!Array.isArray(answer)) return "fails";
    const [port, database, encrypted] = answer;
    return `${`${port}` === values.named ? "named" : "numbered"} ${database} ${encrypted ? "tls" : "plain"}`;
  }

  async function ourAnswer() {
    return transaction(findAirflowDatabase().url, async (tx) => {
      const answer = [];
      for (const query of QUERIES) answer.push(...Object.values((await tx.query(query))[0]));
      return answer;
    });
  }

  beforeAll(async () => {
    const [named, numbered] = await Promise.all([start("named"), start("numbered")]);
    if (engine === "postgres")
      await executeOn(numbered.url, "ALTER ROLE airflow SET default_transaction_read_only = on");
    const closed = await freePort();
    // A resolver may wrap a port round instead of refusing it.
    Object.assign(values, { sockets: named.directory, closed, too_high: closed + 65536 });
    const airflow = airflowOn(version, named.url);
    cleanUps.push(airflow.remove);
    environments = cases.map((each, index) => environmentOf(each, join(airflow.home, `case-${index}`)));
    const printed = await airflow.python([here("drivers/connect.py")], {
      env: mysqlDefaults(),
      input: JSON.stringify([environments, QUERIES]),
    });
    airflowsAnswers = JSON.parse(printed.trim().split("\n").at(-1));
  });
  afterEach(() => vi.unstubAllEnvs());
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
  });

  for (const [index, { env, airflow, refused }] of cases.entries()) {
    test(`${Object.entries(env)
      .map((pair) => pair.join("="))
      .join(" ")}: ${airflow}`, async () => {
      expect(described(airflowsAnswers[index]), `${airflowsAnswers[index]}`).toBe(airflow);

      for (const [name, value] of Object.entries(environments[index])) vi.stubEnv(name, value);
      const ours = await ourAnswer().catch((error) => error);
      if (refused) expect(ours.message).toMatch(new RegExp(`^AL002: .*${refused}`));
      else if (airflow === "fails") expect(ours.code, ours.message).toBe("AL008");
      else expect(described(ours), ours.message).toBe(airflow);
    });
  }
});
