// On MySQL, `airflow db migrate` makes Airflow's account the definer of the routines wherever it may.
import { describe, expect } from "vitest";
import { migrate, status } from "../../../src/index.js";
import { latestByRoutine, readMigrations, TABLES } from "../../../src/install/shipped.js";
import { engine } from "../../support/context.js";
import {
  createManualAccounts,
  databaseOf,
  definers,
  DUMP_WITH_ROUTINES,
  rowsOfOurTables,
} from "../../support/mysql-accounts.js";
import { slowTest } from "../support/combinations.js";
import { optionsAsEnvironment } from "../support/deployment.js";
import { sqlalchemyUrl } from "../support/releases.js";
import { deployWheel } from "../support/wheel.js";

const SUCCESS = { status: 0, stderr: "" };
const ROUTINES = [...latestByRoutine(readMigrations("mysql")).keys()].filter((name) => name !== TABLES);

const tookOver = (routines: string[]) => ({ status: 0, isUpToDate: true, routines });

describe.runIf(engine === "mysql")("with a separate installer", () => {
  slowTest(
    "db migrate takes over the routines that it may replace",
    { usual: { "3.4.0": "mysql" } },
    async (version) => {
      const manual = await createManualAccounts();
      const { installer, linker } = manual;
      const { deployment, airflow } = await deployWheel(version);
      const { db, url } = deployment;
      const asLinker = linker.urlFor(deployment);
      const migrateAsLinker = async () => {
        const { status, log } = await airflow("db migrate", {
          AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: sqlalchemyUrl(asLinker),
        });
        const isUpToDate = log.includes("airflow-asset-link is up to date");
        return { status, isUpToDate, routines: log.match(/(?<=took over )\w+/g) ?? [] };
      };
      await airflow("db migrate", optionsAsEnvironment({ mode: "off" }));
      await installer.grant({ db, name: databaseOf(url) }, "install");
      await linker.grant({ db, name: databaseOf(url) }, "call");
      await migrate(installer.urlFor(deployment));
      const rows = await rowsOfOurTables(db);

      // It may drop the routines, and could not make them again.
      await manual.administer(url, "GRANT CREATE, ALTER ROUTINE ON airflow.* TO linker");
      expect(await migrateAsLinker()).toEqual(tookOver([]));
      expect(await definers(db)).toEqual([installer.name]);
      expect((await status(url)).ok).toBe(true);
      await manual.administer(url, "REVOKE CREATE, ALTER ROUTINE ON airflow.* FROM linker");

      // One becomes root's, which no ordinary account may replace.
      const [roots, ...others] = ROUTINES;
      await db.query(`DROP PROCEDURE ${roots}`);
      await migrate(url);
      await manual.runSqlBlock(url, "lend");
      expect(await migrateAsLinker()).toEqual(tookOver(others));
      expect(await rowsOfOurTables(db)).toEqual(rows);

      await db.query(`DROP PROCEDURE ${roots}`);
      await migrate(asLinker);
      await manual.runSqlBlock(url, "retire");
      expect(await definers(db)).toEqual([linker.name]);
      expect(await manual.shell(asLinker, DUMP_WITH_ROUTINES)).toMatchObject(SUCCESS);

      await manual.administer(url, "GRANT ALL ON airflow.* TO linker");
      expect(await manual.shell(asLinker, "mysql airflow < airflow.sql")).toMatchObject(SUCCESS);
      expect(await migrateAsLinker()).toEqual(tookOver([]));
    },
  );
});
