// Airflow's tables in a schema that is not the connection's own, with decoys in the one that is.
import { expect, test } from "vitest";
import {
  audit,
  installScript,
  link,
  linkWindow,
  migrate,
  status,
  transaction,
  uninstall,
} from "../../src/index.js";
import { pipeIntoClient } from "../support/client-programs.js";
import { engine } from "../support/context.js";
import { freshAirflow } from "../support/fixture.js";
import { cli } from "../support/programs.js";
import { twoSchemas } from "../support/two-schemas.js";

if (engine === "sqlite") {
  test("SQLite has no other schema, and says so", async () => {
    const { url } = await freshAirflow("3.1");
    await expect(status(url, { schema: "airflow" })).rejects.toThrow("SQLite has no schemas");
    const linkThere = (tx) => linkWindow(tx, 1, true, { schema: "airflow" });
    await expect(transaction(url, linkThere)).rejects.toThrow("SQLite has no schemas");
  });
} else {
  test("every operation keeps to the named schema, and leaves a lent connection in its own", async () => {
    const { decoy, schema, links } = await twoSchemas();
    const lent = decoy.db.driver;
    await migrate(lent, { schema });
    expect(await status(lent, { schema })).toMatchObject({ ok: true, schema });
    expect((await status(lent)).migrations.applied).toEqual([]);
    await link(lent, { dagId: "consumer", runId: "run-1" }, { schema });
    expect([await links(), await decoy.links(1)]).toEqual([[2], []]);
    expect(await audit(lent, { schema })).toEqual({ findings: [] });
    await uninstall(lent, { schema });
    expect((await status(lent, { schema })).migrations.applied).toEqual([]);
  });

  test("a call in a transaction keeps to its own schema, and else to the transaction's", async () => {
    const { decoy, schema, links } = await twoSchemas();
    await migrate(decoy.url);
    await migrate(decoy.url, { schema });
    await transaction(decoy.url, (tx) => linkWindow(tx, 1, true, { schema }));
    expect([await links(), await decoy.links(1)]).toEqual([[2], []]);
    const again = await transaction(decoy.url, (tx) => linkWindow(tx, 1, true), { schema });
    expect([again, await decoy.links(1)]).toEqual([{ linked: 0, consumed: 1 }, []]);
  });

  test("the script takes a schema, and the command line takes Airflow's setting", async () => {
    const { decoy, schema, links } = await twoSchemas();
    expect((await pipeIntoClient(decoy.url, installScript(engine, { schema }))).status).toBe(0);
    const env = {
      AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: decoy.url,
      AIRFLOW__DATABASE__SQL_ALCHEMY_SCHEMA: schema,
    };
    expect([(await cli(["status"], env)).status, (await cli(["link", "1"], env)).status]).toEqual([0, 0]);
    expect(await links()).toEqual([2]);
  });

  test("a schema that does not exist is refused, not swapped for the default", async () => {
    const { url } = await freshAirflow("3.1", { install: false });
    await expect(migrate(url, { schema: "nowhere" })).rejects.toMatchObject({ code: "AL003" });
    expect((await status(url)).migrations.applied).toEqual([]);
  });
}
