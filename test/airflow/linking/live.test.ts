// requeue, called without a pause, while a stock scheduler runs and a producer emits bursts.
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { requeue } from "../../../src/index.js";
import { serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { startOperator } from "../support/operator.js";

slowTest(
  "beside a live scheduler and producer, every event is consumed once",
  { usual: { "3.3.2": "postgres" }, applies: (version) => ["3.1.8", "3.3.2"].includes(version) },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/days.py");
    onTestFinished(deployment.remove);
    const { db, url } = deployment;
    const scheduler = deployment.startScheduler({});
    const operator = await startOperator(deployment);
    const links = () =>
      db.column(
        "SELECT event_id FROM dag_run JOIN dagrun_asset_event ON dag_run_id = id WHERE dag_id = 'capped' ORDER BY 1",
      );
    const emitted = [await operator.emit("b")];
    await scheduler.until("the first run", async () => (await links()).length > 0);

    let [producing, requeued] = [true, 0];
    async function produce() {
      while (emitted.length < 120) {
        emitted.push(await operator.emit("b"));
        if (emitted.length % 4 === 0) await setTimeout(300);
      }
    }
    async function mend() {
      while (producing) {
        requeued += (await requeue(url, { dagId: "capped" })).dags[0]?.requeued.length ?? 0;
        // SQLite's driver never yields, so the producer's answers would go unread.
        await setTimeout(1);
      }
    }
    await Promise.all([produce().finally(() => (producing = false)), mend()]);

    // An event that came as a run was being made is not certainly lost, so the last ones may need naming.
    await scheduler.until("the last event", async () => {
      await requeue(url, { dagId: "capped", eventIds: emitted.slice(-1) });
      return (await links()).includes(emitted.at(-1));
    });
    expect(await links()).toEqual(emitted);
    expect(requeued).toBeGreaterThan(0);
  },
);
