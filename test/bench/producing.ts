// What it costs a task to emit events, and how many tasks fail when they finish together. docs/reference/performance.md has the method.
import assert from "node:assert/strict";
import { startApiServer } from "../airflow/support/api-server.js";
import { type Deployment, deploy } from "../airflow/support/deployment.js";
import { addAliasHistory, FAN, finishTogether, startProducers, WAVE } from "../airflow/support/producers.js";
import { progress, race } from "./timing.js";

const HISTORY = 100_000;
const TASKS = 300;

async function withDeployment<Result>(
  release: string,
  serverUrl: string,
  use: (deployment: Deployment) => Promise<Result>,
) {
  const deployment = await deploy(release, serverUrl, FAN);
  return use(deployment).finally(deployment.remove);
}

/** A new API server, and a function that times one more task's report of one event through the alias. */
async function emitterBehind(history: number, deployment: Deployment, plugin: boolean) {
  const server = await startApiServer(deployment, { plugin });
  const { prepare, outcome } = await startProducers(deployment, server);
  if (history) await addAliasHistory(deployment, history);
  const peak = server.peakRssMb();
  let tasks = 0;
  async function time() {
    const report = await prepare(tasks++, { aliased: ["a"] });
    const started = performance.now();
    await report();
    const milliseconds = performance.now() - started;
    assert.deepEqual(await outcome(), { succeeded: tasks, failed: 0, events: history + tasks });
    return milliseconds;
  }
  return { time, growthMb: () => server.peakRssMb() - peak };
}

async function measureAlias(empty: Deployment, full: Deployment) {
  async function side(plugin: boolean) {
    const [none, all] = [await emitterBehind(0, empty, plugin), await emitterBehind(HISTORY, full, plugin)];
    const times = await race({ behindNoneMs: none.time, behindAllMs: all.time }, 41);
    const growthMb = all.growthMb();
    await Promise.all([empty.stopAll(), full.stopAll()]);
    return { ...times, growthMb };
  }
  return { kind: "alias", events: HISTORY, stock: await side(false), plugin: await side(true) };
}

async function measureCrowd(deployment: Deployment, atOnce: number) {
  const deadlocks = () =>
    deployment.db.value(
      "SELECT `count` FROM information_schema.innodb_metrics WHERE name = 'lock_deadlocks'",
    );
  async function side({ inScheduler, inApiServer }) {
    const [server, before] = [await startApiServer(deployment, { plugin: inApiServer }), await deadlocks()];
    const result = await finishTogether(deployment, server, { tasks: TASKS, atOnce, plugin: inScheduler });
    progress(JSON.stringify({ inScheduler, inApiServer, ...result }));
    await server.stop();
    return { ...result, deadlocks: (await deadlocks()) - before };
  }
  return {
    kind: "crowd",
    tasks: TASKS,
    atOnce,
    stock: await side({ inScheduler: false, inApiServer: false }),
    // Shows whether the routines' locks add to the deadlocks.
    schedulerAlone: await side({ inScheduler: true, inApiServer: false }),
    plugin: await side({ inScheduler: true, inApiServer: true }),
  };
}

export async function measureProducing(engine: string, serverUrl: string, { only }) {
  const on = <Result>(release: string, use: (deployment: Deployment) => Promise<Result>) =>
    withDeployment(release, serverUrl, use);
  const alias = (release: string) => on(release, (empty) => on(release, (full) => measureAlias(empty, full)));
  const crowd = (airflow: string, atOnce: number) => ({
    name: `crowd of ${atOnce} on ${airflow}`,
    airflow,
    measure: (release: string) => on(release, (deployment) => measureCrowd(deployment, atOnce)),
    engines: ["mysql"],
  });
  const cases = [
    { name: "alias", airflow: "3.2.2", measure: alias, engines: ["postgres", "mysql"] },
    // Not on 3.1, which spends seconds on the traceback of each deadlock.
    crowd("3.3.2", TASKS),
    crowd("3.3.2", WAVE),
    crowd("3.4.0", TASKS),
  ];
  const rows = [];
  for (const { name, airflow, measure, engines } of cases) {
    if (!engines.includes(engine) || !new RegExp(only).test(name)) continue;
    progress(`${engine}: ${name}`);
    rows.push({ engine, name, airflow, ...(await measure(airflow)) });
  }
  return rows;
}
