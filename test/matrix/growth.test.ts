// A call's cost follows what it was asked about. Each table grows tenfold in turn, with other Dags' rows.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRoutine } from "../../scripts/routines.js";
import { airflowTables } from "../support/airflow-tables.js";
import { addCallback, callbacksOf, PLACEHOLDER } from "../support/callbacks.js";
import { callAndCommit, callRaw } from "../support/callers.js";
import { engine } from "../support/context.js";
import { freshAirflow } from "../support/fixture.js";
import { holdStatistics } from "../support/history.js";
import { projectRoot } from "../support/programs.js";
import { readsOf, rowsRead } from "../support/reads.js";
import { RECORD_TABLES } from "../support/released.js";
import { DAG, numbered, queued, utc } from "../support/state.js";
import { addStrangers, strangers } from "../support/strangers.js";

const USUAL_ROWS = 600;
const OF_A_FEW_ROWS = ["alembic_version", "asset_link_progress", "asset_link_scheduler"];
/** These are asked about every Dag. */
const THEIR_BUSINESS = { locked_dags: ["asset_link_mark"], queue_glance: ["asset_dag_run_queue", "dag"] };
const [RUN, PARTITIONED_RUN] = [500_000, 500_001];

/** Those that the plugin names. `sweep` and `resume` return nothing, and are measured in their callers. */
const ROUTINES = readFileSync(
  join(projectRoot, "clients/airflow/src/airflow_asset_link/db/routines.py"),
  "utf8",
).match(/(?<=^\w+ = "asset_link_)\w+/gm);
const fits = (routine: string, shape: string) =>
  routine !== "fill_callback_request" &&
  (shape >= "3.4"
    ? !["window", "unconsumed", "capped", "stranded"].includes(routine)
    : !routine.startsWith("queue"));

const ruleOf = (shape: string) => (shape >= "3.4" ? "queue" : "unconsumed");

function argumentsOf(routine: string, shape: string) {
  const byName = {
    dag_run_id: routine === "partition" ? PARTITIONED_RUN : /json|fill/.test(routine) ? 1 : RUN,
    rule: ruleOf(shape),
    dag_id: DAG,
    after_dag_id: "",
    partition_run_id: 1,
    first_run_id: RUN,
    last_run_id: RUN,
    after_event_id: 0,
    last_queued_id: 5,
    lookback_seconds: 3600,
    unconsumed: true,
    event_ids: "[1, 2]",
    triggering: true,
    callback_id: callbacksOf(shape).id,
    placeholder: PLACEHOLDER,
  };
  return readRoutine(engine, `asset_link_${routine}`).parameters.map(
    ({ name, type }) => byName[name] ?? (type === "boolean" ? false : 100),
  );
}

test.each(["3.3", "3.4"])(
  "on %s no routine of the plugin's reads twice as much for it",
  async (shape) => {
    const { db, add } = await freshAirflow(shape);
    await holdStatistics(db);
    const calls = ROUTINES.filter((routine) => fits(routine, shape)).map((routine) => [
      routine,
      ...argumentsOf(routine, shape),
    ]);
    const tables = [...Object.keys(airflowTables(engine, shape)), ...RECORD_TABLES].filter(
      (table) => !OF_A_FEW_ROWS.includes(table),
    );
    const rows = strangers(engine, shape);
    expect(Object.keys(rows).sort()).toEqual(tables.sort());

    // The Dag has had a run, and has a new version since. Three events wait for its next.
    await add({
      references: [{ asset: 1 }, { alias: 1 }, { name: 2 }],
      events: numbered(1, 2),
      runs: [{ id: 1, at: 2, events: [1, 2] }],
    });
    await addCallback(db, shape);
    await callAndCommit(db, "record", 1, 3600);
    await db.insert("dag_version", [
      { dag_id: DAG, version_number: 2, created_at: utc(2.5) + (engine === "postgres" ? "+00" : "") },
    ]);
    await add({
      events: numbered(3, 4, 5),
      queue: shape >= "3.4" ? queued(3, 4, 5) : queued(3),
      runs: [
        { id: RUN, at: 5 },
        { id: PARTITIONED_RUN, at: 5, key: "k", dag: "other" },
      ],
      partitions: [{ id: 1, dag: "other", events: [3] }],
    });

    const grown = [];
    let before;
    async function measure(what: string) {
      const reads = {};
      for (const call of calls)
        reads[call[0]] = await readsOf(db, () => callRaw(db, ...(call as [string])), rowsRead);
      for (const routine in what ? reads : {})
        if (reads[routine] > 2 * before[routine] && !THEIR_BUSINESS[routine]?.includes(what))
          grown.push(`${routine} with ${what}: ${before[routine]} to ${reads[routine]}`);
      before = reads;
    }
    const catchUp = () =>
      db.query(
        `UPDATE asset_link_progress SET swept_id = (SELECT MAX(id) FROM asset_event), swept_id_at = NULL, checked_run_id = ${RUN}`,
      );

    for (const table in rows) await addStrangers(db, table, rows[table], 0, USUAL_ROWS);
    await catchUp();
    // The schedulers have not been away.
    await db.insert("asset_link_scheduler", [
      { rule: ruleOf(shape), noted_at: "2037-01-01 00:00:00.000000" },
    ]);
    await measure("");
    for (const table in rows) {
      await addStrangers(db, table, rows[table], USUAL_ROWS, 10 * USUAL_ROWS);
      await catchUp();
      await measure(table);
    }

    // Catching up is done in slices, and the first of these numbers fills one.
    await db.query("UPDATE asset_link_progress SET checked_run_id = 1");
    for (const [table, slice] of [
      ["dag_run", 2000],
      ["asset_event", 11_000],
    ] as const) {
      const columns = { ...rows[table], ...(table === "asset_event" && { asset_id: 3 }) };
      await addStrangers(db, table, columns, 10 * USUAL_ROWS, 10 * USUAL_ROWS + slice);
      await measure("");
      await addStrangers(db, table, columns, 10 * USUAL_ROWS + slice, 10 * USUAL_ROWS + 10 * slice);
      await measure(`a backlog in ${table}`);
    }
    expect(grown).toEqual([]);
  },
  300_000,
);
