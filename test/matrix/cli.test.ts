import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { createAccount, PASSWORD } from "../support/accounts.js";
import { addEvents } from "../support/bulk.js";
import { sqlitePath } from "../support/connection.js";
import { engine } from "../support/context.js";
import { freshAirflow, useAirflow } from "../support/fixture.js";
import { cli, cliPath, run } from "../support/programs.js";
import { freePort } from "../support/servers.js";
import { iso, numbered } from "../support/state.js";

const airflow = useAirflow("3.1");
const ask = (...args: string[]) =>
  cli(args, { AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: airflow.url, DATABASE_URL: "unused" });
const askForJson = async (...args: string[]) => JSON.parse((await ask(...args, "--json")).stdout);
const failure = (pattern: string, status = 1) => ({
  status,
  stdout: "",
  stderr: expect.stringMatching(new RegExp(`^asset-link: ${pattern}.*\\n$`)),
});

test("from nothing to a linked run and back", async () => {
  const fresh = await freshAirflow("3.1", { install: false });
  await fresh.add({ references: [{ asset: 1 }], events: numbered(1, 2), runs: [{ id: 1, at: 2 }] });
  const said = async (...args: string[]) => {
    const { status, stdout, stderr } = await cli([...args, "--url", fresh.url]);
    return `${status} ${stdout}${stderr}`;
  };
  expect(await said("status")).toMatch(/^3 Airflow: +3\.1.*Run "asset-link migrate"/s);
  expect(await said("link", "1", "--dry-run")).toMatch(/^0 Would link 2 events to run 1 \(consumer, run-1\)/);
  expect(await said("link", "1")).toMatch(/^1 .*AL007.*run "asset-link migrate"/);
  expect(await said("migrate")).toMatch(/^0 Applied 00\d\d_/);
  expect(await said("link", "--dag", "consumer", "--run-id", "run-1")).toMatch(/^0 Linked 2 events/);
  expect(await said("link", "1")).toMatch(/^0 Nothing to do/);
  expect(await said("explain", "1", "2")).toMatch(/^0 Event 2 is in run 1.*Route: +direct/s);
  expect(await said("audit")).toBe("0 No findings.\n");
  expect(await said("uninstall")).toMatch(/^0 Removed asset_link_/);
});

test("status and the commands that write name the database, and never its password", async () => {
  const fresh = await freshAirflow("3.1", { install: false });
  await fresh.add({ runs: [{ id: 1, at: 1 }] });
  const env = {
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD: `printf %s ${fresh.url}`,
    DATABASE_URL: airflow.url,
  };
  const named = new RegExp(
    `^Database: .*${fresh.name}.*, from AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD$`,
    "m",
  );
  for (const command of ["migrate", "status", "link 1", "uninstall", "migrate --json"]) {
    const { status, stdout, stderr } = await cli(command.split(" "), env);
    expect([status, stdout + stderr]).toEqual([0, expect.stringMatching(named)]);
    if (engine !== "sqlite") expect(stdout + stderr).not.toContain(new URL(fresh.url).password);
  }
});

test.runIf(engine === "sqlite")("a locked file is said to be locked", async () => {
  const fresh = await freshAirflow("3.1", { install: false });
  await fresh.db.query("PRAGMA locking_mode = EXCLUSIVE");
  await fresh.db.query("BEGIN EXCLUSIVE");
  expect(await cli(["status", "--url", `${fresh.url}?timeout=0.1`])).toMatchObject(
    failure("AL008: .*database is locked; another process holds its lock"),
  );
});

test("--json prints one value, for a failure too", async () => {
  await airflow.load({ references: [{ asset: 1 }], events: numbered(1, 2), runs: [{ id: 1, at: 1 }] });
  expect(await askForJson("events", "1")).toEqual([]);
  expect(await askForJson("link", "1")).toMatchObject({
    dag_run_id: 1,
    rule: "window",
    linked: 1,
    consumed: 1,
  });
  expect(await askForJson("events", "1")).toMatchObject([{ id: 1, timestamp: iso(1), asset_name: "a1" }]);
  expect(await askForJson("explain", "--dag", "consumer", "--run-id", "run-1", "2")).toMatchObject({
    reason: "after_run",
  });
  expect(await askForJson("audit", "--since", "2026-11-01 06:00+01:00")).toMatchObject({
    findings: [{ kind: "stranded" }],
  });
  expect(await askForJson("events", "404")).toEqual({
    error: { code: "AL001", message: expect.any(String) },
  });
});

test("names from the database cannot drive the terminal", async () => {
  await airflow.load({
    references: [{ asset: 1 }],
    events: numbered(1),
    runs: [{ id: 1, at: 1, events: [1] }],
  });
  await airflow.db.query("UPDATE asset_event SET source_run_id = ?", ["\u001b[2J\tx\ny"]);
  const { stdout } = await ask("events", "1");
  expect(stdout.split("\n")[1]).toBe(`1\t${iso(1)}\t1\ta1\t\t\\u001b[2J\\u0009x\\u000ay\t\t-1`);
});

