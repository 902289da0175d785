// A real Airflow release on a database of its own.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serverUrl } from "../../support/context.js";
import { createDatabase } from "../../support/database.js";
import { airflowOn } from "../releases.js";

const here = fileURLToPath(new URL(".", import.meta.url));

const SETTINGS = {
  AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "False",
  AIRFLOW__LOGGING__LOGGING_LEVEL: "WARNING",
  // From 3.4 the default is one run for each event, which the package leaves to Airflow.
  AIRFLOW__SCHEDULER__BATCH_ASSET_EVENTS: "True",
};

/** `dagFile` names a file in dags/, which becomes the release's Dag folder. */
export function releaseOn(version: string, url: string, dagFile = "consumers.py") {
  const airflow = airflowOn(version, url);
  cpSync(join(here, "dags", dagFile), join(airflow.home, "dags", dagFile));
  return {
    remove: airflow.remove,
    cli: (args: string[], env = {}) => airflow.cli(args, { env: { ...SETTINGS, ...env } }),
    /** Runs a script in drivers/. Its result comes back in a file, since Airflow logs to standard output. */
    async drive(script: string, ...args: string[]) {
      const result = join(airflow.home, "result.json");
      await airflow.python([join(here, "drivers", script), result, ...args], { env: SETTINGS });
      return JSON.parse(readFileSync(result, "utf8"));
    },
  };
}

/** A new database that the release's own `airflow db migrate` built. */
export async function createInstallation(version: string, dagFile?: string) {
  const database = await createDatabase(serverUrl);
  const airflow = releaseOn(version, database.url, dagFile);
  const remove = async () => {
    airflow.remove();
    await database.drop();
  };
  try {
    await airflow.cli(["db", "migrate"]);
    return { url: database.url, database, connection: await database.connect(), airflow, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

export type Installation = Awaited<ReturnType<typeof createInstallation>>;
