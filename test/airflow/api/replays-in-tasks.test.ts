// What real tasks get from replays and dismissals, by their own log, and the memory that a replay takes.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { audit, dismiss, requeue } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { startApiServer } from "../support/api-server.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { takeJourney } from "../support/journey.js";
import { startOperator } from "../support/operator.js";
import { queueLength } from "../support/tables.js";

const usual = { "3.4.0": "postgres" } as const;

slowTest(
  "a task gets failed and old events once more, and never a dismissed one",
  { usual },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/logging_consumers.py");
    onTestFinished(deployment.remove);
    const { airflow, db, url } = deployment;
    const dags = version < "3.4" ? ["batched"] : ["batched", "unbatched"];
    const file = (name: string) => join(airflow.home, name);
    const server = await startApiServer(deployment, { plugin: true });
    const scheduler = deployment.startScheduler({ plugin: true });
    const asset_id = await db.value("SELECT id FROM asset");
    const emit = async (label: string) =>
      (await (await server.rest("assets/events", { asset_id, extra: { label } })).json()).id;
    const logOf = (dag: string) =>
      existsSync(file(`${dag}.log`)) ? readFileSync(file(`${dag}.log`), "utf8").match(/\w+/g) : [];
    const again = (choice: object) =>
      Promise.all(dags.map((dagId) => requeue(url, { dagId, again: true, ...choice })));
    const kinds = async () => (await audit(url)).findings.map(({ kind }) => kind);

    async function expectEachToGet(...labels: string[]) {
      const busy = `SELECT (SELECT COUNT(*) FROM dag_run WHERE state IN ('queued', 'running')) + (SELECT COUNT(*) FROM asset_dag_run_queue)`;
      await scheduler.until(
        "the runs' end",
        async () => dags.every((dag) => logOf(dag)?.length) && Number(await db.value(busy)) === 0,
        120,
      );
      for (const dag of dags) {
        expect([dag, logOf(dag).sort()]).toEqual([dag, labels]);
        rmSync(file(`${dag}.log`));
      }
    }

    writeFileSync(file("broken"), "");
    await emit("a");
    await expectEachToGet("a");
    expect(await kinds()).toEqual(dags.map(() => "failed_run"));
    await again({ failed: true });
    await expectEachToGet("a");

    const noted = async () =>
      Number(await db.value("SELECT COUNT(*) FROM asset_link_failed_run")) === 2 * dags.length;
    await scheduler.until("the note of each failure", noted, 30);
    for (const table of ["task_instance", "dag_run"]) await db.query(`DELETE FROM ${table}`);
    expect(await kinds()).toEqual(dags.map(() => "failed_run"));
    rmSync(file("broken"));
    writeFileSync(file("hold"), "");
    await again({ failed: true });

    await scheduler.until("the held tasks", () => dags.every((dag) => logOf(dag)?.length), 120);
    const [wrong] = [await emit("wrong"), await emit("b")];
    await scheduler.until(
      "their commit",
      async () => Number(await db.value("SELECT COUNT(*) FROM asset_event")) === 3,
    );
    for (const dagId of dags)
      expect((await dismiss(url, { dagId, eventIds: [wrong] })).still_delivered).toEqual([]);
    rmSync(file("hold"));
    await expectEachToGet("a", "b");
    expect(await kinds()).toEqual([]);

    const clean = ["db", "clean", "--yes", "--skip-archive", "--tables", "dag_run"];
    await airflow.cli([...clean, "--clean-before-timestamp", new Date().toISOString()]);
    expect(Number(await db.value("SELECT COUNT(*) FROM dag_run"))).toBe(dags.length);
    await again({ since: "7d" });
    await expectEachToGet("a", "b");
    expect(await kinds()).toEqual([]);
  },
);

const MANY = 100_000;
const ALLOWANCE_MB = 50;
const COMMAND = `import io, resource, sys
from airflow_asset_link.cli.commands import run
assert run("airflow-asset-link", sys.argv[1:], io.StringIO(), sys.stderr) == 0
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)`;

slowTest(`a replay of ${MANY} events under a cap takes the memory of one of 1000`, {}, async (version) => {
  const deployment = await deploy(version, serverUrl, "dags/large.py");
  onTestFinished(deployment.remove);
  const { airflow, pluginDirectory } = deployment;

  async function replay(events: number) {
    let command: number;
    async function afterBurst() {
      const operator = await startOperator(deployment);
      await operator.restart({}).then(operator.createRuns);
      const [run] = await operator.runs("lone");
      await operator.act("delete", { run });
      expect(await queueLength(deployment)).toBe(0);
      const args = ["-c", COMMAND, "requeue", "--dag=lone", "--again", "--since=1d"];
      const printed = await airflow.python(args, { env: { PYTHONPATH: pluginDirectory } });
      command = Number(printed.trim().split("\n").at(-1));
    }
    const options = { max_events_per_run: 1000 };
    const { seen, peakMb } = await takeJourney(deployment, {
      dagId: "lone",
      events,
      plugin: true,
      options,
      patience: 600,
      afterBurst,
    });
    expect(seen).toEqual({ read: { events, repeats: 0 }, callback: { events, repeats: 0 } });
    return { command, ...peakMb };
  }

  const [few, many] = [await replay(1000), await replay(MANY)];
  console.log(JSON.stringify({ version, engine, few, many }));
  for (const name in few) expect(many[name] - few[name], name).toBeLessThan(ALLOWANCE_MB);
});
