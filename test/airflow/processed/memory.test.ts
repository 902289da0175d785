import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { output } from "../../support/programs.js";
import { slowTest } from "../combinations.js";
import { deploy } from "../deployment.js";
import { clearRunsAndEvents, queueBacklog, queueLength } from "../tables.js";

const ALLOWANCE_MB = 50;
const COMMAND = `import io, resource, sys
from airflow_asset_link.cli.commands import run
assert run("airflow-asset-link", sys.argv[1:], io.StringIO(), sys.stderr) == 0
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)`;

slowTest("a replay of 100,000 events under a cap takes the memory of one of 1,000", {}, async (version) => {
  const deployment = await deploy(version, serverUrl, "plugin/dags/single.py");
  onTestFinished(deployment.remove);
  const { airflow, db, pluginDirectory } = deployment;

  async function replay(events: number) {
    await clearRunsAndEvents(deployment);
    await queueBacklog(deployment, "consumer", "orders", events);
    const drain = async (times: number, options: object) => {
      const scheduler = deployment.startScheduler({ plugin: true, options });
      await scheduler.until(
        "an empty queue",
        async () => Number(await queueLength(deployment, { upTo: 1 })) === 0,
        600,
        500,
      );
      expect(Number(await db.value("SELECT COUNT(*) FROM dagrun_asset_event"))).toBe(times * events);
      const peak = scheduler.peakRssMb();
      await scheduler.stop();
      return peak;
    };
    await drain(1, {});
    const args = ["-c", COMMAND, "requeue", "--dag=consumer", "--again", "--since=2020-01-01"];
    const printed = await output(join(airflow.bin, "python"), args, {
      env: { ...airflow.env, PYTHONPATH: pluginDirectory },
    });
    return {
      command: Number(printed.trim().split("\n").at(-1)),
      scheduler: await drain(2, { max_events_per_run: 1000 }),
    };
  }

  const [few, many] = [await replay(1000), await replay(100_000)];
  console.log(JSON.stringify({ version, engine, few, many }));
  for (const name in few) expect(many[name] - few[name], name).toBeLessThan(ALLOWANCE_MB);
});