test("events ends quietly when piped to head", async () => {
  await airflow.load({ runs: [{ id: 1, at: 1 }] });
  await addEvents(airflow.db, { count: 20_000 });
  await airflow.db.query("INSERT INTO dagrun_asset_event SELECT 1, id FROM asset_event");
  const pipeline = 'set -o pipefail; "$0" "$1" events 1 --url "$2" | head -n 2';
  const { status, stdout, stderr } = await run("bash", [
    "-c",
    pipeline,
    process.execPath,
    cliPath,
    airflow.url,
  ]);
  expect([status, stdout.split("\n").length, stderr]).toEqual([0, 3, ""]);
});

describe("one line names the cause and the remedy", () => {
  test("for an unknown run", async () => {
    expect(await ask("link", "404")).toMatchObject(failure("AL001: no Dag run has id 404; give"));
    expect(await ask("link", "--dag", "consumer", "--run-id", "' OR 1=1 --")).toMatchObject(
      failure("AL001: .*list-runs"),
    );
  });

  if (engine === "sqlite") {
    test("for a missing file, which is not created, and for one that is no database", async () => {
      const url = `${airflow.url}.typo`;
      expect(await cli(["migrate", "--url", url])).toMatchObject(failure("AL008: .*typo.*check the path"));
      expect(existsSync(sqlitePath(url))).toBe(false);
      writeFileSync(sqlitePath(url), "[core]\n".repeat(100));
      expect(await cli(["migrate", "--url", url])).toMatchObject(
        failure("AL008: .*not a database; it is damaged"),
      );
    });
    return;
  }

  test("for a wrong password, which is never printed", async () => {
    const url = Object.assign(new URL(airflow.url), { password: "hunter2" }).href;
    const result = await cli(["status", "--url", url]);
    expect(result).toMatchObject(failure("AL008: .*check the user and password"));
    expect(result.stderr).not.toContain("hunter2");
  });

  test("for a server that is down", async () => {
    const url = Object.assign(new URL(airflow.url), { host: `127.0.0.1:${await freePort()}` }).href;
    expect(await cli(["status", "--url", url])).toMatchObject(
      failure("AL008: .*ECONNREFUSED.*check that the server is up"),
    );
  });
});

test("URLs are taken as Airflow's users write them", async () => {
  if (engine === "sqlite") {
    const path = sqlitePath(airflow.url);
    const args = [cliPath, "status", "--url", `sqlite+pysqlite:///${basename(path)}?timeout=30`];
    expect((await run(process.execPath, args, { cwd: dirname(path) })).status).toBe(0);
    return;
  }
  const account = await createAccount();
  const own = await freshAirflow("3.4");
  await account.grant(own, "read");
  const schemes = {
    postgres: ["postgresql+psycopg2", "postgresql+psycopg", "postgres"],
    mysql: ["mysql+mysqldb", "mysql+pymysql"],
  };
  const urls = schemes[engine].map((scheme) => account.urlFor(own).replace(/^\w+/, scheme));
  // SQLAlchemy needs only @ and % to be encoded.
  urls.push(urls[0].replace(encodeURIComponent(PASSWORD), PASSWORD.replace("%", "%25").replace("@", "%40")));
  for (const url of urls) expect(await cli(["audit", "--url", url])).toMatchObject({ status: 0, stderr: "" });
});

test("an alert's flags set the exit status, and lost events are listed with their payloads whole", async () => {
  const extra = '{"n": 9007199254740993}';
  await airflow.load({
    references: [{ asset: 1 }],
    events: [
      { id: 1, extra },
      { id: 2, extra },
    ],
    runs: [{ id: 1, at: 1, events: [1] }],
  });
  async function statusOf(...args: string[]) {
    const { status, stderr } = await ask("audit", ...args);
    return status === 1 ? stderr : status;
  }
  expect(await statusOf("--kind", "doubled, stranded", "--until", "2026-11-01")).toBe(3);
  expect([
    await statusOf("--certain"),
    await statusOf("--before-upgrade"),
    await statusOf("--kind", "lost"),
  ]).toEqual([0, 3, 2]);

  expect([
    await statusOf("--dag", "consumer", "--dag", "other"),
    await statusOf("--skip-dag", "cons*", "--skip-dag", "other"),
  ]).toEqual([3, 0]);

  expect((await ask("events", "--dag", "consumer", "--unlinked", "--extra")).stdout).toMatch(
    /\tkind\tcertain\tcause\textra\n2\t.*\tstranded\tfalse\t\t\{"n": 9007199254740993\}\n$/,
  );
  const { stdout } = await ask("events", "1", "--extra", "--json");
  expect(stdout).toContain(`"extra":${extra}}`);
  expect(JSON.parse(stdout)).toMatchObject([{ id: 1, extra: { n: expect.any(Number) } }]);
  expect(await ask("events", "1", "--unlinked")).toMatchObject(failure("--unlinked takes --dag", 2));
});
