// A task's events are registered once, at a cost that ignores the history, whoever else is at work.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { series } from "../../support/bulk.js";
import { connect } from "../../support/connection.js";
import { engine, serverUrl } from "../../support/context.js";
import { type ApiServer, startApiServer } from "../support/api-server.js";
import { isChosen, SERVERS } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { fullSize, releases } from "../support/selection.js";
import { addAliasHistory, FAN, finishTogether, startProducers, WAVE } from "../support/producers.js";

const USUAL = { "3.1.8": SERVERS };
const CONSUMERS = 6;

describe.for(releases)("Airflow %s", (version) => {
  if (!isChosen(version, USUAL)) return test.skip("runs at full size");
  let deployment: Deployment;
  let server: ApiServer;

  beforeAll(async () => {
    // Airflow 3.0 sorts whole serialized Dags, and one of 300 tasks overflows MySQL's sort buffer.
    const env = { AIRFLOW__CORE__COMPRESS_SERIALIZED_DAGS: `${version < "3.1" && engine === "mysql"}` };
    deployment = await deploy(version, serverUrl, FAN, env);
    deployment.copyInto("plugins", "instruments/api_probe.py");
    server = await startApiServer(deployment, { plugin: true });
  });
  afterAll(() => deployment?.remove());

  const takeCounts = async () => (await fetch(`${server.url}/probe/take`, { method: "POST" })).json();
  const deadlocksLost = () => server.log().match(/met a deadlock/g)?.length ?? 0;

  /** A transaction that holds one consumer's row, as a scheduler does while it creates a run. */
  async function holding(dagId: string) {
    const other = await connect(deployment.url);
    onTestFinished(() => other.close());
    await other.begin();
    await other.query("SELECT * FROM dag WHERE dag_id = ? FOR UPDATE", [dagId]);
    return other;
  }

  function untilWaiting(producers: number) {
    const waiting = {
      mysql: `SELECT COUNT(*) FROM performance_schema.data_locks
        WHERE object_schema = DATABASE() AND lock_status = 'WAITING'`,
      postgres: `SELECT COUNT(*)::int FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'`,
    }[engine];
    return server.until("the waits", async () => (await deployment.db.value(waiting)) >= producers, 60);
  }

  test("emitting through an alias loads none of its history, and links each event to it", async () => {
    const { db } = deployment;
    const { prepare, outcome } = await startProducers(deployment, server);
    await addAliasHistory(deployment, 500);
    const report = await prepare(0, { aliased: ["a", "a", "b"] });
    await takeCounts();
    await report();
    expect(await outcome()).toEqual({ succeeded: 1, failed: 0, events: 503 });
    expect((await takeCounts()).events).toBe(0);
    expect(await db.value("SELECT COUNT(DISTINCT event_id) FROM asset_alias_asset_event")).toBe(503);
    expect(await db.value("SELECT COUNT(DISTINCT target_dag_id) FROM asset_dag_run_queue")).toBe(
      CONSUMERS + 1,
    );
  });

  test.runIf(version < "3.4")("a queue row has the time of the first event for it, as on stock", async () => {
    const { prepare, outcome } = await startProducers(deployment, server);
    await (await prepare(0, { aliased: ["a", "a", "a"] }))();
    await outcome();
    const eventsBeforeEachRow = `SELECT (SELECT COUNT(*) FROM asset_event WHERE timestamp <= queue.created_at)
      FROM asset_dag_run_queue AS queue`;
    expect(await deployment.db.column(eventsBeforeEachRow)).toEqual(Array(CONSUMERS + 1).fill(1));
  });

  test("an event from the REST API is queued for every consumer", async () => {
    const { db } = deployment;
    await startProducers(deployment, server);
    const asset_id = await db.value("SELECT id FROM asset WHERE name = 'a'");
    expect((await server.rest("assets/events", { asset_id })).status).toBe(200);
    const queued = () => db.value("SELECT COUNT(*) FROM asset_dag_run_queue");
    await server.until("the commit", queued);
    expect(await queued()).toBe(CONSUMERS);
  });

  test.runIf(engine !== "sqlite")(
    "tasks that are all first to emit a new asset through an alias succeed",
    async () => {
      const { prepare, outcome } = await startProducers(deployment, server);
      const reports = [];
      for (let n = 0; n < 6; n++) reports.push(await prepare(n, { aliased: ["new"] }));
      await Promise.all(reports.map((report) => report()));
      expect(await outcome()).toEqual({ succeeded: 6, failed: 0, events: 6 });
    },
  );

  describe.runIf(engine !== "sqlite")("on a server", () => {
    test("producers that wait for the scheduler together, each with several assets, meet no deadlock", async () => {
      const { prepare, outcome } = await startProducers(deployment, server);
      const reports = [];
      for (const assets of ["a b c", "c b", "c a", "b a", "b", "c"])
        reports.push(await prepare(reports.length, { direct: assets.split(" ") }));
      const [scheduler, before] = [await holding("consumer_3"), deadlocksLost()];
      const answers = Promise.all(reports.map((report) => report()));
      await untilWaiting(reports.length);
      await scheduler.query("DELETE FROM asset_dag_run_queue WHERE target_dag_id = 'consumer_3'");
      await scheduler.query("COMMIT");
      expect(await answers).toEqual(Array(6).fill(204));
      expect(await outcome()).toEqual({ succeeded: 6, failed: 0, events: 11 });
      expect(deadlocksLost()).toBe(before);
    });
  });

  describe.runIf(engine === "mysql")("on MySQL", () => {
    test.runIf(version < "3.4")("a producer whose queue rows are there waits for no Dag", async () => {
      const { prepare, outcome } = await startProducers(deployment, server);
      await (await prepare(0, { direct: ["a"] }))();
      await outcome();
      await holding("consumer_3");
      await (await prepare(1, { direct: ["a"] }))();
      expect(await outcome()).toEqual({ succeeded: 2, failed: 0, events: 2 });
    });

    test.runIf(version < "3.4")(
      "a producer that loses a deadlock registers its events again, once",
      async () => {
        const { prepare, outcome } = await startProducers(deployment, server);
        const report = await prepare(0, { direct: ["a", "b"] });
        const [other, before] = [await holding("consumer_5"), deadlocksLost()];
        // InnoDB ends the transaction that has written less.
        await other.query(`INSERT INTO log (event) SELECT 'weight' FROM ${series(engine, 500)}`);
        const answer = report();
        await untilWaiting(1);
        await other.query("SELECT * FROM dag FORCE INDEX (PRIMARY) WHERE dag_id LIKE 'consumer%' FOR UPDATE");
        await other.query("ROLLBACK");
        expect(await answer).toBe(204);
        expect(await outcome()).toEqual({ succeeded: 1, failed: 0, events: 2 });
        expect(await deployment.db.value("SELECT COUNT(*) FROM asset_dag_run_queue")).toBe(2 * CONSUMERS);
        expect(deadlocksLost()).toBe(before + 1);
      },
    );
  });

  const tasks = fullSize ? 300 : 60;
  test.runIf(engine !== "sqlite").for(fullSize ? [WAVE, tasks] : [WAVE])(
    `of ${tasks} tasks that finish together, %i at a time, beside a scheduler, none fails`,
    async (atOnce) => {
      const result = await finishTogether(deployment, server, { tasks, atOnce, plugin: true });
      expect(result).toMatchObject({ succeeded: tasks, failed: 0, events: result.emitted });
    },
  );
});
