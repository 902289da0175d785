// Ways to damage the installed routines.
import { migrate, uninstall } from "../../../src/index.js";
import type { Deployment } from "./deployment.js";

const PARAMETERS = {
  // With other parameters it would be an overload, which `migrate` leaves.
  postgres: "SELECT pg_get_function_arguments(oid) FROM pg_proc WHERE proname = ?",
  mysql: `SELECT GROUP_CONCAT(parameter_name, ' ', dtd_identifier ORDER BY ordinal_position)
    FROM information_schema.parameters WHERE specific_schema = DATABASE() AND specific_name = ?`,
};

/** With these options, every run is linked by the routine that `ruleOf` names. */
export const UNCAPPED = { max_events_per_run: 0 };

export const ruleOf = (version: string) => (version >= "3.4" ? "asset_link_queue" : "asset_link_unconsumed");

/** Replaces a routine with one that raises "out of order". SQLite has no deadlocks. */
export async function breakRoutine({ db }: Deployment, routine: string, { deadlock = false } = {}) {
  if (db.engine === "sqlite") {
    const failing = "SELECT 'AL999' AS error_code, 'out of order' AS error_message";
    await db.query("UPDATE asset_link_statement SET sql = ? WHERE routine = ?", [failing, routine]);
    return;
  }
  const body = {
    postgres: `LANGUAGE plpgsql AS $$ BEGIN
      RAISE 'out of order' USING ERRCODE = '${deadlock ? "40P01" : "AL999"}'; END $$`,
    mysql: `SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'out of order', MYSQL_ERRNO = ${deadlock ? 1213 : 45999}`,
  }[db.engine];
  await replaceRoutine(db, routine, body);
}

/** On a server. */
export function hangRoutine({ db }: Deployment, routine: string) {
  const body = { postgres: "LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(120); END'", mysql: "DO SLEEP(120)" };
  return replaceRoutine(db, routine, body[db.engine]);
}

async function replaceRoutine(db: Deployment["db"], routine: string, body: string) {
  const parameters = await db.value(PARAMETERS[db.engine], [routine]);
  await db.query(`DROP PROCEDURE ${routine}`);
  await db.query(`CREATE PROCEDURE ${routine}(${parameters}) ${body}`);
}

export async function reinstall({ url }: Deployment) {
  await uninstall(url);
  await migrate(url);
}
