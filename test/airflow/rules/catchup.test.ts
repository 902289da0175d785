// Unless it is told, link reads catchup from the Dag as the release serialized it.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { link, migrate } from "../../../src/index.js";
import { secondsIn } from "../../support/bulk.js";
import { engine } from "../../support/context.js";
import { releases } from "../selection.js";
import { createInstallation, type Installation } from "./installation.js";
import { addRun, emit, enqueue, linkedEvents } from "./rows.js";

function testRelease(version: string) {
  let installation: Installation;
  let backlog: number, fresh: number;

  beforeAll(async () => {
    installation = await createInstallation(version);
    await migrate(installation.url);
  });
  afterAll(() => installation?.remove());

  describe.each([
    { form: "plain", compressed: false },
    { form: "compressed", compressed: true },
  ])("with $form serialized Dags", ({ compressed }) => {
    beforeAll(async () => {
      const { connection, airflow } = installation;
      for (const table of ["dag_run", "asset_event", "dag_version"]) {
        await connection.query(`DELETE FROM ${table}`);
      }
      await airflow.cli(["dags", "reserialize"], {
        AIRFLOW__CORE__COMPRESS_SERIALIZED_DAGS: `${compressed}`,
      });
      const otherForm = `SELECT dag_id FROM serialized_dag WHERE data_compressed IS ${compressed ? "" : "NOT"} NULL`;
      expect(await connection.column(otherForm)).toEqual([]);

      [backlog, fresh] = await emit(connection, 2);
      await connection.query(
        `UPDATE dag_schedule_asset_reference SET created_at = ${secondsIn(engine, backlog)}`,
      );
    });

    test.each([
      { dagId: "sales", catchup: false },
      { dagId: "sales_catchup", catchup: true },
    ])("link takes the backlog only with catchup: $catchup", async ({ dagId, catchup }) => {
      const { url, connection } = installation;
      if (version >= "3.4") await enqueue(connection, dagId, [fresh]);
      const run = await addRun(connection, dagId, fresh);
      await link(url, run);
      expect(await linkedEvents(connection, run)).toEqual(catchup ? [backlog, fresh] : [fresh]);
    });
  });
}

// Before 3.3.1, catchup has no bearing on which events a run gets.
for (const version of releases) {
  describe.runIf(version >= "3.3.1")(`Airflow ${version}`, () => testRelease(version));
}
