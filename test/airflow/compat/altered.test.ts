// Copies of Airflow 3.3.2 whose files really differ, as a later release's or a vendor's would.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { serverUrl } from "../../support/context.js";
import { startApiServer } from "../support/api-server.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { packageOf } from "../support/releases.js";
import { isChosenEngine } from "../support/combinations.js";
import { releases } from "../support/selection.js";
import { listenForGauges } from "../support/statsd.js";
import { clearRunsAndEvents, queueBacklog, runsByDag } from "../support/tables.js";
import { order, problems, startStepper } from "../support/stepper.js";

const RELEASE = "3.3.2";
const SCHEDULER = "jobs/scheduler_job_runner.py";
const ROUTES = "api_fastapi/execution_api/routes/task_instances.py";

describe.runIf(releases.includes(RELEASE) && isChosenEngine("sqlite"))(`a copy of Airflow ${RELEASE}`, () => {
  let deployment: Deployment;
  let altered: string[] = [];

  const copyOf = (file: string) => join(deployment.airflow.home, "altered/airflow", file);
  const original = (file: string) => readFileSync(join(packageOf(RELEASE), file), "utf8");

  function write(file: string, source: string) {
    // It is a link to the installed file.
    rmSync(copyOf(file));
    writeFileSync(copyOf(file), source);
  }

  function alter(version: string, ...edits: [file: string, from: string, to: string][]) {
    for (const file of altered) write(file, original(file));
    altered = [];
    for (const [file, from, to] of [["__init__.py", `"${RELEASE}"`, `"${version}"`], ...edits]) {
      const source = readFileSync(copyOf(file), "utf8");
      expect(source).toContain(from);
      write(file, source.replace(from, to));
      altered.push(file);
    }
  }

  async function burstUnder(scheduler, options: object, version?: string) {
    await clearRunsAndEvents(deployment);
    const { log } = await scheduler.restart(options, version);
    await scheduler.emit(order("a"), order("b"), order("c"));
    const { aside } = await scheduler.createRuns();
    return { log, aside, runs: (await runsByDag(deployment)).consumer };
  }

  beforeAll(async () => {
    deployment = await deploy(RELEASE, serverUrl, "dags/single.py");
    const { home, env } = deployment.airflow;
    mkdirSync(join(home, "altered"));
    execFileSync("cp", ["--archive", "--symbolic-link", packageOf(RELEASE), join(home, "altered")]);
    Object.assign(env, { PYTHONPATH: join(home, "altered") });
  });
  beforeEach(() => clearRunsAndEvents(deployment));
  afterEach(() => deployment.stopAll());
  afterAll(() => deployment?.remove());

  test("with other log lines, it is the same release", async () => {
    alter(
      "3.3.3",
      [ROUTES, '"Task started"', '"Task has started"'],
      [SCHEDULER, "Created asset-triggered DagRun", "Made an asset-triggered run"],
    );
    expect(await burstUnder(startStepper(deployment), {})).toEqual({
      log: ["INFO Attached to Airflow 3.3.3 in mode on: linking, callbacks"],
      aside: { linking: 0, callbacks: 0 },
      runs: ["a b c"],
    });
  });

  test("with another task start and time-out, only the features that rely on those stand aside", async () => {
    alter(
      "3.3.3",
      [ROUTES, "xcom_keys = []", "xcom_keys = list()"],
      [SCHEDULER, 'reason="timed_out"', 'reason="too_late"'],
    );
    const { log, ...rest } = await burstUnder(startStepper(deployment), {});
    expect(rest).toEqual({ aside: { linking: 0, callbacks: 1 }, runs: ["a b c"] });
    expect(problems(log)).toEqual([
      expect.stringMatching(/^WARNING Standing aside for callbacks.*_schedule_dag_run is not as in 3.3.2/),
    ]);

    const { gauges, env } = await listenForGauges();
    const server = await startApiServer(deployment, { plugin: true, env });
    expect(server.log()).toMatch(/Standing aside for task_start.*ti_run is not as in 3.3.2/);
    await server.until("the gauges", () => gauges.size === 7, 30);
    expect([...gauges]).toEqual([
      "airflow.asset_link.wrong_options:0|g",
      "airflow.asset_link.standing_aside.task_start:1|g",
      "airflow.asset_link.api_server_active:0|g",
      "airflow.asset_link.standing_aside.inlet_events:0|g",
      "airflow.asset_link.standing_aside.rest_api:0|g",
      "airflow.asset_link.standing_aside.producing:0|g",
      "airflow.asset_link.standing_aside.page:0|g",
    ]);
  });

  test("with a vendor's own window, that window stays", async () => {
    alter("3.3.2+vendor.1", [SCHEDULER, "AssetEvent.timestamp <= triggered_date,", ""]);
    const scheduler = startStepper(deployment);
    const byDefault = await burstUnder(scheduler, {});
    expect(byDefault).toMatchObject({ aside: { linking: 1, callbacks: 0 }, runs: ["a b c"] });
    expect(byDefault.log[0]).toMatch(/^WARNING Standing aside for linking.*3.3.2\+vendor.1 is not a release/);

    expect(await burstUnder(scheduler, { assume_release: RELEASE })).toMatchObject({
      aside: { linking: 0 },
      runs: ["a b c"],
    });
  });

  describe("called 3.5.0, in which Stats has moved", () => {
    beforeAll(() =>
      alter(
        "3.5.0",
        ["_shared/observability/metrics/stats.py", "class Stats:", "class Metrics:"],
        ["observability/stats.py", "    Stats,", "    Metrics as Stats,"],
        ["stats.py", "import Stats as Stats", "import Stats as Metrics"],
      ),
    );

    test.each(["off", "on"])("the API server answers in mode %s", async (mode) => {
      const env = { PYTHONPROFILEIMPORTTIME: "1" };
      const server = await startApiServer(deployment, { plugin: true, options: { mode }, env });
      expect((await server.rest("dags")).status).toBe(200);
      const { plugins } = await (await server.rest("plugins")).json();
      const { external_views } = plugins.find(({ name }) => name === "asset_link");
      const page = await fetch(`${server.url}/asset-link/dags/consumer`);
      // For a path that it does not know, Airflow serves its own UI.
      const isOurs = (await page.text()).includes("<title>Asset events</title>");
      expect([external_views.length, isOurs]).toEqual(mode === "on" ? [1, true] : [0, false]);
      const imported = new Set(server.log().match(/(?<=^import time.* airflow_asset_link\.)\w+/gm));
      const beyondEntryPoints = [...imported].filter(
        (name) => !["plugin", "provider", "options"].includes(name),
      );
      expect([imported.has("options"), beyondEntryPoints.length > 0]).toEqual([true, mode === "on"]);
    });

    test("the scheduler links, and says that it sends no metrics", async () => {
      await queueBacklog(deployment, "consumer", "orders", 3);
      const scheduler = deployment.startScheduler({ plugin: true });
      await scheduler.until("a link", () => scheduler.log().includes("asset_link_capped linked 3 events"));
      expect(scheduler.log()).toContain("Standing aside for metrics");
    });

    test("a scheduler that is required to use the plugin does not start", async () => {
      const scheduler = deployment.startScheduler({ plugin: true, options: { required: true } });
      expect(await once(scheduler.child, "exit")).toEqual([1, null]);
      expect(scheduler.log()).toContain("Not starting, since [asset_link] required is set: for metrics");
    });
  });
});
