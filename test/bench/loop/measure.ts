// A minute of two real schedulers, stock and with the plugin, each on its own copy of a state. They loop by turns.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { type Deployment, here } from "../../airflow/support/deployment.js";
import { isInstalled } from "../../airflow/support/releases.js";
import { gatherStatistics } from "../../support/history.js";
import { deployFleet, fill } from "../step/states.js";
import { progress } from "../timing.js";
import { type LoopShape, loopShapes } from "./shapes.js";

const [LOOPS, WARM_UP_LOOPS, SHAPES_IN_A_MINUTE] = [60, 3, 5];

/** PostgreSQL's counters take no notice of rows that come with their ids. */
async function moveCountersOn({ db }: Deployment) {
  for (const table of db.engine === "postgres" ? ["asset_event", "dag_run"] : [])
    await db.query(`SELECT setval('${table}_id_seq', MAX(id)) FROM ${table}`);
}

async function startSide(deployment: Deployment, shape: LoopShape, plugin: boolean) {
  const { db } = deployment;
  await fill(deployment, shape);
  await gatherStatistics(db);
  deployment.airflow.env.PYTHONPATH = here("drivers");
  const { child, log } = deployment.start(
    "python",
    [here("../bench/loop/turnstile.py"), "scheduler", "--skip-serve-logs"],
    { plugin, env: { SECONDS_AHEAD: `${shape.secondsAhead}` } },
  );
  const answers = createInterface(child.stdio[3] as Readable)[Symbol.asyncIterator]();
  async function loop(assets: string[] | null) {
    child.stdin.write(`${JSON.stringify(assets)}\n`);
    return Number((await answers.next()).value ?? assert.fail(log().slice(-8000)));
  }
  let oldRuns: number;
  async function warmUp() {
    for (let round = 0; round < WARM_UP_LOOPS; round++) await loop(null);
    await shape.happening?.(deployment, shape);
    await moveCountersOn(deployment);
    oldRuns = await db.value("SELECT MAX(id) FROM dag_run");
  }
  const count = (rows: string) => db.value(`SELECT COUNT(*) FROM ${rows} > ${oldRuns}`).then(Number);
  const made = async () => ({
    runs: await count("dag_run WHERE id"),
    links: await count("dagrun_asset_event WHERE dag_run_id"),
  });
  // The first answer is of its start.
  await answers.next();
  return { warmUp, loop, made, log, times: [] as number[] };
}

/** Both schedulers of a shape, ready for the minute. */
async function startRace(shape: LoopShape, serverUrl: string, deployments: Deployment[]) {
  const { name, engine, release, consumers, catchup, events } = shape;
  const sides = await Promise.all(
    [false, true].map(async (plugin) => {
      const deployment = await deployFleet(
        release,
        serverUrl,
        catchup ? 0 : consumers,
        catchup ? consumers : 0,
      );
      deployments.push(deployment);
      return startSide(deployment, shape, plugin);
    }),
  );

  async function loop(round: number) {
    const hasEvent = events > 0 && round % (LOOPS / events) === 0;
    // The first to go finds the processor's caches cold.
    for (const side of round % 2 ? sides.toReversed() : sides)
      side.times.push(await side.loop(hasEvent ? ["shared"] : []));
  }

  async function result() {
    const [made, madeWithPlugin] = await Promise.all(sides.map((side) => side.made()));
    assert.deepEqual(madeWithPlugin, made, name);
    assert.equal(made.links > 0, events > 0, name);
    assert.equal(/asset_link_\w+ linked/.test(sides[1].log()), events > 0, name);
    const [stock, plugin] = sides.map(({ times }) => ({
      meanMs: times.reduce((sum, time) => sum + time) / LOOPS,
      slowestMs: Math.max(...times),
    }));
    progress(
      `${engine}, ${name}: ${stock.meanMs.toFixed(1)} ms stock, ${plugin.meanMs.toFixed(1)} ms plugin`,
    );
    return { name, engine, release, runs: made.runs, stock, plugin };
  }
  return { sides, loop, result };
}

/** A scheduler mostly sleeps, so several shapes can share a minute. */
async function raceInOneMinute(shapes: LoopShape[], serverUrl: string) {
  const deployments: Deployment[] = [];
  try {
    const races = [];
    for (const shape of shapes) races.push(await startRace(shape, serverUrl, deployments));
    for (const { sides } of races) await Promise.all(sides.map((side) => side.warmUp()));
    for (let round = 0; round < LOOPS; round++) {
      const second = setTimeout(1000);
      for (const race of races) await race.loop(round);
      await second;
    }
    return await Promise.all(races.map((race) => race.result()));
  } finally {
    await Promise.all(deployments.map((deployment) => deployment.remove()));
  }
}

export async function measureLoops(engine, serverUrl, { only }) {
  const wanted = loopShapes(engine).filter(
    ({ name, release }) => new RegExp(only).test(name) && isInstalled(release),
  );
  const minutes = Math.ceil(wanted.length / SHAPES_IN_A_MINUTE);
  const results = [];
  // They are dealt out, since the busy ones come first and two of those would not fit in a second.
  for (let minute = 0; minute < minutes; minute++)
    results.push(
      ...(await raceInOneMinute(
        wanted.filter((_, index) => index % minutes === minute),
        serverUrl,
      )),
    );
  return results;
}
