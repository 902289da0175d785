// One database, with the package installed once, goes through Airflow's maintenance commands in order.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { migrate, status } from "../../../src/index.js";
import { dumpAndRestore } from "../../support/client-programs.js";
import { engine, serverUrl } from "../../support/context.js";
import { createDatabase } from "../../support/database.js";
import { type Deployment, deployStock } from "../support/deployment.js";
import { airflowOn } from "../support/releases.js";
import { isChosenEngine } from "../support/combinations.js";
import { releases } from "../support/selection.js";
import { expectWorking } from "../support/working.js";

const FIRST = "3.1.8";
const upgrades = releases.filter((version) => version > FIRST).sort();
const newest = upgrades.at(-1) ?? FIRST;
const isWanted = releases.includes(FIRST) && isChosenEngine("postgres");

describe.runIf(isWanted)(`installed on Airflow ${FIRST}, the package survives`, () => {
  let deployment: Deployment;
  const expectStillWorking = (version) => expectWorking(version, deployment.url, deployment.db);
  const revision = () => deployment.db.value("SELECT version_num FROM alembic_version");
  const count = (table) => deployment.db.value(`SELECT COUNT(*) FROM ${table}`);
  let firstRevision;

  async function airflow(version: string, ...args: string[]) {
    const release = airflowOn(version, deployment.url);
    onTestFinished(release.remove);
    await release.cli(args, { env: { AIRFLOW__CORE__DAGS_FOLDER: join(deployment.airflow.home, "dags") } });
  }

  async function restoredCopy(...mysqldumpFlags: string[]) {
    const copy = await createDatabase(serverUrl);
    onTestFinished(() => copy.drop());
    await dumpAndRestore(deployment.url, copy.url, mysqldumpFlags);
    return { url: copy.url, connection: await copy.connect() };
  }

  beforeAll(async () => {
    deployment = await deployStock(FIRST, serverUrl, "dags/consumers.py");
    firstRevision = await revision();
    await deployment.airflow.cli(["dags", "reserialize"]);
    await migrate(deployment.url);
    await expectStillWorking(FIRST);
  });
  afterAll(() => deployment?.remove());

  test.each(upgrades)("airflow db migrate to %s", async (version) => {
    const links = await count("dagrun_asset_event");
    await airflow(version, "db", "migrate");
    expect(await revision()).not.toBe(firstRevision);
    expect(await count("dagrun_asset_event")).toBe(links);
    await expectStillWorking(version);
  });

  test("a dump and restore", async () => {
    const { url, connection } = await restoredCopy("--routines");
    await expectWorking(newest, url, connection);
  });

  test.runIf(engine === "mysql")("a dump without routines, once migrate has put them back", async () => {
    const { url, connection } = await restoredCopy();
    const { ok, routines } = await status(url);
    expect(ok).toBe(false);
    expect(new Set(routines.map(({ state }) => state))).toEqual(new Set(["missing"]));
    await migrate(url);
    await expectWorking(newest, url, connection);
  });

  test("airflow db clean", async () => {
    await expectStillWorking(newest);
    // Runs age by start_date and events by timestamp. Only the first run and its three events are old enough.
    await deployment.db.query("UPDATE dag_run SET start_date = run_after");
    const links = Number(await count("dagrun_asset_event"));
    await airflow(newest, "db", "clean", "--yes", "--clean-before-timestamp", "2026-01-01T00:00:04+00:00");
    expect(await count("dagrun_asset_event")).toBe(links - 3);
    await expectStillWorking(newest);
  });

  test.runIf(newest !== FIRST)(`airflow db downgrade to ${FIRST}`, async () => {
    await airflow(newest, "db", "downgrade", "--yes", "--to-version", FIRST);
    expect(await revision()).toBe(firstRevision);
    await expectStillWorking(FIRST);
  });

  test("airflow db reset", async () => {
    await airflow(FIRST, "db", "reset", "--yes");
    expect(await count("dag_run")).toBe(0);
    await airflow(FIRST, "dags", "reserialize");
    await expectStillWorking(FIRST);
  });
});
