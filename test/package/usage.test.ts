// What the command line does before it reaches a database.
import { expect, test } from "vitest";
import { serversOf } from "../../src/db/dialects/postgres/settings.js";
import { parseUrl } from "../../src/db/url.js";
import { utcText } from "../../src/inspect/time-span.js";
import { cli } from "../support/programs.js";

test.each(["demo", "migrate", "uninstall", "status", "sql", "link", "events", "explain", "audit"])(
  "%s has --help and --json",
  async (command) => {
    expect(await cli([command, "--help"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("--json"),
    });
  },
);

test("demo links 50,000 events", async () => {
  expect(JSON.parse((await cli(["demo", "--json"])).stdout)).toMatchObject({
    linked: 50_000,
    milliseconds: expect.any(Number),
  });
});

test.each([
  [["status"], "no database"],
  [["link"], "name the run"],
  [["link", "asset_triggered__2026-01-01"], "--dag and --run-id"],
  [["link", "1", "--dag", "consumer"], "name the run"],
  [["explain", "1"], "give the run and the event"],
  [["requeue", "--all", "--timeout", ""], "number of seconds"],
  [["requeue", "--dag", "a", "--dag", "b"], "only one"],
  [["requeue", "--all", "--uncertain"], "--all alone"],
  [["sql", "--dialect", "oracle"], "Allowed choices"],
  [["audit", "--since", "2026-02-30"], "Write it as"],
  [["status", "--url", "mssql://sa:hunter2@db/airflow"], "must start with"],
  [["status", "--url", "postgresql://airflow:hunter2@hunter2@db/airflow"], "%40"],
  [["status", "--url", "sqlite://airflow.db"], "sqlite:///relative"],
  [["status", "--url", "postgresql://airflow:hunter2@db:99999/airflow"], "a port from 1 to 65535"],
  [["status", "--url", "postgresql://airflow:hunter2@/airflow?host=a,b,c&port=1,2"], "one for each host"],
  [["status", "--url", "mysql://airflow:hunter2@db/airflow?connect_timeout=soon"], "number of seconds"],
  [["status", "--ulr=postgresql://airflow:hunter2@db/airflow"], "unknown option"],
])("%j is wrong usage, said in one line with no password", async (args, complaint) => {
  const { status, stderr } = await cli(args);
  expect([status, stderr.trim().split("\n").length]).toEqual([2, 1]);
  expect(stderr).toContain(complaint);
  expect(stderr).not.toContain("hunter2");
});

test.each([
  [
    " postgresql+psycopg2://me@server:a#b%40@[::1]:6432/air%20flow\n",
    { user: "me@server", password: "a#b@", host: "::1", port: 6432, database: "air flow" },
  ],
  ["postgresql://airflow@%2Frun%2Fpostgresql/airflow", { host: "/run/postgresql", password: undefined }],
  ["mysql+mysqldb://u:50%+x@db/airflow?charset=utf8mb4", { dialect: "mysql", password: "50%+x" }],
  ["sqlite:////opt/airflow/airflow.db", { database: "/opt/airflow/airflow.db" }],
])("the URL %j", (url, parts) => {
  expect(parseUrl(url)).toMatchObject(parts);
});

test.runIf(process.platform === "linux")("with no host, PostgreSQL's is the local socket", () => {
  expect(serversOf(new Map())[0]).toMatchObject({ address: "/var/run/postgresql", port: 5432 });
});

test.each([
  [{ AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD: "sh -c 'echo hunter2; exit 4'" }, "exit status 4"],
  [{ AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD: "no-such-program hunter2" }, "ENOENT"],
  [{ AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: "$LOOP", LOOP: "hunter2$LOOP" }, "refers to itself"],
])("%j is refused with no password", async (env, complaint) => {
  const { status, stderr } = await cli(["status"], env);
  expect([status, stderr]).toEqual([2, expect.stringContaining(complaint)]);
  expect(stderr).not.toContain("hunter2");
});

test.each([
  "2026-01-31",
  "2026-01-31 00:00",
  "2026-01-31T01:00:00+01:00",
  "2026-01-31T00:00:00.000000Z",
  "2026-01-31 00:00:00+00",
])("%s is midnight in UTC", (text) =>
  expect(utcText("since", text, "start")).toBe("2026-01-31 00:00:00.000000"),
);
