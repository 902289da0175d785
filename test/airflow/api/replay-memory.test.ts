import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { takeJourney } from "../support/journey.js";
import { startOperator } from "../support/operator.js";
import { fullSize } from "../support/selection.js";
import { queueLength } from "../support/tables.js";

const MANY = fullSize ? 100_000 : 10_000;
const ALLOWANCE_MB = 50;
const COMMAND = `import io, resource, sys
from airflow_asset_link.cli.commands import run
assert run("airflow-asset-link", sys.argv[1:], io.StringIO(), sys.stderr) == 0
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)`;

slowTest(
  `a replay of ${MANY} events under a cap takes the memory of one of 1000`,
  { usual: { "3.3.2": "postgres" } },
  async (version) => {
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
  },
);
