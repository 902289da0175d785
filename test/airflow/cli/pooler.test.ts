// The Python functions behind PgBouncer, where one client's prepared statements would be in the next one's way.
import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { startPgBouncer } from "../../support/servers.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";

slowTest(
  "each driver audits through PgBouncer, and prepares nothing",
  { usual: { "3.3.2": "postgres" }, applies: () => engine === "postgres" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/days.py");
    onTestFinished(deployment.remove);
    const pooler = await startPgBouncer(deployment.url);
    onTestFinished(() => pooler.stop());
    Object.assign(deployment.airflow.env, { PYTHONPATH: deployment.pluginDirectory });
    // Airflow 3.0 has SQLAlchemy 1.4, which does not know psycopg 3.
    const drivers = version < "3.1" ? ["psycopg2"] : ["psycopg2", "psycopg"];
    const answers = await deployment.drive("drivers/pooled.py", pooler.url, ...drivers);
    expect(answers).toEqual(Object.fromEntries(drivers.map((driver) => [driver, [[], []]])));
  },
);
