import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { render } from "../../src/db/template.js";
import { installScript, linkWindow, migrate, status, uninstall } from "../../src/index.js";
import { latestByRoutine, readMigrations } from "../../src/install/shipped.js";
import { createAccount } from "../support/accounts.js";
import { callAndCommit } from "../support/callers.js";
import { pipeIntoClient } from "../support/client-programs.js";
import { sqlitePath } from "../support/connection.js";
import { engine, serverUrl } from "../support/context.js";
import { createDatabase } from "../support/database.js";
import { freshAirflow, session } from "../support/fixture.js";
import { untilBlocked } from "../support/locks.js";
import { cli, cliPath } from "../support/programs.js";
import { hasHistory, installReleased, RELEASED } from "../support/released.js";
import { DAG, numbered } from "../support/state.js";
import { waitFor } from "../support/wait.js";
import { routineSections } from "../../scripts/routines.js";
import { openWorld } from "../support/world.js";

const ALL = readMigrations(engine).map((migration) => migration.name);
const CURRENT = [...latestByRoutine(readMigrations(engine)).values()].map(({ name }) => name).sort();
const ONE_RUN = { references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1 }] };
const uninstalled = () => freshAirflow("3.1", { install: false });

const OBJECTS = {
  sqlite: "SELECT name FROM sqlite_master",
  postgres: `SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace
             UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace`,
  mysql: `SELECT CONCAT(table_name, '.', index_name) FROM information_schema.statistics WHERE table_schema = DATABASE()
          UNION ALL SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()`,
};
const objectsIn = async (db) => (await db.column(OBJECTS[engine])).toSorted();

async function emptyDatabase() {
  const database = await createDatabase(serverUrl);
  onTestFinished(() => database.drop());
  return { ...database, db: await database.connect() };
}

function dropWindow({ db }) {
  return db.query(
    engine === "sqlite"
      ? "DELETE FROM asset_link_statement WHERE routine = 'asset_link_window'"
      : "DROP PROCEDURE asset_link_window",
  );
}

test("installing is repeatable, adds only our names, and uninstalling leaves only the links", async () => {
  const airflow = await uninstalled();
  await airflow.add(ONE_RUN);
  const before = await objectsIn(airflow.db);
  expect(await status(airflow.url)).toMatchObject({ ok: false, migrations: { applied: [], pending: ALL } });
  await expect(linkWindow(airflow.url, 1, true)).rejects.toMatchObject({ code: "AL007" });

  expect(await migrate(airflow.url)).toEqual({ applied: ALL, restored: [] });
  expect(await migrate(airflow.db.driver)).toEqual({ applied: [], restored: [] });
  const found = await status(airflow.url);
  expect(found).toMatchObject({
    ok: true,
    airflow: { release: "3.1" },
    rules: ["window", "unconsumed"],
    warnings: [],
  });
  expect(found.routines.map((routine) => routine.state)).toEqual(Array(routineSections().size).fill("ok"));
  const added = (await objectsIn(airflow.db)).filter((name) => !before.includes(name));
  expect(added.filter((name) => !name.startsWith("asset_link_"))).toEqual([]);

  await linkWindow(airflow.url, 1, true);
  expect((await uninstall(airflow.url)).removed).toContain("asset_link_window");
  expect([await objectsIn(airflow.db), await airflow.links(1)]).toEqual([before, [1]]);
  expect(await uninstall(airflow.url)).toEqual({ removed: [] });
});

test("the manual's SQL removes what uninstall would", async () => {
  const airflow = await uninstalled();
  const before = await objectsIn(airflow.db);
  await migrate(airflow.url);
  const manual = readFileSync(new URL("../../docs/reference/database.md", import.meta.url), "utf8");
  const [listDrops, dropTables] = manual.match(/(?<=```sql\n)[^`]*/g);
  const inSchema = engine === "mysql" ? listDrops.replace("public", airflow.name) : listDrops;
  const drops = engine === "sqlite" ? [] : await airflow.db.column(inSchema);
  expect((await pipeIntoClient(airflow.url, [...drops, dropTables].join("\n"))).status).toBe(0);
  expect(await objectsIn(airflow.db)).toEqual(before);
});

