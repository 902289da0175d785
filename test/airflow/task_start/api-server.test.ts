// Two real API servers on one database, stock and with the plugin, must give the same answers.
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { uninstall } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { type ApiServer, startApiServer, workerVersions } from "../support/api-server.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { breakRoutine, reinstall } from "../support/faults.js";
import { observe, probe } from "../support/probing.js";
import { fullSize, releases } from "../support/selection.js";
import { addAssetsAndAliases, addVariedEvents } from "../support/varied-events.js";

const USUAL = { "3.3.2": "mysql" } as const;
const ROUTINE = "asset_link_events_json";
const SIZES = [0, 1, 2, 9, 60, 1001];
const CONF = { dag_run: { consumed_asset_events: [] }, text: '"consumed_asset_events":[]}}', é: [1.5, null] };

const start = async (server: ApiServer, run: number, settings = {}) =>
  observe(server, await server.prepareStart(run, settings));

describe.for(releases)("Airflow %s", (version) => {
  if (!isChosen(version, USUAL)) return test.skip("runs at full size");
  const runs: Record<number, number> = {};
  let deployment: Deployment, stock: ApiServer, ours: ApiServer;

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/large.py");
    deployment.copyInto("plugins", "instruments/api_probe.py");
    Object.assign(deployment.airflow.env, { AIRFLOW__CORE__AUTH_MANAGER: "api_probe.HidingWatched" });
    stock = await startApiServer(deployment);
    ours = await startApiServer(deployment, { plugin: true, options: { recheck_seconds: 0 } });
    await addAssetsAndAliases(deployment);
    for (const size of SIZES) {
      runs[size] = await stock.trigger("quiet", `of-${size}`, CONF);
      await addVariedEvents(deployment, runs[size], size);
    }
  });
  afterEach(() => probe(ours, "fault/none"));
  afterAll(() => deployment?.remove());

  async function expectStocksAnswer(run: number, settings = {}, server = ours) {
    const expected = await start(stock, run, settings);
    const actual = await start(server, run, settings);
    expect(actual.answer).toEqual(expected.answer);
    return actual;
  }

  describe("a task's start", () => {
    test.each(SIZES)("with %d events is stock's, from one loaded event", async (size) => {
      const { answer, events, queries, log } = await expectStocksAnswer(runs[size]);
      expect(answer.body.dag_run.conf).toEqual(CONF);
      expect(answer.body.dag_run.consumed_asset_events).toHaveLength(size);
      expect(events).toBe(Math.min(size, 1));
      expect(queries).toBeLessThan(45);
      expect(log().includes(`${ROUTINE} rendered ${size} events`)).toBe(size > 1);
    });

    test("is stock's for a worker of each version", async () => {
      for (const workers of workerVersions(deployment)) {
        const { answer, events } = await expectStocksAnswer(runs[60], {
          headers: { "airflow-api-version": workers },
        });
        expect([workers, answer.status, events]).toEqual([workers, 200, 1]);
      }
    });

    test("has an older worker's shape on later pages too", async () => {
      const headers = { "airflow-api-version": "2025-04-28" };
      const { answer } = await expectStocksAnswer(runs[1001], { headers });
      expect(answer.body.dag_run.consumed_asset_events[1000]).not.toHaveProperty("partition_key");
    });

    test.each(["gzip", "identity"])("comes in the encoding %s if asked", async (asked) => {
      const { encoding, events } = await expectStocksAnswer(runs[60], {
        headers: { "accept-encoding": asked },
      });
      expect([encoding ?? "identity", events]).toEqual([asked, 1]);
    });

    test.each([
      [403, { headers: { authorization: "Bearer wrong" } }],
      [409, { state: "success" }],
    ])("is refused with %d as on stock", async (status, settings) => {
      expect((await expectStocksAnswer(runs[9], settings)).answer.status).toBe(status);
    });

    // Later releases take long to print a traceback.
    test.runIf(version < "3.1")(
      "fails as on stock, and leaves the task queued, if an event's asset is gone",
      async () => {
        const run = await stock.trigger("quiet", "orphaned");
        const [id] = await addVariedEvents(deployment, run, 5);
        await deployment.db.query("UPDATE asset_event SET asset_id = 999 WHERE id = ?", [id]);
        expect((await expectStocksAnswer(run)).answer.status).toBe(500);
        expect(await deployment.db.value("SELECT state FROM task_instance WHERE run_id = 'orphaned'")).toBe(
          "queued",
        );
      },
    );

    test.each([
      ["is missing", () => uninstall(deployment.url), `Cannot find ${ROUTINE}`],
      ["fails", () => breakRoutine(deployment, ROUTINE), "out of order"],
    ])("is Airflow's own while the routine %s", async (_, damage, message) => {
      await damage();
      const damaged = await expectStocksAnswer(runs[9]).finally(() => reinstall(deployment));
      expect([damaged.answer.status, damaged.events]).toEqual([200, 9]);
      expect(damaged.log()).toContain(message);
      expect(await deployment.db.value("SELECT state FROM task_instance WHERE run_id = 'of-9'")).toBe(
        "running",
      );
      expect((await start(ours, runs[9])).events).toBe(1);
    });

    test.each([
      ["later pages", 1001, "BOOM"],
      ["another shape", 9, "and Airflow differ on event"],
      ["task_start.answer.with_loader_criteria", 9, "broken on purpose"],
      ["task_start.answer.TaskStart.complete", 9, "broken on purpose"],
    ])("is stock's despite a fault in the plugin: %s", async (fault, size, message) => {
      await probe(ours, `fault/${fault}`);
      const { answer, log } = await expectStocksAnswer(runs[size]);
      expect(answer.status).toBe(200);
      expect(log()).toContain(message);
    });
  });

  test("the REST API lists the plugin", async () => {
    const { plugins } = await (await ours.rest("plugins")).json();
    expect(plugins.map(({ name }) => name)).toContain("asset_link");
  });

  describe.runIf(version === "3.1.8" && engine === "sqlite" && fullSize)("other settings", () => {
    async function startOther(settings) {
      const server = await startApiServer(deployment, { plugin: true, ...settings });
      onTestFinished(() => server.stop());
      return server;
    }

    test("in shadow mode Airflow answers, and the plugin says whether it agrees", async () => {
      const server = await startOther({ options: { mode: "shadow" } });
      const says = async (size, words) => {
        const { events, log } = await expectStocksAnswer(runs[size], {}, server);
        expect(events).toBe(size);
        await server.until(words, () => log().includes(`Shadow: ${ROUTINE} ${words}`), 30);
      };
      await says(1001, "agrees with Airflow on the 1001 events");
      await probe(server, "fault/another shape");
      await says(9, "differs from Airflow on run of-9 of Dag quiet: it would add 9 events and leave out 9");
    });

    test.each([{ mode: "off" }, { mode: "of" }, { assume_release: "9.9.9" }])(
      "with %j Airflow answers",
      async (options) => {
        const server = await startOther({ options });
        expect((await expectStocksAnswer(runs[9], {}, server)).events).toBe(9);
        expect(server.log().includes("Standing aside")).toBe(options.mode !== "off");
      },
    );

    test("a server that is required to use the plugin and cannot does not start", async () => {
      await uninstall(deployment.url);
      onTestFinished(() => reinstall(deployment));
      await expect(startOther({ options: { required: true } })).rejects.toThrow(
        /api-server ended.*\[asset_link\] required/s,
      );
    });

    test("with --apps execution, which loads no plugins, Airflow answers", async () => {
      const server = await startOther({ apps: "execution" });
      const response = await (await server.prepareStart(runs[9]))();
      expect((await response.json()).dag_run.consumed_asset_events).toHaveLength(9);
      expect(server.log()).not.toContain(ROUTINE);
    });
  });
});
