// What the Dag's tab costs behind a long backlog or history, and what its readers cost a task that is starting.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { linkUnconsumed } from "../../src/index.js";
import { startApiServer } from "../airflow/support/api-server.js";
import { deploy } from "../airflow/support/deployment.js";
import { isInstalled } from "../airflow/support/releases.js";
import { addRun, queueBacklog } from "../airflow/support/tables.js";
import { addEvents } from "../support/bulk.js";
import { progress } from "./timing.js";

const RELEASE = "3.3.2";
const READERS = 20;
const REFRESH_MS = 5000;
/** Longer than the page keeps an answer. */
const PAUSE_MS = 2100;

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function timed(request: () => Promise<Response>) {
  const began = performance.now();
  const answer = await request();
  assert.equal(answer.status, 200, (await answer.text()).match(/role="alert">.*/)?.[0]);
  return performance.now() - began;
}

export async function measurePage(engine, serverUrl, { oldEvents }) {
  if (!isInstalled(RELEASE)) return [];
  const deployment = await deploy(RELEASE, serverUrl, "dags/single.py");
  try {
    const { db } = deployment;
    const server = await startApiServer(deployment, { plugin: true });
    const { access_token } = await (await fetch(`${server.url}/auth/token`)).json();
    const load = (query = "") =>
      fetch(`${server.url}/asset-link/dags/consumer${query}`, {
        headers: { authorization: `Bearer ${access_token}` },
      });

    async function cost() {
      const times = [];
      for (let round = 0; round < 6; round++) times.push(await setTimeout(PAUSE_MS).then(() => timed(load)));
      return median(times.slice(1));
    }

    async function costsBeforeAndAfterTheRun(events: number) {
      const waiting = await cost();
      const run = await addRun(db, "consumer", events);
      await linkUnconsumed(db.driver, run, true, 3600);
      await db.query("UPDATE dag_run SET state = 'success'");
      return { waiting, delivered: await cost() };
    }

    await queueBacklog(deployment, "consumer", "orders", 1000);
    const shortMs = await costsBeforeAndAfterTheRun(1000);
    progress(`${engine}: building ${oldEvents} events behind the tab`);
    const asset = `${await db.value("SELECT id FROM asset WHERE name = 'orders'")}`;
    await addEvents(db, { after: 1000, count: oldEvents - 1000, asset });
    await db.query(`INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at)
                    SELECT 'consumer', asset_id, timestamp FROM asset_event WHERE id = ${oldEvents}`);
    // A mark passes only what the sweep has seen.
    await db.query("DELETE FROM asset_link_progress");
    const longMs = await costsBeforeAndAfterTheRun(oldEvents);

    const run = await server.trigger("consumer", "starting");
    async function startMs() {
      const times = [];
      for (let round = 0; round < 41; round++)
        times.push(await setTimeout(200).then(async () => timed(await server.prepareStart(run))));
      return { median: median(times), worst: Math.max(...times.slice(1)) };
    }
    const alone = await startMs();
    let isReading = true;
    const readers = Array.from({ length: READERS }, async (_, place) => {
      await setTimeout((place * REFRESH_MS) / READERS);
      // As a tab whose list is out of date each time.
      while (isReading)
        await Promise.all([
          timed(() => load("?summary_only")).then(() => timed(load)),
          setTimeout(REFRESH_MS),
        ]);
    });
    const besideReaders = await startMs();
    isReading = false;
    await Promise.all(readers);
    return [{ engine, name: RELEASE, shortMs, longMs, alone, besideReaders }];
  } finally {
    await deployment.remove();
  }
}
