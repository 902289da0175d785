// `required = true` stops no correct install: every kind of process starts, with every feature that it should have.
import { expect, onTestFinished, test } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { startApiServer } from "../support/api-server.js";
import { deployStock, optionsAsEnvironment, providePlugin } from "../support/deployment.js";
import { FIRST_AND_LAST_PATCHES } from "../support/releases.js";
import { fullSize, releases } from "../support/selection.js";
import { queueBacklog } from "../support/tables.js";
import { MANAGER } from "../support/wheel.js";

// Only on MySQL does the Dag processor have a feature.
test
  .runIf(engine === "mysql")
  .each(fullSize ? FIRST_AND_LAST_PATCHES : [...new Set([releases[0], releases.at(-1)])])(
  "on Airflow %s",
  async (version) => {
    const deployment = await deployStock(version, serverUrl, "dags/pipeline.py");
    onTestFinished(deployment.remove);
    const { airflow, db } = deployment;
    providePlugin(deployment);
    deployment.copyInto("plugins", "drivers/neighbour.py");
    Object.assign(airflow.env, optionsAsEnvironment({ required: true, install_on_start: true }), {
      PYTHONPATH: deployment.pluginDirectory,
      AIRFLOW__CORE__PARALLELISM: "1",
      ...(version < "3.2" && { AIRFLOW__DATABASE__EXTERNAL_DB_MANAGERS: MANAGER }),
    });

    // As in the Helm chart, every process waits for this, and the scheduler may come last.
    const commands = [await airflow.cli(["db", "check-migrations", "-t", "1"])];
    const processor = deployment.start("airflow", ["dag-processor"]);
    const triggerer = deployment.start("airflow", ["triggerer", "--skip-serve-logs"]);
    const server = await startApiServer(deployment);
    await processor.until(
      "the Dags",
      async () => (await db.value("SELECT COUNT(*) FROM serialized_dag")) === 3,
    );
    await queueBacklog(deployment, "bulk_consumer", "bulk", 3);
    const scheduler = deployment.startScheduler({});
    const ending = "SELECT state FROM task_instance WHERE state IN ('success', 'failed')";
    await scheduler.until("the task's end", async () => (await db.column(ending)).length, 180);
    expect(await db.column(ending), scheduler.log().slice(-4000)).toEqual(["success"]);
    await triggerer.until("the triggerer's loop", () => triggerer.log().includes("Starting the triggerer"));
    commands.push(await airflow.cli(["db", "migrate"]));

    const processes = [scheduler, server, processor, triggerer];
    expect(processes.map((each) => each.isRunning())).toEqual([true, true, true, true]);
    const attached = processes.map(({ log }) => log().match(/(?<=Attached to .* in mode on: )\w+(, \w+)*/g));
    expect(attached).toEqual([
      ["linking, callbacks"],
      ["task_start, inlet_events, rest_api, producing, page"],
      ["fetching"],
      null,
    ]);
    expect(server.log()).toContain(" rendered 3 events ");
    const ours = [...commands, ...processes.map(({ log }) => log())]
      .join("\n")
      .match(/.*(asset_link|airflow-asset-link ).*/g);
    expect(ours.filter((line) => /\b(warning|error|critical)\b/i.test(line))).toEqual([]);
  },
);
