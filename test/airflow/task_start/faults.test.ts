// A task runs with all its events or not at all, and one run's trouble is no other's.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { startRelay } from "../../support/relay.js";
import { type ApiServer, startApiServer } from "../support/api-server.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { sqlalchemyUrl } from "../support/releases.js";
import { isChosen } from "../support/combinations.js";
import { releases } from "../support/selection.js";
import { queueBacklog } from "../support/tables.js";
import { notesOf } from "../support/journey.js";

const EVENTS = 3500;
const SECOND_PAGE = /asset_link_events_json\(\d+, 100,/;
// Workers before 3.1.1 retry on other errors than later ones.

function testRelease(version: string) {
  let deployment: Deployment, server: ApiServer, relay: Awaited<ReturnType<typeof startRelay>>;
  let relayed: object;

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/large.py");
    await queueBacklog(deployment, "lone", "burst", EVENTS);
    relay = await startRelay(deployment.url);
    relayed = { AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: sqlalchemyUrl(relay.url) };
    server = await startApiServer(deployment, { plugin: true, env: relayed });
  });
  afterAll(async () => {
    await deployment?.remove();
    relay?.stop();
  });

  async function addRun(name: string) {
    const run = await server.trigger("quiet", name);
    await deployment.db.query(`INSERT INTO dagrun_asset_event SELECT ${run}, id FROM asset_event`);
    return run;
  }

  // Where it has asked for the connection to be closed, fetch takes that for the end of the body.
  const headers = { connection: "keep-alive" };
  const answerTo = async (run: number) => (await (await server.prepareStart(run, { headers }))()).text();

  test("with the database away at the second page, the worker asks again, and its task gets every event", async () => {
    relay.before(SECOND_PAGE, async () => {
      relay.cut();
      await setTimeout(1000).then(relay.mend);
    });
    const scheduler = deployment.startScheduler({ plugin: true });
    const ended = "SELECT state, try_number FROM task_instance WHERE state IN ('success', 'failed')";
    const task = await scheduler.until("the task's end", async () => (await deployment.db.query(ended))[0]);
    await scheduler.stop();
    expect(task).toEqual({ state: "success", try_number: 1 });
    expect(notesOf(deployment).map(({ events }) => new Set(events).size)).toEqual([EVENTS]);
    expect(server.log().match(/Breaking off an answer|rendered \d+ events/g)).toEqual([
      "Breaking off an answer",
      `rendered ${EVENTS} events`,
    ]);
  });

  describe("an answer never ends well", () => {
    test.each([
      ["is deleted", (run) => `DELETE FROM dag_run WHERE id = ${run}`],
      [
        "loses events",
        (run) => `DELETE FROM dagrun_asset_event WHERE dag_run_id = ${run} AND event_id > 3000`,
      ],
    ])("if its run %s meanwhile, and the next run is still rendered", async (name, statement) => {
      const [run, next] = [
        await addRun(name.replace(" ", "_")),
        await addRun(`after_${name.replace(" ", "_")}`),
      ];
      relay.before(SECOND_PAGE, () => deployment.db.query(statement(run)));
      await expect(answerTo(run)).rejects.toThrow("terminated");
      expect(JSON.parse(await answerTo(next)).dag_run.consumed_asset_events).toHaveLength(EVENTS);
      expect(server.log()).toContain(
        `rendered ${EVENTS} events for a task in run after_${name.replace(" ", "_")}`,
      );
    });

    test("if nothing can render an event of a later page", async () => {
      const run = await addRun("orphaned");
      await deployment.db.query("UPDATE asset_event SET asset_id = 999 WHERE id = 2500");
      await expect(answerTo(run)).rejects.toThrow("terminated");
    });
  });

  test.runIf(version >= "3.2")(
    "under Gunicorn, a worker that is required to use the plugin may start while the database is away",
    async () => {
      const env = { ...relayed, AIRFLOW__API__SERVER_TYPE: "gunicorn" };
      const master = await startApiServer(deployment, {
        plugin: true,
        options: { required: true },
        env,
        workers: 2,
      });
      onTestFinished(() => master.stop());
      const started = () => master.log().match(/Application startup complete/g)?.length;
      await master.until("both workers", () => started() === 2);
      const { pid } = master.child;
      const [doomed, healthy] = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ");

      relay.cut();
      process.kill(Number(doomed), "SIGKILL");
      await master.until("the new worker", () => started() === 3).finally(relay.mend);
      expect(master.log()).toContain("Could not look for the routines");
      expect([existsSync(`/proc/${healthy}`), (await master.rest("dags")).status]).toEqual([true, 200]);
    },
  );
}

for (const version of releases) {
  // The relay reads queries, which MySQL's drivers may encrypt.
  const isWanted = engine === "postgres" && isChosen(version, { "3.3.2": "postgres" });
  describe.runIf(isWanted)(`Airflow ${version}`, () => testRelease(version));
}
