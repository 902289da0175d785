// Among 100,000 failed events, one is found by its payload and withdrawn, and the rest are replayed, over HTTP.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { deploy } from "../airflow/support/deployment.js";
import { startOperator } from "../airflow/support/operator.js";
import { isInstalled } from "../airflow/support/releases.js";
import { queueBacklog, queueLength } from "../airflow/support/tables.js";
import { AUTH_MANAGERS, serveUsers } from "../airflow/support/visitors.js";
import { gatherStatistics } from "../support/history.js";
import { progress } from "./timing.js";

const RELEASES = ["3.3.2", "3.4.0"];
/** The last that a search from the newest comes to. */
const POISON = 1;
/** Longer than the tab keeps a summary. */
const PAUSE_MS = 2100;

async function measureOn(release: string, serverUrl: string, events: number) {
  const deployment = await deploy(release, serverUrl, "dags/single.py");
  try {
    const { db } = deployment;
    const operator = await startOperator(deployment);
    await operator.restart({});
    await queueBacklog(deployment, "consumer", "orders", events);
    await db.query(`UPDATE asset_event SET extra = '{"file": "Poison.csv"}' WHERE id = ${POISON}`);
    await gatherStatistics(db);
    while (await queueLength(deployment, { upTo: 1 })) await operator.createRuns();
    await operator.act("end_runs", { failing: ["consumer"] });
    await gatherStatistics(db);

    const server = await serveUsers(deployment, await AUTH_MANAGERS.simple(deployment));
    const { api, tab } = await server.signIn("op");
    // The first requests import and compile.
    await api("consumer/requeue", { again: true, event_ids: [POISON], dry_run: true });
    const peak = server.peakRssMb();
    const seconds = {};
    async function step(name: string, ask: () => ReturnType<typeof api>) {
      const began = performance.now();
      const { status, text, json } = await ask();
      seconds[name] = (seconds[name] ?? 0) + (performance.now() - began) / 1000;
      assert.equal(status, 200, `${name}: ${text.slice(0, 500)}\n${server.log().slice(-1000)}`);
      progress(
        `${db.engine} ${release}: ${name} took ${seconds[name].toFixed(1)} s, +${(server.peakRssMb() - peak).toFixed()} MB`,
      );
      return json;
    }

    await step("open", () => tab("consumer"));
    const found = [];
    let requests = 0;
    for (let cursor = ""; cursor !== null; requests++) {
      const page = await step("find", () =>
        api(`consumer/events?fate=failed&match=poison&order=newest&cursor=${cursor}`),
      );
      found.push(...page.events.map(({ id }) => id));
      cursor = page.cursor;
    }
    assert.deepEqual(found, [POISON]);
    for (const dry_run of [true, false]) {
      const { event_ids } = await step("withdraw", () =>
        api("consumer/dismiss", { fate: "failed", event_ids: found, dry_run }),
      );
      assert.deepEqual(event_ids, found);
    }
    const replay = (name: string, more: object) =>
      step(name, () => api("consumer/requeue", { fate: "failed", again: true, ...more }));
    // As the tab does, it names the events of the dry run.
    const [foreseen] = (await replay("foresee", { dry_run: true })).dags;
    const [replayed] = (await replay("replay", { event_ids: foreseen.requeued })).dags;
    assert.equal(replayed.requeued.length, events - 1);
    await setTimeout(PAUSE_MS);
    await step("reopen", () => tab("consumer"));
    return {
      engine: db.engine,
      name: release,
      events,
      seconds,
      requests,
      growthMb: server.peakRssMb() - peak,
    };
  } finally {
    await deployment.remove();
  }
}

export async function measureRecovery(_engine: string, serverUrl: string, { oldEvents, only }) {
  const rows = [];
  for (const release of RELEASES.filter((each) => isInstalled(each) && each.includes(only)))
    rows.push(await measureOn(release, serverUrl, oldEvents / 10));
  return rows;
}
