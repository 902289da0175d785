// Ways to damage the installed routines.
import { migrate, uninstall } from "../../../src/index.js";
import type { Deployment } from "../deployment.js";

const PARAMETERS = {
  asset_link_window: "run bigint, include_backlog boolean",
  asset_link_unconsumed: "run bigint, catchup boolean, lookback_seconds bigint",
  asset_link_partition: "run bigint, partition_run_id bigint",
  asset_link_queue: "run bigint, catchup boolean",
  asset_link_capped: "run bigint, cap bigint, backlog boolean, unconsumed boolean, lookback_seconds bigint",
  asset_link_queue_capped: "run bigint, cap bigint, catchup boolean",
  asset_link_queue_next: "dag varchar(250), catchup boolean, last_queued_id bigint, how_many bigint",
  asset_link_queue_glance: "most_rows bigint",
  asset_link_tend: "rule varchar(16), lookback_seconds bigint",
  asset_link_record: "run bigint, lookback_seconds bigint",
  asset_link_outcomes: "last_run bigint, how_many bigint",
  asset_link_stranded: "first_run bigint, last_run bigint",
  asset_link_waiting: "dag varchar(250), unconsumed boolean, most_events bigint",
  asset_link_queue_waiting: "dag varchar(250), most_events bigint",
  asset_link_events_json: "run bigint, after_id bigint, max_events bigint, partition_keys boolean",
};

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
  await db.query(`DROP PROCEDURE ${routine}`);
  await db.query(`CREATE PROCEDURE ${routine}(${PARAMETERS[routine]}) ${body}`);
}

export async function reinstall({ url }: Deployment) {
  await uninstall(url);
  await migrate(url);
}
