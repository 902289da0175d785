// One `_create_dagruns_for_dags` step of a real scheduler, with and without the plugin.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type Deployment, optionsAsEnvironment } from "../../airflow/support/deployment.js";
import { isInstalled } from "../../airflow/support/releases.js";
import { progress } from "../timing.js";
import { type Shape, shapes } from "./shapes.js";
import { addSpreadAssets, deployFleet, fill, isDraining } from "./states.js";

const DRAWN_SHAPES = 36;

/** Sends the scheduler's metrics to a socket of ours, and fails unless the gauges arrive there. */
async function raceWithGauges(deployment: Deployment, oldRuns: number, waiting: number) {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  let gauges = 0;
  const gauge = new RegExp(`events_waiting\\.direct_plain_batched_\\d+:${waiting}\\|g`);
  socket.on("message", (line) => (gauges += Number(gauge.test(String(line)))));
  Object.assign(deployment.airflow.env, optionsAsEnvironment({ gauge_seconds: 1 }), {
    AIRFLOW__METRICS__STATSD_ON: "True",
    AIRFLOW__METRICS__STATSD_HOST: "127.0.0.1",
    AIRFLOW__METRICS__STATSD_PORT: `${socket.address().port}`,
  });
  const cost = await deployment
    .drive("../bench/step/race.py", `${oldRuns}`, "")
    .finally(() => socket.close());
  if (gauges === 0) throw new Error("no gauge of the waiting events arrived");
  return { ...cost, gaugesSent: gauges };
}

const fleetOf = (shape: Shape) => `${shape.release} ${shape.gauges}`;

export async function measureSteps(engine, serverUrl, { only, seed, capped }) {
  const wanted = shapes(seed, DRAWN_SHAPES).filter(
    (shape) =>
      shape.engine === engine &&
      isDraining(shape) === capped &&
      new RegExp(only).test(shape.name) &&
      isInstalled(shape.release),
  );
  const results = [];
  for (const fleet of new Set(wanted.map(fleetOf))) {
    const itsShapes = wanted.filter((shape) => fleetOf(shape) === fleet);
    const [{ release, gauges, consumers }] = itsShapes;
    // The gauges go through the Dags slowly and by name, and must reach those with events before the race is over.
    const deployment = await deployFleet(release, serverUrl, gauges ? consumers : 200, gauges ? 0 : 10);
    try {
      deployment.airflow.env.PYTHONPATH = deployment.pluginDirectory;
      await addSpreadAssets(deployment);
      for (const shape of itsShapes) {
        const oldRuns = await fill(deployment, shape);
        Object.assign(
          deployment.airflow.env,
          optionsAsEnvironment({ rule: shape.rule, max_events_per_run: shape.cap }),
        );
        const cost = shape.gauges
          ? await raceWithGauges(deployment, oldRuns, shape.backlog)
          : await deployment.drive("../bench/step/race.py", `${oldRuns}`, capped ? "alone" : "");
        if (cost.links === 0 && shape.ready > 0) throw new Error(`${shape.name} made no run with events`);
        progress(
          `${Object.values(shape).join(" ")}: ${Math.round(cost.stockMs)} ms stock, ${Math.round(cost.pluginMs)} ms plugin, ${cost.tendMs.toFixed(1)} ms to tend`,
        );
        results.push({ ...shape, ...cost });
      }
    } finally {
      await deployment.remove();
    }
  }
  return results;
}
