// Each cause of explain --dag on a real release: the Dag does not run, the cause is named, and its advice makes it run.
import { rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import dagSentences from "../../../sql/catalogue/dag-sentences.json" with { type: "json" };
import sentences from "../../../sql/catalogue/sentences.json" with { type: "json" };
import { say } from "../../../src/catalogue.js";
import { explainDag, migrate, requeue } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { output } from "../../support/programs.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deployStock, optionsAsEnvironment, providePlugin } from "../support/deployment.js";
import { startDriver } from "../support/stepper.js";
import { fullSize, releases } from "../support/selection.js";

const PREAMBLE = `from datetime import datetime
from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

def asset(name, **more):
    return Asset(name=name, uri=f"test://assets/{name}", **more)

def dag(dag_id, schedule, outlets=(), **more):
    with DAG(dag_id, schedule=schedule, **more) as globals()[dag_id]:
        EmptyOperator(task_id="emit", outlets=list(outlets))
`;

for (const version of releases)
  describe.runIf(isChosen(version, { "3.4.0": "sqlite" }))(`Airflow ${version}`, () => declare(version));

function declare(version: string) {
  const hasWindow = version < "3.4";
  /** By default, 3.4 takes only what is new in it. */
  const isUsual = fullSize || hasWindow;
  let deployment: Deployment;
  let send: ReturnType<typeof startDriver>;
  let settings = { options: { mode: "off" } as object, env: {} };
  /** The Dag of the test in hand, and its asset. */
  let name: string;
  let count = 0;
  let edits = 0;

  const act = async (command: string, args = {}) => (await send(command, args)).result;
  const emit = (more = {}) => act("emit_one", { asset: name, ...more });
  const file = () => join(deployment.airflow.home, "dags", `${name}.py`);
  const runs = () => deployment.db.column("SELECT id FROM dag_run WHERE dag_id = ? ORDER BY id", [name]);
  const explained = (options = {}) => explainDag(deployment.url, name, options);
  const possible = async (options = {}) => (await explained(options)).possible.map(({ cause }) => cause);

  function restart(options = settings.options, env = settings.env) {
    settings = { options, env };
    return act("restart", { environment: { ...optionsAsEnvironment(options), ...env } });
  }

  /** In `source`, NAME is the Dag's name, A is its asset and `fed()` gives that a producer. */
  async function write(source: string, parse = "reserialize") {
    const names = `NAME = "${name}"\nA = asset(NAME)\ndef fed(*more, **how): dag(NAME + "_source", None, [A, *more], **how)`;
    writeFileSync(file(), `${PREAMBLE}\n${names}\n${source}\n`);
    // Python takes a file of the same size and second for unchanged.
    utimesSync(file(), new Date(), Date.now() / 1000 + ++edits);
    await act(parse);
    await restart();
  }

  async function newRuns(step = "create_runs") {
    const before = await runs();
    await act(step);
    return (await runs()).length - before.length;
  }

  async function expectHeld(blockedBy: string[], options = {}) {
    expect(await newRuns()).toBe(0);
    expect((await explained(options)).blocked_by).toEqual(blockedBy);
  }

  async function expectToRun(options = {}) {
    // A pending partition looks the same until a scheduler has seen it.
    expect((await explained(options)).blocked_by.filter((block) => block !== "incomplete_partition")).toEqual(
      [],
    );
    expect(await newRuns()).toBe(1);
  }

  /** Runs each `airflow dags` command that the sentences name, as it is printed. */
  async function paste(said: string[]) {
    const commands = new Set(said.flatMap((sentence) => sentence.match(/(?<=")airflow dags [^"]*/g) ?? []));
    for (const command of commands)
      await output("sh", ["-c", command], { env: deployment.airflow.env, input: "y\n" });
    return [...commands];
  }

  function cause(title: string, applies: boolean, body: () => Promise<void>) {
    test.runIf(applies)(title, () => {
      name = `case${++count}`;
      return body();
    });
  }

  beforeAll(async () => {
    deployment = await deployStock(version, serverUrl, "dags/single.py");
    Object.assign(deployment.airflow.env, { AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL: "0" });
    providePlugin(deployment);
    await migrate(deployment.url);
    send = startDriver(deployment, "drivers/advising.py");
    await restart();
    await act("start_scheduler");
  });
  afterEach(async () => {
    rmSync(file(), { force: true });
    settings = { options: { mode: "off" }, env: {} };
    // Or it could take a turn from a later test's Dag.
    await deployment.db.query("UPDATE dag SET is_paused = TRUE");
  });
  afterAll(() => deployment?.remove());

  const PLAIN = "fed(); dag(NAME, [A])";
  const partitioned = (assets: string, mapper = "sdk.IdentityMapper()") =>
    `sdk.PartitionedAssetTimetable(assets=${assets}, default_partition_mapper=${mapper})`;

  for (const [block, applies, command, args] of [
    ["paused", isUsual, "pause", { paused: true }],
    ["draining", !hasWindow, "drain", {}],
  ] as const) {
    cause(`${block}, and then not_queued`, applies, async () => {
      await write(PLAIN);
      await act(command, { dag_id: name, ...args });
      await emit();
      await expectHeld([block, "not_queued"]);
      await paste((await explained()).explanations);
      await expectHeld(["not_queued"]);
      await requeue(deployment.url, { dagId: name, uncertain: true });
      await expectToRun();
    });
  }

  cause("stale, which is not taken for a Dag with no schedule", isUsual, async () => {
    await write(PLAIN);
    await emit();
    rmSync(file());
    await act("process_dag_files");
    await expectHeld(["stale"]);
    await write(PLAIN);
    await expectToRun();
  });

  cause("import_errors", isUsual, async () => {
    await write(PLAIN);
    await emit();
    await write(`${PLAIN}; 1 / 0`, "process_dag_files");
    await expectHeld(["stale", "import_errors"]);
    await write(PLAIN);
    await expectToRun();
  });

  cause("not_serialized", isUsual, async () => {
    await write(PLAIN);
    await emit();
    for (const table of ["serialized_dag", "dag_code", "dag_version"])
      await deployment.db.query(`DELETE FROM ${table} WHERE dag_id = ?`, [name]);
    await expectHeld(["not_serialized"]);
    await paste((await explained()).explanations);
    await expectToRun();
  });

  for (const [block, source] of [
    ["no_asset_schedule", "dag(NAME, None)"],
    ["inactive_asset", 'dag(NAME, [Asset(name=NAME, uri="test://elsewhere/" + NAME)])'],
    ["unresolved_reference", 'dag(NAME, Asset.ref(name="mistyped"))'],
  ]) {
    cause(block, isUsual, async () => {
      await write(`fed(); ${source}`);
      await emit();
      await expectHeld([block]);
      await write(PLAIN);
      await act("activate_assets");
      expect(await explained()).toMatchObject({ blocked_by: [], possible: [] });
      await emit();
      await expectToRun();
    });
  }

  cause("max_active_runs", isUsual, async () => {
    await write("fed(); dag(NAME, [A], max_active_runs=1)");
    await emit();
    await expectToRun();
    await emit();
    await expectHeld(["max_active_runs"]);
    await write("fed(); dag(NAME, [A], max_active_runs=2)");
    await expectToRun();
  });

  cause("marked_as_full", isUsual && version >= "3.2", async () => {
    await write("fed(); dag(NAME, [A], max_active_runs=1)");
    await emit();
    await expectToRun();
    await act("reserialize");
    await act("forget_run", { run: (await runs())[0] });
    await emit();
    // From 3.4, no queue row stands for the deleted run's event.
    await expectHeld(hasWindow ? ["marked_as_full"] : ["marked_as_full", "not_queued"]);
    await paste((await explained()).explanations);
    expect(await newRuns()).toBe(1);
  });

  for (const [block, dates] of [
    ["time_schedule", "start_date=datetime(2037, 1, 1)"],
    ["schedule_ended", "start_date=datetime(2020, 2, 1), end_date=datetime(2020, 3, 1)"],
  ]) {
    cause(block, !hasWindow, async () => {
      const gate =
        'sdk.AssetAndTimeSchedule(timetable=sdk.CronTriggerTimetable("@yearly", timezone="UTC"), assets=[A])';
      await write(`fed(); dag(NAME, ${gate}, catchup=True, ${dates})`);
      await emit();
      await expectHeld([block]);
      await write(`fed(); dag(NAME, ${gate}, catchup=True, start_date=datetime(2020, 2, 1))`);
      await expectToRun();
    });
  }

  cause("waiting_for_assets", isUsual, async () => {
    await write('B = asset(NAME + "b"); fed(B); dag(NAME, A & B)');
    await emit();
    await expectHeld(["waiting_for_assets"]);
    await emit({ asset: `${name}b` });
    await expectToRun();
  });

  async function runProducer() {
    await act("run_producer", { dag_id: `${name}_source` });
  }

  cause("no_producer, where the outlet is a string", isUsual, async () => {
    await write('dag(NAME + "_source", None, [A.uri]); dag(NAME, [A])');
    await runProducer();
    await expectHeld(["no_producer"]);
    await write(PLAIN);
    expect(await explained()).toMatchObject({ blocked_by: [], possible: [] });
    await runProducer();
    await expectToRun();
  });

  cause("producer_off", isUsual, async () => {
    await write("fed(is_paused_upon_creation=True); dag(NAME, [A])");
    await runProducer();
    await expectHeld(["producer_off"]);
    await act("unpause", { dag_id: `${name}_source` });
    await runProducer();
    await expectToRun();
  });

  cause("watcher_not_running", isUsual, async () => {
    await write(`from airflow.providers.standard.triggers.file import FileDeleteTrigger
dag(NAME, [asset(NAME, watchers=[sdk.AssetWatcher(name="w", trigger=FileDeleteTrigger(filepath="flag"))])])`);
    // Some releases add the watcher only at the second parse.
    await act("reserialize");
    await act("fire_assigned_triggers");
    await expectHeld(["watcher_not_running"]);
    await act("start_triggerer");
    expect(await explained()).toMatchObject({ blocked_by: [], possible: [] });
    await act("fire_assigned_triggers");
    await expectToRun();
  });

  cause("unused_alias", isUsual, async () => {
    await write("fed(); dag(NAME, [sdk.AssetAlias(NAME)])");
    await emit();
    await expectHeld([]);
    expect(await possible()).toEqual(["unused_alias"]);
    await emit({ aliases: [name] });
    await expectToRun();
  });

  const hasPartitions = isUsual && version >= "3.2";

  cause("partition_key", hasPartitions, async () => {
    await write(PLAIN);
    await emit({ partition_key: "k" });
    await expectHeld(["partition_key"]);
    await emit();
    expect(await newRuns()).toBe(1);
    await expectHeld([]);
  });

  for (const [block, wrong] of [
    ["no_partition_key", {}],
    ["unmapped_key", { partition_key: "no time" }],
  ] as const) {
    cause(block, hasPartitions, async () => {
      await write(`fed(); dag(NAME, ${partitioned("A", "sdk.StartOfDayMapper()")})`);
      await emit(wrong);
      await expectHeld([block]);
      await emit({ partition_key: "2026-03-07T01:00:00" });
      expect(await newRuns()).toBe(1);
      await expectHeld([]);
    });
  }

  cause("incomplete_partition", hasPartitions, async () => {
    await write(`B = asset(NAME + "b"); fed(B); dag(NAME, ${partitioned("A & B")})`);
    await emit({ partition_key: "k" });
    await expectHeld(["incomplete_partition"]);
    await emit({ asset: `${name}b`, partition_key: "k" });
    await expectToRun();
  });

  cause("partitions_crowded_out", version >= "3.3" && (fullSize || !hasWindow), async () => {
    const ours = `B, C = asset(NAME + "b"), asset(NAME + "c"); fed(B, C); dag(NAME, ${partitioned("A")})`;
    await write(`${ours}; dag("hoarder", ${partitioned("B & C")})`);
    await act("emit_keys", { asset: `${name}b`, keys: Array.from({ length: 500 }, (_, key) => `${key}`) });
    await emit({ partition_key: "k" });
    await expectHeld(["partitions_crowded_out"]);
    expect((await explained()).explanations[0]).toContain('"hoarder"');
    if (hasWindow) await write(ours, "process_dag_files");
    else await act("pause", { dag_id: "hoarder", paused: true });
    await expectToRun();
  });

  cause("no_scheduler", isUsual, async () => {
    await write(PLAIN);
    await emit();
    await act("stop_scheduler");
    expect((await explained()).blocked_by).toEqual(["no_scheduler"]);
    await act("start_scheduler");
    expect(await possible()).toEqual(["passed_over"]);
    await expectToRun();
  });

  // Earlier releases read the option only as they are imported.
  cause("passed_over", isUsual && version >= "3.2", async () => {
    await write(PLAIN);
    await emit();
    await restart({ mode: "off" }, { AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE: "False" });
    expect(await newRuns("work")).toBe(0);
    expect(await possible()).toContain("passed_over");
    await restart({ mode: "off" }, { AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE: "True" });
    expect(await newRuns("work")).toBe(1);
  });

  // Only there do Dags with a time come first.
  cause("crowded_out", engine === "postgres", async () => {
    await write(`${PLAIN}
for n in range(10): dag(f"behind{n}", "@daily", catchup=True, start_date=datetime(2020, 1, 1))`);
    await emit();
    await expectHeld([]);
    expect(await possible()).toContain("crowded_out");
    await act("serve_in_a_step", { dags: 11 });
    await expectToRun();
    await act("serve_in_a_step", { dags: 10 });
  });

  cause("Airflow accepts each of its commands for Dags that the catalogue names", isUsual, async () => {
    await write(PLAIN);
    const said = Object.entries({ ...sentences, ...dagSentences }).flatMap(([table, entries]) =>
      Object.keys(entries).map((entry) => say(table, entry, { dag_id: name })),
    );
    const [deleting, others] = [true, false].map((wanted) =>
      said.filter((each) => each.includes("dags delete") === wanted),
    );
    expect(await paste(others)).toContain(`airflow dags list-runs ${name}`);
    await paste(deleting);
    expect(await deployment.db.column("SELECT dag_id FROM dag")).not.toContain(name);
  });

  // Last, since the teams stay.
  cause("team", isUsual && version >= "3.3", async () => {
    async function writeInTeams(welcome: string) {
      await restart({ mode: "off" }, { AIRFLOW__CORE__MULTI_TEAM: "False" });
      await write(
        `A = asset(NAME, access_control=sdk.AssetAccessControl(producer_teams=${welcome})); ${PLAIN}`,
      );
      // A parse takes the teams from bundles that are not configured.
      await deployment.db.query(
        "INSERT INTO dag_bundle_team (dag_bundle_name, team_name) SELECT name, name FROM team",
      );
      await deployment.db.query("UPDATE dag SET bundle_name = 'ours' WHERE dag_id = ?", [name]);
      await deployment.db.query("UPDATE dag SET bundle_name = 'theirs' WHERE dag_id = ?", [`${name}_source`]);
      await restart({ mode: "off" }, { AIRFLOW__CORE__MULTI_TEAM: "True" });
      await emit({ producer: `${name}_source` });
    }
    for (const team of ["ours", "theirs"]) {
      await deployment.db.insert("dag_bundle", [{ name: team }]);
      await deployment.db.insert("team", [{ name: team }]);
    }
    await writeInTeams("[]");
    await expectHeld(["team"]);
    await writeInTeams('["theirs"]');
    expect(await newRuns()).toBe(1);
  });
}
