import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { audit, dryRun, events, eventsJson, explain, fates, link, migrate, status } from "../../src/index.js";
import { definitionOf } from "../../scripts/definitions.js";
import { withSurvey } from "../../src/db/survey.js";
import { render } from "../../src/db/template.js";
import { createAccount } from "../support/accounts.js";
import { airflowTables } from "../support/airflow-tables.js";
import { callAndCommit } from "../support/callers.js";
import { sqlitePath } from "../support/connection.js";
import { engine } from "../support/context.js";
import { freshAirflow, session } from "../support/fixture.js";
import { cli } from "../support/programs.js";
import { RECORD_TABLES } from "../support/released.js";
import { DAG, numbered, queued } from "../support/state.js";

const STATE = {
  references: [{ asset: 1 }],
  events: numbered(1, 2),
  runs: [
    { id: 1, at: 1 },
    { id: 2, at: 2, key: "k" },
    { id: 3, at: 3 },
  ],
  partitions: [{ id: 1, events: [1] }],
  queue: queued(1),
};

async function inspect(database) {
  const listed = [];
  for await (const event of events(database, 1)) listed.push(event);
  expect(listed).toEqual([]);
  expect((await dryRun(database, 1)).would_link).toBe(1);
  expect((await explain(database, 1, 1)).reason).toBe("not_linked_yet");
  expect((await audit(database)).findings).not.toEqual([]);
}

