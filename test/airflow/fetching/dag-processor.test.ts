// MySQL cannot sort a row that is larger than sort_buffer_size, and Airflow's Dag processor sorts the waiting callbacks.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { addEvents } from "../../support/bulk.js";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { runEndings } from "../support/endings.js";
import { notesOf } from "../support/journey.js";
import { listenForGauges } from "../support/statsd.js";

/** The scheduler has stored a failed run's callback, and no Dag processor is running. */
async function withWaitingCallback(version: string, count: number, payloadBytes: number) {
  const deployment = await deploy(version, serverUrl, "dags/large.py");
  onTestFinished(deployment.remove);
  const { db, airflow } = deployment;
  // A new processor runs the callback only at the file's second parse.
  Object.assign(airflow.env, { AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL: "1" });
  expect(await db.value("SELECT @@GLOBAL.sort_buffer_size")).toBe(256 * 1024);
  await addEvents(db, { count, asset: "(SELECT id FROM asset WHERE name = 'burst')", payloadBytes });
  await runEndings(deployment, [{ ending: "run_fails", dag: "watched", plugin: true }]);
  return deployment;
}

async function eventsSeenByCallback(deployment: Deployment, processor: ReturnType<Deployment["start"]>) {
  const notes = () => (existsSync(join(deployment.airflow.home, "notes")) ? notesOf(deployment) : []);
  await processor.until("the callback", () => notes().length);
  return notes().map(({ events }) => new Set(events).size);
}

describe.runIf(engine === "mysql")("with MySQL's default settings", () => {
  const count = 5000;
  slowTest(`a callback gets ${count} events of 1 KB`, { usual: { "3.3.2": "mysql" } }, async (version) => {
    const deployment = await withWaitingCallback(version, count, 1024);
    const processor = deployment.start("airflow", ["dag-processor"], { plugin: true });
    expect(await eventsSeenByCallback(deployment, processor)).toEqual([count]);
  });

  slowTest(
    "a processor that a 55 MB callback has stopped starts again with the plugin",
    {},
    async (version) => {
      const deployment = await withWaitingCallback(version, 1000, 55_000);
      const off = deployment.start("airflow", ["dag-processor"], { plugin: true, options: { mode: "off" } });
      await once(off.child, "exit");
      expect(off.log()).toMatch(/1038.*Out of sort memory/);

      const { gauges, env } = await listenForGauges();
      const processor = deployment.start("airflow", ["dag-processor"], { plugin: true, env });
      expect(await eventsSeenByCallback(deployment, processor)).toEqual([1000]);
      expect(processor.log()).toMatch(/Attached to the Dag processor of Airflow .* in mode on: fetching/);
      await processor.until("the gauge", () => gauges.size >= 2, 60);
      expect([...gauges]).toEqual(
        ["wrong_options", "standing_aside.fetching"].map((name) => `airflow.asset_link.${name}:0|g`),
      );
    },
  );
});