test("of several installers at once, in this process and others, one does the work", async () => {
  const { url } = await uninstalled();
  const inAnotherProcess = async () => JSON.parse((await cli(["migrate", "--json", "--url", url])).stdout);
  const others = await Promise.all([inAnotherProcess(), inAnotherProcess(), inAnotherProcess()]);
  expect(others.flatMap((result) => result.applied)).toEqual(ALL);
  await uninstall(url);
  const ours = await Promise.all([migrate(url), migrate(url), migrate(url)]);
  expect(ours.flatMap((result) => result.applied)).toEqual(ALL);
  expect((await status(url)).ok).toBe(true);
});

test("a killed migrate is finished by the next", async () => {
  const airflow = await uninstalled();
  await airflow.db.query(render(engine, "install.ledger"));
  // Holds migrate up after it has made a routine and before it has recorded that.
  const brake = await session(airflow);
  await brake.query("BEGIN");
  const hold = {
    postgres: "LOCK TABLE asset_link_migration IN SHARE MODE",
    mysql: render(engine, "install.record", { name: CURRENT[1] }),
    sqlite: "SELECT COUNT(*) FROM dag",
  };
  await brake.query(hold[engine]);
  const installer = spawn(process.execPath, [cliPath, "migrate", "--url", airflow.url]);
  const hasJournal = () => existsSync(`${sqlitePath(airflow.url)}-journal`);
  const blocked = await (engine === "sqlite" ? waitFor("a journal", hasJournal) : untilBlocked(airflow));
  installer.kill("SIGKILL");
  await once(installer, "exit");
  // Or MySQL would finish the dead client's statement.
  if (engine === "mysql") await airflow.db.query(`KILL ${blocked[0]}`).catch(() => {});
  await brake.query("ROLLBACK");

  // Only MySQL keeps half an install: the first migration, and the second's unrecorded procedure.
  expect((await migrate(airflow.url)).applied).toEqual(engine === "mysql" ? CURRENT.slice(1) : ALL);
  expect((await status(airflow.url)).ok).toBe(true);
});

test("missing and changed routines are reported, then restored", async () => {
  const airflow = await freshAirflow("3.1");
  const stateOfWindow = async () =>
    (await status(airflow.url)).routines.find(({ name }) => name === "asset_link_window").state;
  const restored = { applied: [], restored: ["asset_link_window"] };
  await dropWindow(airflow);
  expect([await stateOfWindow(), await migrate(airflow.url)]).toEqual(["missing", restored]);

  if (engine === "mysql") await dropWindow(airflow);
  const tamper = {
    sqlite:
      "UPDATE asset_link_statement SET sql = replace(sql, '<=', '<') WHERE routine = 'asset_link_window'",
    postgres: "ALTER PROCEDURE asset_link_window SET search_path = elsewhere",
    mysql: "CREATE PROCEDURE asset_link_window(id BIGINT, backlog BOOLEAN) SELECT 0",
  };
  await airflow.db.query(tamper[engine]);
  expect([await stateOfWindow(), (await status(airflow.url)).ok]).toEqual(["changed", false]);
  expect([await migrate(airflow.url), await stateOfWindow()]).toEqual([restored, "ok"]);
});

test("an unknown Airflow revision is a warning", async () => {
  const airflow = await freshAirflow("3.4");
  await airflow.db.query("UPDATE alembic_version SET version_num = 'feedface'");
  expect(await status(airflow.url)).toMatchObject({
    ok: true,
    warnings: [expect.stringContaining("feedface")],
  });
});

test("migrate will not commit the caller's transaction", async () => {
  const airflow = await uninstalled();
  await airflow.db.begin();
  await airflow.add(ONE_RUN);
  await expect(migrate(airflow.db.driver)).rejects.toMatchObject({ code: "AL005" });
  await airflow.db.query("ROLLBACK");
  expect(await airflow.db.value("SELECT COUNT(*) FROM dag_run")).toBe(0);
});

const pipeScript = async (url: string) => {
  const { stdout } = await cli(["sql", "--dialect", engine]);
  const { status: exit, stderr } = await pipeIntoClient(
    url,
    stdout,
    engine === "mysql" ? ["--skip-comments"] : [],
  );
  if (exit !== 0) throw new Error(stderr);
};

