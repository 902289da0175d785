// test/airflow/api/cleans.test.ts holds these forecasts against each release's own `db clean`.
import { expect, test } from "vitest";
import { dismiss, recordRun } from "../../src/index.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { useAirflow } from "../support/fixture.js";
import { audit } from "../support/inspection.js";
import { DAG, iso, numbered, queued, utc } from "../support/state.js";

const [airflow, queueEra] = ["3.3", "3.4"].map((shape) => useAirflow(shape));
const references = [{ asset: 1 }];
const ran = (id: number, more = {}) => ({
  id,
  at: id,
  created: id,
  started: id + 0.5,
  state: "success",
  events: [id],
  ...more,
});

/** On SQLite, Airflow deletes a row whose time is the cut-off. */
const sparing = (at: number) => iso(engine === "sqlite" ? at - 1e-6 : at);

async function foreseen(database, at: number, options = {}) {
  const asked = { beforeClean: iso(at), ...options };
  return [...(await summarise(database, asked)), (await audit(database.url, asked)).safe_cutoff];
}

test("lost and waiting events older than the cut-off would be destroyed, unless they are dismissed", async () => {
  await airflow.load({
    references,
    events: numbered(1, 2, 3, 4),
    runs: [ran(1, { created: 2 })],
    queue: [{ at: 3 }],
  });
  expect(await foreseen(airflow, 1.9)).toEqual([iso(1.9)]);
  expect(await foreseen(airflow, 3.5)).toEqual(["destroyed_by_clean 2,3", sparing(2)]);
  await dismiss(airflow.url, { dagId: DAG, eventIds: [2] });
  expect(await foreseen(airflow, 9)).toEqual(["destroyed_by_clean 3,4", sparing(3)]);
});

test("so would those of a run that has not finished, of a pending partition, and of a paused Dag", async () => {
  await queueEra.load({
    references: [...references, { asset: 2, dag: "other" }],
    events: [...numbered(1, 2, 3), { id: 4, asset: 2, key: "k" }],
    runs: [ran(1, { state: "running" })],
    queue: queued(2),
    partitions: [{ id: 1, dag: "other", events: [4] }],
    dags: { [DAG]: { is_paused: true } },
  });
  const findings = ["destroyed_by_clean 1,2", "destroyed_by_clean 4", "destroyed_by_clean? 3"];
  expect(await foreseen(queueEra, 9)).toEqual([...findings, sparing(1)]);
});

test("Airflow's window repeats only where the run that is kept is not the last", async () => {
  await airflow.load({ references, events: numbered(1, 2, 3), runs: [ran(1), ran(2), ran(3)] });
  expect(await foreseen(airflow, 9)).toEqual([iso(9)]);
  await airflow.load({
    references,
    events: numbered(1, 2, 3),
    runs: [ran(1, { started: 8 }), ran(2), ran(3)],
  });
  expect(await foreseen(airflow, 9)).toEqual(["repeated_by_clean? 2,3", sparing(2.5)]);
  expect(await foreseen(airflow, 9, { kinds: ["destroyed_by_clean"] })).toEqual([iso(9)]);
});

test("unconsumed repeats as the window does, until the Dag has a mark", async () => {
  await airflow.load({
    references,
    events: numbered(1, 2, 3),
    runs: [ran(1, { started: 8 }), ran(2), ran(3)],
  });
  const rule = { rule: "unconsumed" };
  expect(await foreseen(airflow, 9, rule)).toEqual(["repeated_by_clean? 2,3", sparing(2.5)]);
  await recordRun(airflow.url, 2, 0);
  expect(await foreseen(airflow, 9, rule)).toEqual([iso(9)]);
});

test("one forecast at a time, and only the usual audit has no cut-off", async () => {
  await expect(audit(airflow.url, { beforeClean: "30d", beforeUpgrade: true })).rejects.toMatchObject({
    code: "AL002",
  });
  await expect(audit(airflow.url, { beforeClean: "soon" })).rejects.toThrow(
    "before_clean is not a valid date",
  );
  expect(await audit(airflow.url)).toEqual({ findings: [] });
});

test("an event that came while the Dag's file was broken counts, since the next run would take it", async () => {
  await airflow.load({
    references: [{ asset: 1, at: 5 }],
    events: numbered(2),
    runs: [ran(1, { events: [] })],
  });
  expect(await foreseen(airflow, 9)).toEqual(["destroyed_by_clean 2", sparing(2)]);
  expect((await dismiss(airflow.url, { dagId: DAG, until: iso(9) })).event_ids).toEqual([2]);
});

test.for([{ isMended: true }, { isMended: false }])(
  "so does one that came through an alias; file mended: $isMended",
  async ({ isMended }) => {
    const asset_expression = JSON.stringify({ any: [{ alias: { name: "x1" } }] });
    await airflow.load({
      references: isMended ? [{ alias: 1, at: 5 }] : [],
      events: [{ id: 2, aliases: [1] }],
      runs: [ran(1, { events: [] })],
      dags: { [DAG]: { is_stale: !isMended, has_import_errors: !isMended, asset_expression } },
    });
    await airflow.db.insert("asset_alias_asset", [{ alias_id: 1, asset_id: 1 }]);
    expect(await foreseen(airflow, 9)).toEqual([`destroyed_by_clean${isMended ? "" : "?"} 2`, sparing(2)]);
  },
);

test("so does one that comes while the file is still broken, when only the Dag's condition names the asset", async () => {
  const asset_expression = JSON.stringify({ any: [{ asset: { name: "a1", uri: "s3://a1" } }] });
  const gone = (has_import_errors: boolean) => ({
    events: [...numbered(2), { id: 3, asset: 2 }],
    runs: [ran(1, { events: [] })],
    dags: { [DAG]: { is_stale: true, has_import_errors, asset_expression } },
  });
  await airflow.load(gone(true));
  expect(await foreseen(airflow, 9)).toEqual(["destroyed_by_clean? 2", sparing(2)]);
  await airflow.load(gone(false));
  expect(await foreseen(airflow, 9)).toEqual([iso(9)]);
});

test("a clean that deletes a broken Dag could make its catchup start again", async () => {
  await airflow.load({ references, events: numbered(1, 2), runs: [ran(2, { events: [1, 2] })] });
  await airflow.db.query(
    "INSERT INTO serialized_dag (dag_id, data, created_at) VALUES (?, ?, CURRENT_TIMESTAMP)",
    [DAG, JSON.stringify({ dag: { catchup: true } })],
  );
  await recordRun(airflow.url, 2, 0);
  await airflow.db.query("UPDATE asset_link_mark SET since = ?", [utc(0)]);
  const rule = { rule: "unconsumed" };
  const asset_expression = JSON.stringify({ any: [{ asset: { name: "a1", uri: "s3://a1" } }] });
  await airflow.db.query("UPDATE dag SET last_parsed_time = ?, asset_expression = ?", [
    utc(1),
    asset_expression,
  ]);
  expect(await foreseen(airflow, 9, rule)).toEqual([iso(9)]);
  await airflow.db.query("DELETE FROM dag_schedule_asset_reference");
  await airflow.db.query("UPDATE dag SET is_stale = TRUE, has_import_errors = TRUE");
  expect(await foreseen(airflow, 9, rule)).toEqual(["repeated_by_clean? 1,2", sparing(1)]);
});
