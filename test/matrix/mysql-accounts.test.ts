// Each test first meets what MySQL says about a definer, and then follows docs/reference/mysql-accounts.md.
import { describe, expect, onTestFinished, test } from "vitest";
import { link, migrate, status } from "../../src/index.js";
import { createAccount } from "../support/accounts.js";
import { callAndCommit } from "../support/callers.js";
import { engine, serverUrl } from "../support/context.js";
import { createDatabase } from "../support/database.js";
import { freshAirflow } from "../support/fixture.js";
import {
  createManualAccounts,
  definers,
  DUMP_WITH_ROUTINES,
  rowsOfOurTables,
} from "../support/mysql-accounts.js";
import { installReleased } from "../support/released.js";
import { DAG, numbered } from "../support/state.js";

const SUCCESS = { status: 0, stderr: "" };

async function installedSeparately() {
  const manual = await createManualAccounts();
  const owner = await createAccount();
  const airflow = await freshAirflow("3.3", { install: false });
  await airflow.add({ references: [{ asset: 1 }], events: numbered(1, 2), runs: [{ id: 1, at: 1 }] });
  await manual.installer.grant(airflow, "install");
  await migrate(manual.installer.urlFor(airflow));
  await manual.linker.grant(airflow, "call");
  await callAndCommit(airflow.db, "dismiss", DAG, "[2]", "worth keeping", false);
  const rows = await rowsOfOurTables(airflow.db);
  expect(JSON.stringify(rows)).toContain("worth keeping");

  return {
    manual,
    airflow,
    asLinker: manual.linker.urlFor(airflow),
    /** An empty database, and the URL of a third account that owns it. */
    elsewhere: async () => {
      const copy = await createDatabase(serverUrl);
      onTestFinished(() => copy.drop());
      await airflow.db.query(`GRANT ALL ON ${copy.name}.* TO ${owner.name}`);
      return { db: await copy.connect(), url: owner.urlFor(copy) };
    },
    expectWhole: async ({ db, url }) => {
      expect(await definers(db)).toEqual([new URL(url).username]);
      expect(await rowsOfOurTables(db)).toEqual(rows);
      const found = await status(url);
      expect(found.ok).toBe(true);
      expect(new Set(found.routines.map(({ state }) => state))).toEqual(new Set(["ok"]));
      expect((await link(url, 1)).linked).toBe(1);
    },
  };
}

describe.runIf(engine === "mysql")("with a separate installer", () => {
  test("Airflow's account backs up without the routines, and another restores and migrates", async () => {
    const { manual, asLinker, elsewhere, expectWhole } = await installedSeparately();
    expect(await manual.shell(asLinker, DUMP_WITH_ROUTINES)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("insufficient privileges to SHOW CREATE PROCEDURE"),
    });
    expect(await manual.runShellBlock(asLinker, "back up")).toMatchObject(SUCCESS);
    const copy = await elsewhere();
    expect(await manual.runShellBlock(copy.url, "restore")).toMatchObject(SUCCESS);
    await expectWhole(copy);
  });

  test("SHOW_ROUTINE lets it dump the routines, and another account restores them without the definer", async () => {
    const { manual, asLinker, elsewhere, expectWhole } = await installedSeparately();
    await manual.runSqlBlock(asLinker, "dump routines");
    expect(await manual.shell(asLinker, DUMP_WITH_ROUTINES)).toMatchObject(SUCCESS);
    const copy = await elsewhere();
    expect((await manual.shell(copy.url, "mysql airflow < airflow.sql")).stderr).toContain("ERROR 1227");
    expect(await manual.runShellBlock(copy.url, "restore with routines")).toMatchObject(SUCCESS);
    await expectWhole(copy);
  });

  test("the installer can be dropped once Airflow's account has made the routines again", async () => {
    const { manual, airflow, asLinker, expectWhole } = await installedSeparately();
    await expect(manual.administer(asLinker, "DROP USER installer")).rejects.toMatchObject({ errno: 4006 });
    await manual.runSqlBlock(asLinker, "lend");
    expect(await manual.runShellBlock(manual.installer.urlFor(airflow), "drop routines")).toMatchObject(
      SUCCESS,
    );
    await migrate(asLinker);
    await manual.runSqlBlock(asLinker, "retire");
    await expectWhole({ db: airflow.db, url: asLinker });
    expect(await manual.shell(asLinker, DUMP_WITH_ROUTINES)).toMatchObject(SUCCESS);
  });

  test("an upgrade of root's routines is refused as a missing right, until root drops them", async () => {
    const manual = await createManualAccounts();
    const airflow = await freshAirflow("3.3", { install: false });
    await installReleased(airflow.url);
    await manual.linker.grant(airflow, "call");
    const asLinker = manual.linker.urlFor(airflow);
    await manual.runSqlBlock(asLinker, "lend");
    await expect(migrate(asLinker)).rejects.toMatchObject({ code: "AL009" });
    expect(await manual.runShellBlock(airflow.url, "drop routines")).toMatchObject(SUCCESS);
    await migrate(asLinker);
    expect(await definers(airflow.db)).toEqual([manual.linker.name]);
    expect((await status(asLinker)).ok).toBe(true);
  });
});