if (engine === "sqlite") {
  test("a read-only connection can inspect with nothing installed, and is told why it cannot install", async () => {
    const airflow = await freshAirflow("3.3", { install: false });
    await airflow.add(STATE);
    const readOnly = new Sqlite(sqlitePath(airflow.url), { readonly: true });
    await inspect(readOnly);
    await expect(migrate(readOnly)).rejects.toMatchObject({ code: "AL009" });
    expect((await status(readOnly)).missing_rights).toContain("INSERT on dagrun_asset_event");
    readOnly.close();
  });
} else {
  test.each(["3.3", "3.4"])(
    "on Airflow %s the documented grants suffice to install and to call",
    async (shape) => {
      const [installer, linker] = [await createAccount(), await createAccount()];
      const airflow = await freshAirflow(shape, { install: false });
      if (engine === "mysql")
        expect(await airflow.db.value("SELECT @@log_bin AND NOT @@log_bin_trust_function_creators")).toBe(1);
      await airflow.add(STATE);
      await installer.grant(airflow, "install");
      await migrate(installer.urlFor(airflow));
      expect(await migrate(installer.urlFor(airflow))).toEqual({ applied: [], restored: [] });

      await linker.grant(airflow, "call");
      const url = linker.urlFor(airflow);
      const found = await status(url);
      expect(found).toMatchObject({ ok: true, missing_rights: [] });
      expect(found.routines[0].state).toBe(engine === "mysql" ? "cannot tell" : "ok");
      expect([(await link(url, 1)).linked, (await link(url, 2)).linked]).toEqual([1, 1]);
      expect((await eventsJson(url, 1, 0, 10, true)).event_count).toBe(1);
      if (shape === "3.3") expect((await link(url, 3, { rule: "unconsumed" })).linked).toBe(1);
    },
  );

  test.each([
    ["window", "3.3", 1, true],
    ["partition", "3.3", 2, 1],
    ["queue", "3.4", 1, true],
  ])(
    "the rights that the %s rule declares suffice, and it uses every table named",
    async (rule, shape, ...args) => {
      const linker = await createAccount();
      const airflow = await freshAirflow(shape);
      await airflow.add(STATE);
      const rights = await airflow.db.query(render(engine, `inspect/rights.${rule}`));
      if (engine === "mysql") await airflow.db.query(`GRANT EXECUTE ON ${airflow.name}.* TO ${linker.name}`);
      for (const { privilege, table_name } of rights) {
        await airflow.db.query(`GRANT ${privilege} ON ${table_name} TO ${linker.name}`);
        expect(definitionOf(engine, `asset_link_${rule}`)).toMatch(new RegExp(`\\b${table_name}\\b`));
      }
      const db = await session(airflow, linker.urlFor(airflow));
      expect((await callAndCommit(db, rule, ...args)).linked).toBeGreaterThan(0);
    },
  );

  test("the rights that status asks for suffice for the unconsumed rule and for tending", async () => {
    const linker = await createAccount();
    const airflow = await freshAirflow("3.3");
    await airflow.add(STATE);
    if (engine === "mysql") await airflow.db.query(`GRANT EXECUTE ON ${airflow.name}.* TO ${linker.name}`);
    for (const rule of ["unconsumed", "record", "our_tables", "teams"]) {
      for (const right of await airflow.db.query(render(engine, `inspect/rights.${rule}`)))
        await airflow.db.query(`GRANT ${Object.values(right).join(" ON ")} TO ${linker.name}`);
    }
    const db = await session(airflow, linker.urlFor(airflow));
    await callAndCommit(db, "tend", "unconsumed", 60);
    expect((await callAndCommit(db, "unconsumed", 1, true, 60)).linked).toBe(2);
    await airflow.add({ events: [{ id: 3, at: 1.5 }] });
    await callAndCommit(db, "tend", "unconsumed", 60);
    expect(await db.column("SELECT asset_id FROM asset_dag_run_queue")).toEqual([1]);
  });

  test("with no teams, the audit needs no right to read them", async () => {
    const linker = await createAccount();
    const airflow = await freshAirflow("3.3");
    await airflow.add({ ...STATE, references: [{ name: 1 }] });
    if (engine === "mysql") await airflow.db.query(`GRANT EXECUTE ON ${airflow.name}.* TO ${linker.name}`);
    for (const table of [...Object.keys(airflowTables(engine, "3.3")), ...RECORD_TABLES]) {
      if (/team|bundle|outlet/.test(table)) continue;
      await airflow.db.query(`GRANT ALL ON ${table} TO ${linker.name}`);
    }
    expect((await audit(linker.urlFor(airflow))).findings).not.toEqual([]);
  });

  test("an account that can only read can inspect with nothing installed, as on a replica", async () => {
    const auditor = await createAccount();
    const airflow = await freshAirflow("3.3", { install: false });
    await airflow.add(STATE);
    await auditor.grant(airflow, "read");
    await inspect(auditor.urlFor(airflow));
    const db = await session(airflow, auditor.urlFor(airflow));
    await db.query("START TRANSACTION READ ONLY");
    await inspect(db.driver);
  });

  test.each(["3.3", "3.4"])("on Airflow %s they suffice for the gauges too", async (shape) => {
    const linker = await createAccount();
    const airflow = await freshAirflow(shape);
    await airflow.add(STATE);
    const grant = (right: string) => airflow.db.query(`GRANT ${right} TO ${linker.name}`);
    if (engine === "mysql") await grant(`EXECUTE ON ${airflow.name}.*`);
    const rights = await withSurvey(airflow.url, {}, { timeout_seconds: 0 }, async (survey) =>
      (await survey.learn("inspect/survey.tables", "inspect/status.revision")).ask<Record<string, string>>(
        "inspect/rights.all",
      ),
    );
    for (const { privilege, table_name } of rights) await grant(`${privilege} ON ${table_name}`);
    const db = await session(airflow, linker.urlFor(airflow));
    expect(await fates(db.driver, DAG, true, false, 100)).toMatchObject({ failed: 0, switched_off: false });
  });

  test("a missing right is named, by status and by the command that needs it", async () => {
    const auditor = await createAccount();
    const airflow = await freshAirflow("3.3", { install: false });
    await airflow.add(STATE);
    await auditor.grant(airflow, "read");
    const env = { DATABASE_URL: auditor.urlFor(airflow) };
    const refused = {
      status: 1,
      stderr: expect.stringMatching(/^asset-link: AL009: .*denied.*docs\/reference\/grants.md\n$/),
    };
    expect(await cli(["migrate"], env)).toMatchObject(refused);
    await migrate(airflow.url);
    await auditor.grant(airflow, "read");
    expect(await cli(["link", "1"], env)).toMatchObject(refused);
    const found = await status(env.DATABASE_URL);
    expect(found.ok).toBe(false);
    expect(found.missing_rights).toEqual(
      expect.arrayContaining(["UPDATE on dag_run", "INSERT on dagrun_asset_event"]),
    );
  });
}
