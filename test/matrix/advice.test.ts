// Each command that advice names is run through a shell, exactly as it is printed. And so is what Airflow's users type.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import dagSentences from "../../sql/catalogue/dag-sentences.json" with { type: "json" };
import sentences from "../../sql/catalogue/sentences.json" with { type: "json" };
import { say } from "../../src/catalogue.js";
import { callAndCommit } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { useAirflow } from "../support/fixture.js";
import { audit, explainDag } from "../support/inspection.js";
import { cli, cliPath, run } from "../support/programs.js";
import { DAG, numbered } from "../support/state.js";

const airflow = useAirflow("3.3");
const bin = mkdtempSync(join(tmpdir(), "asset-link-bin-"));
writeFileSync(join(bin, "asset-link"), `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n`, {
  mode: 0o755,
});
afterAll(() => rmSync(bin, { recursive: true }));

const commandsIn = (text: string) => text.match(/(?<=")asset-link .*?(?="(\.| |$|,))/g) ?? [];
const paste = (command: string) =>
  run("sh", ["-c", command], {
    env: { PATH: `${bin}:${process.env.PATH}`, AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: airflow.url },
  });

/** The commands are the same on every engine. */
describe.runIf(engine === "sqlite")("advice", () => {
  /** Event 1 is skipped, 2 doubled and 3 failed. 4 is stranded, and 9 may be. */
  async function loadFindings() {
    const runs = [
      { id: 1, at: 2, created: 2, events: [2] },
      { id: 2, at: 3, created: 5, events: [2] },
      { id: 3, at: 3.5, created: 5, events: [3], state: "failed" },
    ];
    await airflow.load({ references: [{ asset: 1 }], events: numbered(1, 2, 3, 4, 9), runs });
    await callAndCommit(airflow.db, "tend", "unconsumed", 3600);
  }

  test("every command in the catalogue is accepted", async () => {
    await loadFindings();
    const values = { dag_id: DAG, event_ids: [9, 2, 3, 4] };
    const said = Object.entries({ ...sentences, ...dagSentences }).flatMap(([table, entries]) =>
      Object.keys(entries).map((name) => say(table, name, values)),
    );
    const commands = new Set(said.flatMap(commandsIn));
    expect(commands).toContain(`asset-link requeue --dag ${DAG} --event 2-4,9`);
    for (const command of commands) {
      const { status, stderr } = await paste(command);
      expect([command, [0, 3].includes(status), stderr]).toEqual([command, true, ""]);
    }
  });

  test("each finding's first command closes it, or queues its events", async () => {
    await loadFindings();
    const { findings } = await audit(airflow.url);
    expect(new Set(findings.map(({ kind }) => kind))).toEqual(
      new Set(["skipped", "stranded", "doubled", "failed_run"]),
    );
    for (const { advice } of findings) expect((await paste(commandsIn(advice)[0])).status).toBe(0);
    await airflow.add({ runs: [{ id: 4, at: 10, state: "success", ended: 11 }] });
    await callAndCommit(airflow.db, "unconsumed", 4, false, 3600);
    expect([await airflow.links(4), await summarise(airflow)]).toEqual([[1, 3, 4, 9], []]);
  });

  test("a Dag's name stays text in the shell", async () => {
    const dag = "it's $(exit 9); x";
    await airflow.db.insert("dag", [{ dag_id: dag, is_paused: false, is_stale: false }]);
    await airflow.add({ references: [{ asset: 1, dag }], events: numbered(1) });
    const [{ advice }] = (await audit(airflow.url)).findings;
    expect((await paste(commandsIn(advice)[0])).stdout).toContain(`${dag}: requeued 1 event`);
  });
});

describe("what Airflow's users type", () => {
  const ask = (...args: string[]) => cli(args, { DATABASE_URL: airflow.url });
  const RUN = "asset_triggered__2026-11-01T05:00:01+00:00_x";
  const STATE = {
    references: [{ asset: 1 }],
    events: numbered(1, 2, 3, 4),
    runs: [{ id: 1, at: 1, events: [1], name: RUN }],
  };

  test.runIf(engine === "sqlite").each([
    ["audit -d consumer -o json --kind STRANDED --since 520W", '"count": 3'],
    ["requeue --dag-id consumer --event 2-3 --dry-run", "would requeue 2 events: 2, 3"],
    ["explain consumer", "consumer is held back"],
    ["requeue -d consumer --event 3-2", "A range goes upwards"],
    [`requeue -d consumer --event ${Array(200).fill("1-1000000").join()}`, "at most 1,000,000 ids in all"],
    ["dismiss -d consumer --event 1-600000 --event 600001-1000001", "at most 1,000,000 ids in all"],
    [`requeue -d consumer --event ${"9".repeat(5000)} -o json`, '"code":"AL002"'],
  ])("%s", async (line, expected) => {
    await airflow.load(STATE);
    const { stdout, stderr } = await ask(...line.split(" "));
    expect(stdout + stderr).toContain(expected);
  });

  test("a time in UTC, an encoded run id, and a Dag in the wrong case", async () => {
    await airflow.load(STATE);
    expect((await audit(airflow.url, { since: "2026-11-01 05:00:04 UTC" })).findings).toMatchObject([
      { event_ids: [4] },
    ]);
    expect((await ask("events", "-d", DAG, "--run-id", encodeURIComponent(RUN))).stdout).toMatch(/\n1\t/);
    const suggestion = { code: "AL001", message: expect.stringContaining('did you mean "other"?') };
    await expect(explainDag(airflow.url, "OTHER")).rejects.toMatchObject(suggestion);
    await expect(audit(airflow.url, { dags: ["Other"] })).rejects.toMatchObject(suggestion);
    await expect(explainDag(airflow.url, "a\0b")).rejects.toMatchObject({ code: "AL002" });
    await expect(audit(airflow.url, { dags: ["\udcff"] })).rejects.toMatchObject({ code: "AL002" });
  });

  test("an alias of many assets is summed up, and one that feeds an asset needs no outlet", async () => {
    const ids = Array.from({ length: 11 }, (_, index) => index + 4);
    await airflow.db.insert(
      "asset",
      ids.map((id) => ({ id, name: `a${id}`, uri: `s3://a${id}` })),
    );
    await airflow.db.insert(
      "asset_alias_asset",
      ids.map((asset_id) => ({ alias_id: 1, asset_id })),
    );
    const events = [{ id: 1, aliases: [2] }];
    await airflow.add({
      references: [{ alias: 1 }, { asset: 1 }],
      events,
      runs: [{ id: 1, at: 1, events: [1] }],
    });
    expect((await explainDag(airflow.url, DAG)).possible).toEqual([]);
    expect((await ask("explain", DAG)).stdout).toMatch(
      /\n {2}a1 .*\n {2}alias x1 \(11 assets\): nothing waits; 0 queued; no event yet\n$/,
    );
  });
});
