// The plugin beside users' own code, on Airflow's other drivers, and in another schema.
import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { migrate } from "../../../src/index.js";
import { SERVERS, slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { clearRunsAndEvents, outcome, runsByDag } from "../support/tables.js";
import { breakRoutine } from "../support/faults.js";
import { hour, order, problems, refund, startStepper } from "../support/stepper.js";

slowTest(
  "a custom deadline reference finds the events that it asks for",
  { usual: { "3.3.2": "sqlite" }, applies: (version) => version >= "3.3.2" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/single.py");
    onTestFinished(deployment.remove);
    deployment.copyInto("plugins", "instruments/first_event.py");
    deployment.copyInto("dags", "dags/deadline.py");
    await deployment.airflow.cli(["dags", "reserialize"]);
    const scheduler = startStepper(deployment);
    await scheduler.restart();
    await scheduler.emit(order("a"));
    expect((await scheduler.createRuns()).metrics).toEqual({ active: 1, events_linked: 2 });
    expect(await runsByDag(deployment)).toEqual({ consumer: ["a"], punctual: ["a"] });
    expect(await deployment.db.value("SELECT COUNT(*) FROM deadline")).toBe(1);
  },
);

const OTHER_DRIVER = { postgres: "postgresql+psycopg", mysql: "mysql+mysqldb" };

slowTest(
  "on psycopg 3 in a schema of its own, and on mysqlclient, it links as stock does and retries a deadlock",
  // psycopg 3 needs SQLAlchemy 2, which Airflow relies on from 3.2.
  {
    usual: { "3.3.2": SERVERS },
    applies: (version) => engine === "mysql" || (engine === "postgres" && version >= "3.2"),
  },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/kinds.py");
    onTestFinished(deployment.remove);
    const { db, airflow, url } = deployment;
    Object.assign(airflow.env, {
      AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: url.replace(/^\w+/, OTHER_DRIVER[engine]),
    });
    if (engine === "postgres") {
      await db.query(`ALTER SCHEMA public RENAME TO "Air flow"; SET search_path = "Air flow"`);
      await migrate(url, { schema: "Air flow" });
      Object.assign(airflow.env, { AIRFLOW__DATABASE__SQL_ALCHEMY_SCHEMA: "Air flow" });
    }
    const scheduler = startStepper(deployment);
    const play = async (mode: string) => {
      await clearRunsAndEvents(deployment);
      await scheduler.restoreDags();
      await scheduler.restart({ mode, rule: "stock" });
      const orders = Array.from({ length: 25 }, (_, index) => order(`o${index}`));
      await scheduler.emit(...orders, refund("r"), ...(version >= "3.2" ? [hour("h", "one")] : []));
      const { log, metrics } = await scheduler.createRuns();
      return {
        outcome: await outcome(deployment),
        levels: problems(log).map((line) => line.split(" ")[0]),
        metrics,
      };
    };
    const stock = await play("off");
    const withAliases = { ...stock.outcome, runs: { ...stock.outcome.runs, aliased: ["r"] } };
    expect(await play("on")).toMatchObject({ outcome: withAliases, levels: [], metrics: { active: 1 } });
    await breakRoutine(deployment, version < "3.4" ? "asset_link_window" : "asset_link_queue", {
      deadlock: true,
    });
    const { outcome: after, levels } = await play("on");
    expect([after.runs, levels]).toEqual([{ daily: [""] }, Array(3).fill("WARNING")]);
  },
);
