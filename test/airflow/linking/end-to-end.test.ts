import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { clearRunsAndEvents } from "../support/tables.js";
import { startApiServer } from "../support/api-server.js";

/** Runs dags/pipeline.py, and returns what the consumer's task and its failure callback were shown. */
async function runPipeline(deployment: Deployment, plugin: boolean) {
  const { airflow, db } = deployment;
  await clearRunsAndEvents(deployment);
  const scheduler = deployment.startScheduler({ plugin });
  await airflow.cli(["dags", "trigger", "producer"]);
  const notes = ["task", "callback"].map((name) => join(airflow.home, `${name}.json`));
  await scheduler.until("a failed run", () =>
    db.value("SELECT COUNT(*) FROM dag_run WHERE state = 'failed'"),
  );
  // The executor reports a task only when its process has ended, and so after the callback.
  await scheduler.until("the task's report", () =>
    /TaskInstance Finished: dag_id=consumer/.test(scheduler.log()),
  );
  const [task, callback] = notes.map((path) => JSON.parse(readFileSync(path, "utf8")));
  for (const path of notes) rmSync(path);
  await scheduler.stop();
  return {
    task,
    callback,
    linkedByPlugin: / linked 2 events to run \S+ of Dag consumer/.test(scheduler.log()),
  };
}

slowTest(
  "a task and its failure callback see the events that they see on stock",
  { usual: { "3.1.8": "postgres" } },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/pipeline.py");
    onTestFinished(deployment.remove);
    await startApiServer(deployment, { plugin: true });

    const direct = { orders: [["orders", { label: "direct" }, "emit", []]] };
    const aliased = [["refunds", { label: "aliased" }, "emit", ["feed"]]];
    const all = { ...direct, refunds: aliased, feed: aliased };
    // Stock 3.0 forgets events of aliases.
    const onStock = version < "3.1" ? direct : all;

    expect(await runPipeline(deployment, false)).toEqual({
      task: onStock,
      callback: onStock,
      linkedByPlugin: false,
    });
    expect(await runPipeline(deployment, true)).toEqual({ task: all, callback: all, linkedByPlugin: true });
  },
);
