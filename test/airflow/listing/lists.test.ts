// Two real API servers on one database, stock and with the plugin, must list the same events.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { uninstall } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { type ApiServer, startApiServer, workerVersions } from "../support/api-server.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deploy, here } from "../support/deployment.js";
import { reinstall } from "../support/faults.js";
import { observe, probe } from "../support/probing.js";
import { packageOf } from "../support/releases.js";
import { fullSize, releases } from "../support/selection.js";
import { addAssetsAndAliases, addVariedEvents } from "../support/varied-events.js";

const USUAL = { "3.1.8": "sqlite", "3.3.2": "postgres", "3.4.0": "mysql" } as const;
const SIZES = [0, 9, 150, 2200];
const search = (values: object) => new URLSearchParams({ ...values }).toString();
const OF_AN_ASSET = `by-asset?${search({ name: 'caf"é 101', uri: "s3://b\\101" })}`;
const OF_AN_ALIAS = `by-asset-alias?${search({ name: 'alias "é" 102' })}`;

describe.for(releases)("Airflow %s", (version) => {
  if (!isChosen(version, USUAL)) return test.skip("runs at full size");
  const runs: Record<string, number> = {};
  let deployment: Deployment, stock: ApiServer, ours: ApiServer;

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/large.py");
    const { db } = deployment;
    deployment.copyInto("plugins", "instruments/api_probe.py");
    Object.assign(deployment.airflow.env, { AIRFLOW__CORE__AUTH_MANAGER: "api_probe.HidingWatched" });
    stock = await startApiServer(deployment);
    ours = await startApiServer(deployment, { plugin: true, options: { recheck_seconds: 0 } });
    await addAssetsAndAliases(deployment);
    for (const size of SIZES) {
      runs[size] = await stock.trigger("quiet", `of-${size}`);
      await addVariedEvents(deployment, runs[size], size);
    }
    // One more run has some of them, and so has a run of the Dag that the user may not read.
    for (const [name, every] of Object.entries({ shared: 7, hidden: 5 })) {
      runs[name] = await stock.trigger("quiet", name);
      await db.query(
        `INSERT INTO dagrun_asset_event SELECT ${runs[name]}, id FROM asset_event WHERE id % ${every} = 0`,
      );
    }
    await db.query("DELETE FROM task_instance WHERE run_id = 'hidden'");
    await db.query("UPDATE dag_run SET dag_id = 'watched' WHERE run_id = 'hidden'");
    await db.query(
      `UPDATE dag_run SET state = 'failed', end_date = run_after, logical_date = run_after, data_interval_start = run_after,
       data_interval_end = run_after ${version >= "3.2" ? ", partition_key = 'k'" : ""} WHERE run_id = 'shared'`,
    );
    if (version >= "3.4")
      await db.query(
        "UPDATE asset_event SET source_task_instance_id = (SELECT id FROM task_instance LIMIT 1) WHERE id % 2 = 0",
      );
  });
  afterEach(() => probe(ours, "fault/none"));
  afterAll(() => deployment?.remove());

  /** Stock takes seconds, so it gets a request that is made again only once. */
  const stocksAnswers = new Map();

  async function expectStocksAnswer(request: (server: ApiServer) => Promise<Response>) {
    const expected = stocksAnswers.get(request) ?? (await observe(stock, () => request(stock)));
    stocksAnswers.set(request, expected);
    const actual = await observe(ours, () => request(ours));
    // Before 3.4 a run's events come in no set order.
    if (engine === "postgres" && version < "3.4" && "total_entries" in expected.answer.body)
      for (const { answer } of [expected, actual]) answer.body.asset_events.sort((a, b) => a.id - b.id);
    expect(actual.answer).toEqual(expected.answer);
    return { ...actual, listed: actual.answer.body.asset_events };
  }
  const inlet = (query: string, workers?: string) => (server: ApiServer) =>
    server.inletEvents(query, workers);
  const upstream =
    (size: number, dag = "quiet") =>
    (server: ApiServer) =>
      server.rest(`dags/${dag}/dagRuns/of-${size}/upstreamAssetEvents`);

  describe("inlet_events", () => {
    test.each([OF_AN_ASSET, OF_AN_ALIAS])("%s is stock's, from one loaded event", async (query) => {
      const { listed, events, queries } = await expectStocksAnswer(inlet(query));
      expect([listed.length > 500, events, queries < 20]).toEqual([true, 1, true]);
    });

    test.each([
      { ascending: false },
      { limit: 1 },
      { limit: 40, ascending: false },
      { after: "2026-11-01T05:10:00Z", before: "2026-11-01T05:20:00Z" },
      { after: "2030-01-01T00:00:00Z" },
      { partition_key_regexp_pattern: "a" },
      { extra: "end=]}}" },
      { limit: "many" },
    ])("is stock's with %j, which a release may ignore", async (filters) => {
      for (const query of [OF_AN_ASSET, OF_AN_ALIAS]) {
        const { listed = [], events } = await expectStocksAnswer(inlet(`${query}&${search(filters)}`));
        expect(events).toBe(listed.length > 20 ? 1 : listed.length);
      }
    });

    test("is stock's for a worker of each version", async () => {
      for (const workers of workerVersions(deployment)) {
        const { answer, events } = await expectStocksAnswer(inlet(`${OF_AN_ASSET}&limit=60`, workers));
        // Stock fails from some version back, and takes seconds to log each failure.
        if (answer.status !== 200 && !fullSize) break;
        if (answer.status === 200) expect([workers, events]).toEqual([workers, 1]);
      }
    });
  });

  describe("the REST API's upstream events", () => {
    test.each(SIZES)("are stock's for %d", async (size) => {
      const { listed, events, queries } = await expectStocksAnswer(upstream(size));
      expect([events, queries < 30]).toEqual([size > 100 ? 1 : listed.length, true]);
    });

    test("are masked and filtered as on stock", async () => {
      const { listed } = await expectStocksAnswer(upstream(2200));
      const text = JSON.stringify(listed);
      expect([text.includes('"Password":"***"'), text.includes("hunter2")]).toEqual([true, false]);
      expect(text.includes('"watched"')).toBe(version < "3.4");
      expect((await expectStocksAnswer(upstream(2200, "watched"))).answer.status).toBe(403);
    });
  });

  describe.each([
    ["inlet_events", inlet(OF_AN_ALIAS)],
    ["upstreamAssetEvents", upstream(2200)],
  ])("%s", (_, request) => {
    test.each([
      ["later pages", "BOOM"],
      ["another shape", "and Airflow differ on event"],
      ["listing.answer._Only", "broken on purpose"],
    ])("is stock's despite a fault in the plugin: %s", async (fault, message) => {
      await probe(ours, `fault/${fault}`);
      const { answer, log } = await expectStocksAnswer(request);
      expect([answer.status, log().includes(message)]).toEqual([200, true]);
    });

    test("is Airflow's own while the routine is missing", async () => {
      await uninstall(deployment.url);
      onTestFinished(() => reinstall(deployment));
      const { listed, events } = await expectStocksAnswer(request);
      expect(events).toBe(listed.length);
    });
  });

  test("a run that has not started fails no list, and only 3.4 says that it has no start", async () => {
    const { db } = deployment;
    await db.query("UPDATE dag_run SET state = 'queued', start_date = NULL WHERE run_id LIKE 'of-%'");
    const lists = [inlet(OF_AN_ASSET), inlet(`${OF_AN_ASSET}&limit=2`), upstream(9), upstream(150)];
    const starts = new Map();
    for (const request of [...lists, (server) => server.rest("assets/events")]) {
      const { answer } = await observe(ours, () => request(ours));
      expect(answer.status).toBe(200);
      for (const run of answer.body.asset_events.flatMap((event) => event.created_dagruns))
        if (run.state === "queued") {
          expect(run.start_date === null).toBe(version >= "3.4");
          expect(run.start_date).toBe(
            starts.get(run.run_id) ?? starts.set(run.run_id, run.start_date).get(run.run_id),
          );
        }
    }
    expect(starts.size).toBe(3);
    expect(Number(await db.value("SELECT COUNT(start_date) FROM dag_run WHERE run_id LIKE 'of-%'"))).toBe(0);
  });

  test("no other request about a large run loads more than a page of its events", async () => {
    const { paths } = await (await fetch(`${ours.url}/openapi.json`)).json();
    const values = {
      dag_id: "quiet",
      dag_run_id: "of-2200",
      run_id: "of-2200",
      task_id: "read",
      map_index: -1,
      asset_id: 101,
    };
    const fill = (path: string) => path.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? 1);
    const run = fill("dags/{dag_id}/dagRuns/{dag_run_id}");
    const reads = [...Object.keys(paths).filter((path) => paths[path].get), ...uiPaths(version)]
      .filter((path) => /dag|asset/i.test(path) && !path.endsWith("/wait"))
      .map((path) => [`../..${fill(path)}?dag_id=quiet`, undefined, "GET"]);
    expect(reads.length).toBeGreaterThan(40);
    const writes = [
      [run, { state: "failed", note: "n" }, "PATCH"],
      [`${run}/clear`, { dry_run: false }, "POST"],
      [`${run}/taskInstances/read`, { new_state: "success" }, "PATCH"],
      [
        "dags/quiet/clearTaskInstances",
        { dry_run: false, only_failed: false, dag_run_id: "of-2200" },
        "POST",
      ],
      [run, undefined, "DELETE"],
    ];
    for (const [path, body, method] of [...reads, ...writes] as [string, object, string][]) {
      const { answer, events } = await observe(ours, () => ours.rest(path, body, method));
      expect(events, `${method} ${path}`).toBeLessThanOrEqual(100);
      if (method !== "GET") expect(answer.status, `${method} ${path}`).toBeLessThan(300);
    }
    const links = () => deployment.db.column("SELECT DISTINCT dag_run_id FROM dagrun_asset_event");
    await ours.until("the run's deletion", async () => !(await links()).includes(runs[2200]), 10);
    expect(await links()).toHaveLength(4);
  });

  test.each(["state", "failed-deps"])("airflow tasks %s loads no event", async (command) => {
    const args = [here("drivers/counting_cli.py"), "tasks", command, "quiet", "read", "of-150"];
    const printed = await deployment.airflow.python(args, {
      env: { PYTHONPATH: deployment.pluginDirectory },
    });
    expect(printed).toContain("Loaded 0 events");
  });
});

/** The requests that only the UI makes. */
function uiPaths(version: string) {
  const folder = join(packageOf(version), "api_fastapi/core_api/openapi");
  const described = readdirSync(folder).filter((name) => name.endsWith(".yaml"));
  return described.flatMap(
    (name) => readFileSync(join(folder, name), "utf8").match(/(?<=^ {2})\/ui\/\S+(?=:\n {4}get:)/gm) ?? [],
  );
}
