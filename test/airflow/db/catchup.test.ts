// Unless it is told, link reads catchup from the Dag as the release serialized it.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { link, migrate } from "../../../src/index.js";
import { secondsIn } from "../../support/bulk.js";
import { engine, serverUrl } from "../../support/context.js";
import { describeReleases } from "../support/combinations.js";
import { type Deployment, deployStock } from "../support/deployment.js";
import { addRun, emit, enqueue, linkedEvents } from "../support/tables.js";

function testRelease(version: string) {
  let deployment: Deployment;
  let backlog: number, fresh: number;

  beforeAll(async () => {
    deployment = await deployStock(version, serverUrl, "dags/consumers.py");
    await migrate(deployment.url);
  });
  afterAll(() => deployment?.remove());

  describe.each([
    { form: "plain", compressed: false },
    { form: "compressed", compressed: true },
  ])("with $form serialized Dags", ({ compressed }) => {
    beforeAll(async () => {
      const { db, airflow } = deployment;
      for (const table of ["dag_run", "asset_event", "dag_version"]) {
        await db.query(`DELETE FROM ${table}`);
      }
      await airflow.cli(["dags", "reserialize"], {
        env: { AIRFLOW__CORE__COMPRESS_SERIALIZED_DAGS: `${compressed}` },
      });
      const otherForm = `SELECT dag_id FROM serialized_dag WHERE data_compressed IS ${compressed ? "" : "NOT"} NULL`;
      expect(await db.column(otherForm)).toEqual([]);

      [backlog, fresh] = await emit(db, 2);
      await db.query(`UPDATE dag_schedule_asset_reference SET created_at = ${secondsIn(engine, backlog)}`);
    });

    test.each([
      { dagId: "sales", catchup: false },
      { dagId: "sales_catchup", catchup: true },
    ])("link takes the backlog only with catchup: $catchup", async ({ dagId, catchup }) => {
      const { url, db } = deployment;
      if (version >= "3.4") await enqueue(db, dagId, [fresh]);
      const run = await addRun(db, dagId, fresh);
      await link(url, run);
      expect(await linkedEvents(db, run)).toEqual(catchup ? [backlog, fresh] : [fresh]);
    });
  });
}

// Before 3.3.1, catchup has no bearing on which events a run gets.
describeReleases(testRelease, (version) => version >= "3.3.1");
