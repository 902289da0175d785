// A database that version 0.2.0's own plugin wrote is upgraded, while that plugin's scheduler goes on.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { audit, dismissals, migrate, uninstall } from "../../../src/index.js";
import { callAndCommit } from "../../support/callers.js";
import { engine, serverUrl } from "../../support/context.js";
import { git, hasHistory, installReleased } from "../../support/released.js";
import { describeReleases } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { fullSize } from "../support/selection.js";
import { type Operator, startOperator } from "../support/operator.js";
import { installPlugin } from "../support/releases.js";
import { clearRunsAndEvents, pauseAllBut } from "../support/tables.js";

const RELEASED = "acccf62";
const DAGS = ["single", "aliased"];

const essence = (findings) =>
  findings.map(({ kind, dag_id, certain, event_ids }) => ({ kind, dag_id, certain, event_ids }));

function testRelease(version: string) {
  let deployment: Deployment;
  let old: Operator, current: Operator;

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/days.py");
    const [checkout, site] = ["released", "released-site"].map((name) => join(deployment.airflow.home, name));
    mkdirSync(checkout);
    const archive = git("archive", RELEASED);
    execFileSync("tar", ["x"], { cwd: checkout, input: archive });
    installPlugin(site, checkout);
    const start = (program, args) => deployment.start(program, args, { env: { PYTHONPATH: site } });
    [old, current] = await Promise.all([startOperator({ ...deployment, start }), startOperator(deployment)]);
    await pauseAllBut(deployment, ...DAGS);
  });
  afterAll(() => deployment?.remove());

  test.each(["stock", "unconsumed"])(
    "under the %s rule it keeps its findings, and repeats nothing",
    async (rule) => {
      const { db, url } = deployment;
      await clearRunsAndEvents(deployment);
      await uninstall(url);
      await installReleased(url, RELEASED);
      await old.restart({ rule });
      const emit = () => old.emit("a", { aliases: ["feed"] });
      const loop = (scheduler = old) => scheduler.act("end_runs").then(scheduler.createRuns);

      for (let run = 0; run < 21; run++) {
        await emit().then(() => loop());
        if (run % 8 === 3)
          await old.act("emit_late", { asset: "a", stalls_before: "write", overtaken_by: ["a"] });
      }
      // The record folds lists into stretches once they are an hour old.
      const earlier = { postgres: "made_at - INTERVAL '2 hours'", mysql: "made_at - INTERVAL 2 HOUR" }[
        engine
      ];
      await db.query(
        `UPDATE asset_link_run SET made_at = ${earlier ?? "datetime(made_at, '-2 hours') || substr(made_at, 20)"}`,
      );
      for (let run = 0; run < 3; run++) await emit().then(() => loop());
      expect(Number(await db.value("SELECT COUNT(*) FROM asset_link_stretch"))).toBeGreaterThan(0);
      for (const dag of DAGS) {
        const runs = await old.runs(dag);
        // Airflow's window would repeat the last run's events.
        for (const run of [runs[1], runs.at(rule === "stock" ? -2 : -1)]) await old.act("delete", { run });
      }
      const [waiting, dismissed] = [await emit(), await emit()];
      const skipped = (await old.act("audit")).find(({ kind }) => kind === "skipped")?.event_ids ?? [];
      expect(skipped.length > 1).toBe(rule === "stock");
      await callAndCommit(
        db,
        "dismiss",
        "single",
        JSON.stringify([dismissed, ...skipped.slice(0, 1)]),
        "why",
        false,
      );
      const findings = essence(await old.act("audit"));

      await migrate(url);
      expect(
        essence((await audit(url, { rule: rule === "stock" ? "window" : "unconsumed" })).findings),
      ).toEqual(findings);
      expect((await dismissals(url, "single")).dismissals).toMatchObject([
        { note: "why", event_ids: [...skipped.slice(0, 1), dismissed] },
      ]);

      await loop();
      const later = [waiting, await emit()];
      await loop();
      later.push(await emit(), await emit());
      await current.restart({});
      for (let pass = 0; pass < 2; pass++) await loop(current);
      // This brings the old operator's record up to date.
      await old.act("end_runs");
      const times = (dag: string, ids: number[]) => ids.map((id) => old.timesConsumed(dag, id));
      for (const dag of DAGS) {
        expect(times(dag, later), dag).toEqual([1, 1, 1, 1]);
        expect(Math.max(...times(dag, await db.column("SELECT id FROM asset_event"))), dag).toBe(1);
      }
      expect(times("single", skipped)).not.toContain(1);
      if (rule === "unconsumed") expect(times("single", [dismissed])).toEqual([0]);
    },
  );
}

describeReleases(testRelease, (version) => hasHistory && (fullSize ? version < "3.4" : version === "3.1.8"));