test("the printed script, piped twice into the engine's client, is an install that status accepts", async () => {
  const airflow = await uninstalled();
  await airflow.add(ONE_RUN);
  await pipeScript(airflow.url);
  await pipeScript(airflow.url);
  expect((await cli(["status", "--url", airflow.url])).status).toBe(0);
  expect(await migrate(airflow.url)).toEqual({ applied: [], restored: [] });
  expect(await linkWindow(airflow.url, 1, true)).toEqual({ linked: 1, consumed: 1 });
});

test("the printed script has each routine once, as it is today", () => {
  expect(
    installScript(engine)
      .match(/^-- \d{4}_(?!once_)\w+$/gm)
      .sort(),
  ).toEqual(CURRENT.map((name) => `-- ${name}`));
});

test.runIf(engine !== "sqlite")("the documented grants suffice for the printed script", async () => {
  const installer = await createAccount("plain");
  const airflow = await uninstalled();
  await installer.grant(airflow, "install");
  await pipeScript(installer.urlFor(airflow));
  await pipeScript(installer.urlFor(airflow));
  expect((await status(airflow.url)).ok).toBe(true);
});

describe.each([
  { installer: "migrate", install: migrate },
  { installer: "the printed script", install: pipeScript },
])("$installer", ({ install }) => {
  test.runIf(hasHistory).each(RELEASED)(
    "upgrades what release %s installed, and keeps its links",
    async (release) => {
      const airflow = await uninstalled();
      await airflow.add(ONE_RUN);
      await installReleased(airflow.url, release);
      await linkWindow(airflow.url, 1, true);
      expect((await status(airflow.url)).migrations).toMatchObject({
        pending: expect.arrayContaining([ALL.at(-1)]),
        unknown: [],
      });
      await install(airflow.url);
      expect(await status(airflow.url)).toMatchObject({ ok: true, migrations: { pending: [], unknown: [] } });
      expect(await objectsIn(airflow.db)).toEqual(await objectsIn((await freshAirflow("3.1")).db));
      expect(await linkWindow(airflow.url, 1, true)).toEqual({ linked: 0, consumed: 1 });
    },
  );

  test.runIf(hasHistory)("keeps the marks, failed runs, replays and dismissals of 0.3.0", async () => {
    const airflow = await uninstalled();
    const { db, url } = airflow;
    await installReleased(url, "e0e84c7");
    const world = await openWorld(airflow, [{ asset: 1 }]);
    await world.emit().then(() => world.step());
    await db.query("UPDATE dag_run SET state = 'failed'");
    await callAndCommit(db, "outcomes", 1, 1);
    await callAndCommit(db, "replay", DAG, "[1]");
    await world.emit().then(() => world.emit());
    await callAndCommit(db, "dismiss", DAG, "[2]", "wrong", false);
    const stored = async () => {
      const tables = [];
      for (const table of ["mark", "failed_run", "exception", "dismissal"])
        tables.push(await db.query(`SELECT * FROM asset_link_${table} ORDER BY 1, 2, 3`));
      return tables;
    };
    const before = await stored();
    expect(before.map((rows) => rows.length)).toEqual([1, 1, 2, 1]);
    await install(url);
    expect([await stored(), await world.step()]).toEqual([before, [1, 3]]);
  });

  test("refuses a database that is not Airflow 3's, and leaves nothing", async () => {
    const { url, db } = await emptyDatabase();
    await db.query("CREATE TABLE dataset_event (id INTEGER PRIMARY KEY)");
    const before = await objectsIn(db);
    await expect(install(url)).rejects.toThrow("AL003");
    expect(await objectsIn(db)).toEqual(before);
  });

  test("refuses a database that a newer version installed into", async () => {
    const airflow = await freshAirflow("3.1");
    await airflow.db.query(render(engine, "install.record", { name: "9999_window" }));
    await dropWindow(airflow);
    await expect(install(airflow.url)).rejects.toThrow("AL006");
    await expect(uninstall(airflow.url)).rejects.toMatchObject({ code: "AL006" });
    const found = await status(airflow.url);
    expect(found).toMatchObject({ ok: false, migrations: { unknown: ["9999_window"] } });
    expect(found.routines).toContainEqual({ name: "asset_link_window", state: "missing" });
  });
});

test("a schema's name cannot add statements to the script", () => {
  expect(() => installScript(engine, { schema: "x\n\\! id" })).toThrow("AL002");
});
