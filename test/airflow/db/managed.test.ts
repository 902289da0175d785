// A service that migrates Airflow's database without the package, and gives no shell.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { status } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { projectRoot } from "../../support/programs.js";
import { startApiServer } from "../support/api-server.js";
import { slowTest } from "../support/combinations.js";
import { deploy, deployStock, providePlugin } from "../support/deployment.js";
import { installProvider } from "../support/releases.js";
import { queueBacklog } from "../support/tables.js";

slowTest(
  "with install_on_start, two schedulers that start at once install once, and link",
  { usual: { "3.1.8": "postgres" }, applies: () => engine !== "sqlite" },
  async (version) => {
    const deployment = await deployStock(version, serverUrl, "dags/single.py");
    onTestFinished(deployment.remove);
    providePlugin(deployment);
    await deployment.airflow.cli(["dags", "reserialize"]);
    await queueBacklog(deployment, "consumer", "orders", 3);
    const schedulers = [1, 2].map(() =>
      deployment.startScheduler({ plugin: true, options: { install_on_start: true } }),
    );
    const said = (text: string) => schedulers.filter(({ log }) => log().includes(text)).length;
    await schedulers[0].until(
      "both installers, and a link",
      () => said("is up to date") === 2 && said("linked 3 events"),
      120,
    );
    expect([said("; applied 00"), (await status(deployment.url)).ok]).toEqual([1, true]);
  },
);

slowTest(
  "a scheduler that cannot install goes on without the routines",
  { usual: { "3.4.0": "sqlite" } },
  async (version) => {
    const deployment = await deployStock(version, serverUrl, "dags/single.py");
    onTestFinished(deployment.remove);
    providePlugin(deployment);
    await deployment.airflow.cli(["dags", "reserialize"]);
    await deployment.db.query("CREATE TABLE asset_link_migration (something_else INTEGER)");
    await queueBacklog(deployment, "consumer", "orders", 3);
    const scheduler = deployment.startScheduler({ plugin: true, options: { install_on_start: true } });
    await scheduler.until(
      "Airflow's own link",
      () => deployment.db.value("SELECT COUNT(*) FROM dagrun_asset_event"),
      120,
    );
    expect(scheduler.log()).toContain("could not install its routines");
  },
);

// Airflow 3.0 forks its local workers inside a transaction, so SQLite takes the file for locked in every task.
const tasksCanWrite = (version: string) => engine !== "sqlite" || version >= "3.1";

slowTest(
  "the manual's maintenance Dag requeues what is lost, through a connection",
  { applies: tasksCanWrite },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/single.py");
    onTestFinished(deployment.remove);
    const { airflow, db, url } = deployment;
    const [, source] = /```python\n(from airflow.sdk[^`]*)/.exec(
      readFileSync(join(projectRoot, "docs/reference/api.md"), "utf8"),
    );
    writeFileSync(join(airflow.home, "dags/maintenance.py"), source);
    const place = new URL(url);
    const connection = {
      conn_type: engine,
      ...(engine === "sqlite"
        ? { host: place.pathname.slice(1) }
        : {
            host: place.hostname,
            port: Number(place.port),
            login: place.username,
            password: decodeURIComponent(place.password),
            schema: place.pathname.slice(1),
          }),
    };
    Object.assign(airflow.env, {
      PYTHONPATH: installProvider(version, engine),
      AIRFLOW_CONN_AIRFLOW_DB: JSON.stringify(connection),
    });
    await airflow.cli(["dags", "reserialize"], { env: { PYTHONPATH: deployment.pluginDirectory } });

    // Before 3.4 the run would strand the later two, which `requeue` sees. On 3.4 the Dag finds nothing to do.
    await queueBacklog(deployment, "consumer", "orders", 3);
    await db.query("UPDATE dag SET is_paused = (dag_id = 'consumer')");
    if (version < "3.4")
      await db.query("UPDATE asset_dag_run_queue SET created_at = (SELECT MIN(timestamp) FROM asset_event)");
    const server = await startApiServer(deployment, { plugin: true });
    await server.rest("dags/asset_link_maintenance/dagRuns", { logical_date: null });
    const scheduler = deployment.startScheduler({ plugin: true });
    const ended =
      "SELECT state FROM dag_run WHERE dag_id = 'asset_link_maintenance' AND state IN ('success', 'failed')";
    await scheduler.until("the maintenance run", async () => (await db.column(ended)).length, 120);
    expect(await db.column(ended), scheduler.log().slice(-3000)).toContain("success");
    const covered =
      "SELECT COUNT(*) FROM asset_event WHERE timestamp <= (SELECT MAX(created_at) FROM asset_dag_run_queue)";
    expect(Number(await db.value(covered))).toBe(3);
  },
);
