import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { render } from "../../../src/db/template.js";
import { status } from "../../../src/index.js";
import { readMigrations } from "../../../src/install/shipped.js";
import { engine } from "../../support/context.js";
import { freshAirflow, session } from "../../support/fixture.js";
import { untilBlocked } from "../../support/locks.js";
import { run } from "../../support/programs.js";
import { twoSchemas } from "../../support/two-schemas.js";
import { waitFor } from "../../support/wait.js";
import { slowTest } from "../support/combinations.js";
import { here } from "../support/deployment.js";
import { airflowOn } from "../support/releases.js";
import { installWheel } from "../support/wheel.js";

const DRIVERS = {
  postgres: ["psycopg2", "psycopg"],
  mysql: ["pymysql", "mysqldb"],
  sqlite: ["pysqlite", "pysqlite"],
};

slowTest(
  "on each driver at once, managers wait for the command's lock, and one installs in Airflow's schema",
  // psycopg 3 needs SQLAlchemy 2.
  { usual: { "3.1.8": "postgres", "3.4.0": "mysql" }, applies: (version) => version >= "3.1" },
  async (version) => {
    const { decoy, schema } =
      engine === "sqlite"
        ? { decoy: await freshAirflow("3.1", { install: false }), schema: undefined }
        : await twoSchemas();
    const airflow = airflowOn(version, decoy.url);
    onTestFinished(airflow.remove);
    const site = join(airflow.home, "site");
    installWheel(site);

    const command = await session(decoy);
    await command.begin();
    if (engine === "mysql") await command.query(`USE \`${schema}\``);
    if (engine !== "sqlite") await command.query(render(engine, "install.lock"));
    const urls = DRIVERS[engine].map((driver) => decoy.url.replace(":", `+${driver}:`));
    const running = run(join(airflow.bin, "python"), [here("drivers/at_once.py"), ...urls], {
      env: { ...airflow.env, PYTHONPATH: site, AIRFLOW__DATABASE__SQL_ALCHEMY_SCHEMA: schema },
    });
    if (engine === "postgres") await untilBlocked(decoy, 2);
    if (engine === "mysql") {
      const waiting =
        "SELECT COUNT(*) = 2 FROM performance_schema.processlist WHERE state = 'User lock' AND db = ?";
      await waitFor("both to wait", () => decoy.db.value(waiting, [schema]));
    }
    await command.close();

    // Releases differ in which stream they log to.
    const { stdout, stderr } = await running;
    const log = stdout + stderr;
    expect(log.match(/airflow-asset-link is up to date/g), log).toHaveLength(2);
    expect(log.match(/(?<=applied )\w+/g)).toEqual(readMigrations(engine).map(({ name }) => name));
    expect((await status(decoy.url, { schema })).ok).toBe(true);
    if (schema) expect((await status(decoy.url)).migrations.applied).toEqual([]);
  },
);
