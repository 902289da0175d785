// The other suites run on test/support/airflow-tables.ts, so it must say what real releases say.
import { afterAll, beforeAll, expect, test } from "vitest";
import { status } from "../../../src/index.js";
import { airflowTables, createAirflowTables } from "../../support/airflow-tables.js";
import { engine, serverUrl } from "../../support/context.js";
import { createDatabase } from "../../support/database.js";
import { describeReleases } from "../support/combinations.js";
import { type Deployment, deployStock } from "../support/deployment.js";
import { shapeOf, sqlalchemyUrl } from "../support/releases.js";

const RULES = {
  "3.0": ["window", "unconsumed"],
  "3.1": ["window", "unconsumed"],
  "3.2": ["window", "partition", "unconsumed"],
  "3.3": ["window", "partition", "unconsumed"],
  "3.4": ["queue", "partition"],
};

const unordered = (items: object[]) => items.map((item) => JSON.stringify(item)).sort();

describeReleases((version) => {
  const shape = shapeOf(version);
  let deployment: Deployment;
  let copy: Awaited<ReturnType<typeof createDatabase>>;
  let realTables, copiedTables;

  beforeAll(async () => {
    deployment = await deployStock(version, serverUrl, "dags/consumers.py");
    copy = await createDatabase(serverUrl);
    await createAirflowTables(await copy.connect(), shape);
    const urls = [deployment.url, copy.url].map(sqlalchemyUrl);
    [realTables, copiedTables] = await deployment.drive("drivers/describe_tables.py", ...urls);
  });
  afterAll(async () => {
    await deployment?.remove();
    await copy?.drop();
  });

  test.each(Object.keys(airflowTables(engine, shape)))("our copy of %s agrees with the real one", (table) => {
    const [real, copied] = [realTables[table], copiedTables[table]];
    for (const [name, { type, nullable }] of Object.entries<typeof real>(copied.columns)) {
      expect.soft(type, `type and collation of ${name}`).toBe(real.columns[name]?.type);
      // The copy may be laxer, so that a test can leave out a column that it does not care about.
      if (!nullable) expect.soft(real.columns[name]?.nullable, `${name} takes NULL`).toBe(false);
    }
    const isCopied = (columns: string[]) => columns.every((name) => name in copied.columns);
    expect.soft(copied.primaryKey, "primary key").toEqual(isCopied(real.primaryKey) ? real.primaryKey : []);
    for (const kind of ["uniqueKeys", "foreignKeys", "indexes"]) {
      const expected = real[kind].filter(({ columns }) => isCopied(columns));
      expect.soft(unordered(copied[kind]), kind).toEqual(unordered(expected));
    }
  });

  test("our copy has the release's revision", async () => {
    const revision = "SELECT version_num FROM alembic_version";
    expect(await (await copy.connect()).value(revision)).toBe(await deployment.db.value(revision));
  });

  test("status recognises the release", async () => {
    expect(await status(deployment.url)).toMatchObject({
      airflow: { release: shape },
      rules: RULES[shape],
      warnings: [],
    });
  });
});
