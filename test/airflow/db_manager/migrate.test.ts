// `airflow db migrate` alone installs the routines.
import { expect } from "vitest";
import { migrate, status, uninstall } from "../../../src/index.js";
import { latestByRoutine, readMigrations, TABLES } from "../../../src/install/shipped.js";
import { createAccount } from "../../support/accounts.js";
import { engine } from "../../support/context.js";
import { installReleased } from "../../support/released.js";
import { slowTest } from "../support/combinations.js";
import { optionsAsEnvironment } from "../support/deployment.js";
import { sqlalchemyUrl } from "../support/releases.js";
import { queueBacklog } from "../support/tables.js";
import { deployWheel, MANAGER } from "../support/wheel.js";

const REQUIRED = optionsAsEnvironment({ required: true });
const names = readMigrations(engine).map(({ name }) => name);
const upToDate = (steps: string[]) => ["airflow-asset-link is up to date", ...steps].join("; ");
const saying = (text: string, status = 0) => ({ status, said: [expect.stringContaining(text)] });

async function expectReady(url: string) {
  expect(await status(url)).toMatchObject({
    ok: true,
    migrations: { applied: expect.arrayContaining(names), pending: [] },
    routines: [...latestByRoutine(readMigrations(engine)).keys()]
      .filter((name) => name !== TABLES)
      .map((name) => ({ name, state: "ok" })),
  });
}

slowTest(
  "with the wheel and no Node, db migrate installs, and a routine links the next run",
  { usual: { "3.4.0": "sqlite" } },
  async (version) => {
    const { deployment, airflow } = await deployWheel(version);
    const { db, url } = deployment;
    expect(await airflow("db migrate")).toMatchObject(
      saying(upToDate(names.map((name) => `applied ${name}`))),
    );
    await expectReady(url);
    expect(await migrate(url)).toEqual({ applied: [], restored: [] });

    await airflow("dags reserialize");
    await queueBacklog(deployment, "consumer", "orders", 3);
    const scheduler = deployment.startScheduler({});
    await scheduler.until("a link", () => db.value("SELECT COUNT(*) FROM dagrun_asset_event"));
    await scheduler.stop();
    expect(scheduler.log()).toMatch(/asset_link_\w+ linked 3 events to run \S+ of Dag consumer/);

    // Two jobs at once, over the released version's install, which has lost a routine.
    await uninstall(url);
    await installReleased(url);
    await db.query(
      engine === "sqlite"
        ? "DELETE FROM asset_link_statement WHERE routine = 'asset_link_partition'"
        : "DROP PROCEDURE asset_link_partition",
    );
    const { pending } = (await status(url)).migrations;
    const job = async () => {
      const ended = await airflow("db migrate", REQUIRED);
      // On PostgreSQL, Airflow waits only 1.8 s for its own lock, and so fails before it gets to us.
      const lostAirflowsLock = ended.said.length === 0 && ended.log.includes("due to lock timeout");
      return lostAirflowsLock ? airflow("db migrate", REQUIRED) : ended;
    };
    const jobs = await Promise.all([job(), job()]);
    expect(jobs).toMatchObject([saying(upToDate([])), saying(upToDate([]))]);
    const steps = jobs.flatMap(({ said }) => said[0].match(/(applied|restored) \w+/g) ?? []);
    expect(steps).toEqual(pending.map((name) => `applied ${name}`));
    await expectReady(url);
  },
);

slowTest(
  "the manager keeps Airflow's commands working, and stops them only if required",
  {},
  async (version) => {
    // PyMySQL would send the usual password as Latin-1.
    const account = engine === "sqlite" ? undefined : await createAccount("plain");
    const { deployment, airflow } = await deployWheel(version);
    const { db, url } = deployment;
    const pending = async () => (await status(url)).migrations.pending;

    const off = optionsAsEnvironment({ mode: "off", required: true });
    expect(await airflow("db migrate", off)).toMatchObject(saying("installs nothing"));
    expect(await airflow("db migrate --show-sql-only")).toMatchObject({ status: 0, said: [] });
    if (version >= "3.1") {
      const listed = { AIRFLOW__DATABASE__EXTERNAL_DB_MANAGERS: MANAGER };
      const shown = await airflow(`db-manager migrate ${MANAGER} --show-sql-only`, listed);
      expect(shown).toMatchObject(saying("wrote nothing"));
    }
    expect((await airflow("db check-migrations -t 1")).status).toBe(0);
    expect(await airflow("db check-migrations -t 1", REQUIRED)).toMatchObject(
      saying("waits for its routines", 1),
    );
    expect(await pending()).toEqual(names);

    if (account) {
      // Enough for a migration job that finds Airflow's own tables up to date.
      const grants = {
        postgres: [
          "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
          "GRANT ALL ON ALL TABLES IN SCHEMA public TO %",
        ],
        mysql: ["GRANT SELECT, INSERT, UPDATE, CREATE ON * TO %"],
      };
      for (const grant of grants[engine]) await db.query(grant.replace("%", account.name));
      const limited = { AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: sqlalchemyUrl(account.urlFor(deployment)) };
      const refused = await airflow("db migrate", limited);
      expect(refused).toMatchObject(saying("AL009"));
      expect(refused.log).not.toContain("Traceback");
      // MySQL keeps the tables, and the ledger's note that a first install passes over the migrations which only upgrade.
      const routines = [...latestByRoutine(readMigrations(engine))]
        .filter(([routine]) => routine !== TABLES)
        .map(([, { name }]) => name);
      expect(await pending()).toEqual(
        engine === "mysql" ? names.filter((name) => routines.includes(name)) : names,
      );
    }

    expect(await airflow("db reset --yes")).toMatchObject(saying("applied"));
    await expectReady(url);
    expect((await airflow("db check-migrations -t 1", REQUIRED)).status).toBe(0);

    const byHand = {
      sqlite: ["UPDATE asset_link_statement SET sql = 'SELECT 1' WHERE routine = 'asset_link_window'"],
      postgres: ["ALTER PROCEDURE asset_link_window SET search_path = elsewhere"],
      mysql: ["DROP PROCEDURE asset_link_window", "CREATE PROCEDURE asset_link_window(n INT) SELECT 1"],
    };
    for (const statement of byHand[engine]) await db.query(statement);
    expect(await airflow("db migrate")).toMatchObject(saying(upToDate(["restored asset_link_window"])));

    await db.query("INSERT INTO asset_link_migration (name, run_on) VALUES ('9999_later', '2030-01-01')");
    expect(await airflow("db migrate")).toMatchObject(saying("AL006: a newer airflow-asset-link"));
    expect(await airflow("db migrate", REQUIRED)).toMatchObject(saying("required is set", 1));
    await db.query("DELETE FROM asset_link_migration WHERE name = '9999_later'");

    if (version >= "3.2") expect((await airflow("db downgrade --yes --to-version 3.1.8")).status).toBe(0);
    await expectReady(url);

    const showValues = version >= "3.2" ? " --show-values" : "";
    const { log } = await airflow(`config list --section asset_link --defaults${showValues}`);
    expect(log).toMatch(/^# shadow: Airflow links them/m);
    expect(log.match(/(?<=^(# )?)\w+ = .*/gm)).toEqual([
      "mode = on",
      "rule = unconsumed",
      "lookback_seconds = 3600",
      "max_events_per_run = 0",
      "recheck_seconds = 30",
      "gauge_seconds = 60",
      "assume_release = ",
      "install_on_start = False",
      "required = False",
    ]);
  },
);
