// An operator in Airflow's own image: no Node, no URL and no --rule.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { run } from "../../support/programs.js";
import { slowTest } from "../support/combinations.js";
import { deploy, here } from "../support/deployment.js";
import { startOperator } from "../support/operator.js";
import { linkedEvents } from "../support/tables.js";

slowTest(
  "an operator audits, explains, requeues and sees the run",
  { usual: { "3.3.2": "sqlite" } },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/days.py");
    onTestFinished(deployment.remove);
    const { airflow, db, pluginDirectory } = deployment;
    const env = { ...airflow.env, PATH: airflow.bin, PYTHONPATH: pluginDirectory };
    const script = [join(airflow.bin, "python"), join(pluginDirectory, "bin/airflow-asset-link")];
    const usual = version < "3.2" ? script : [join(airflow.bin, "airflow"), "asset-link"];
    async function ask(line: string, [program, ...args] = usual, settings = {}) {
      const { status, stdout, stderr } = await run(program, [...args, ...line.split(" "), "--json"], {
        env: { ...env, ...settings },
      });
      expect(stdout, stderr).toMatch(/^[[{]/);
      return [status, JSON.parse(stdout)];
    }

    const operator = await startOperator(deployment);
    await operator.emit("b");
    await operator.settle();
    await operator.pause("capped");
    const missed = [await operator.emit("b"), await operator.emit("b"), await operator.emit("b")];
    await operator.pause("capped", false);

    // What Airflow logs must not get into the answer.
    const [found, audited] = await ask("audit", script, { AIRFLOW__LOGGING__LOGGING_LEVEL: "DEBUG" });
    expect([found, audited]).toMatchObject([3, { findings: [{ dag_id: "capped", event_ids: missed }] }]);
    expect(await ask("explain --dag capped")).toMatchObject([0, { blocked_by: ["not_queued"] }]);

    const result = join(airflow.home, "answers.json");
    await airflow.python([here("drivers/in_a_task.py"), result], { env });
    expect(JSON.parse(readFileSync(result, "utf8"))).toEqual({
      own: {
        findings: audited.findings.map((finding) => ({
          ...finding,
          advice: finding.advice.replace(/"\.$/, ' --since 2020-01-01T00:00:00.000000Z".'),
        })),
      },
      engine: audited,
      mistyped: ["AL002", "AL002", "AL001"],
      mistyped_for_sql: "AL002",
      blocked: "AL008",
      url: audited,
    });

    const [, { dags }] = await ask(`requeue --dag capped --event ${missed[1]} --dry-run`);
    const next_run = version < "3.4" ? missed.slice(0, 2) : [missed[1]];
    expect(dags).toMatchObject([{ requeued: [missed[1]], next_run }]);
    for (const which of [`--event ${missed[1]}`, "--uncertain"]) {
      expect(await ask(`requeue --dag capped ${which}`)).toMatchObject([0, { dry_run: false }]);
      await operator.settle();
    }
    const [first, foreseen, last] = await operator.runs("capped");
    const rest = missed.filter((id) => !next_run.includes(id));
    expect(await linkedEvents(db, foreseen)).toEqual(next_run);
    expect(await ask(`events ${last}`)).toMatchObject([0, rest.map((id) => ({ id }))]);

    // Only inside Airflow can 3.3.0 be told from 3.3.1, which gave a first run its floor.
    const plan = version < "3.4" ? { include_backlog: version < "3.3.1" } : { catchup: false };
    expect(await ask(`explain ${first} ${rest[0]}`)).toMatchObject([
      0,
      { other_dag_run_id: last, arguments: plan },
    ]);
  },
);
