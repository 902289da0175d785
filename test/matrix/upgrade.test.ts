// A rehearsal of the next version: change a routine in a copy, generate its migration, and upgrade.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { linkWindow, migrate } from "../../src/index.js";
import { readMigrations } from "../../src/install/shipped.js";
import { engine } from "../support/context.js";
import { freshAirflow } from "../support/fixture.js";
import { output, projectRoot } from "../support/programs.js";
import { numbered } from "../support/state.js";

test("a changed routine gets a new migration, which upgrades today's install in place", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "asset-link-next-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const path of ["package.json", "src", "scripts", "sql", "migrations"]) {
    cpSync(join(projectRoot, path), join(cwd, path), { recursive: true });
  }
  symlinkSync(join(projectRoot, "node_modules"), join(cwd, "node_modules"));
  const runScript = (...args: string[]) => output(process.execPath, ["--import", "tsx", ...args], { cwd });
  const template = join(cwd, "sql/model/runs.sql");
  writeFileSync(
    template,
    readFileSync(template, "utf8").replace("is not asset-triggered", "is of the wrong type"),
  );
  await runScript("scripts/generate-migrations.ts");

  const airflow = await freshAirflow("3.1");
  const runs = [
    { id: 1, at: 1 },
    { id: 2, at: 1, type: "manual" },
  ];
  await airflow.add({ references: [{ asset: 1 }], events: numbered(1), runs });
  await linkWindow(airflow.url, 1, true);
  const next = async (command) =>
    JSON.parse(await runScript("src/cli/main.ts", command, "--json", "--url", airflow.url));

  const names = ["_capped$", "_unconsumed$", "_window$"].map((name) => expect.stringMatching(name));
  expect(await next("migrate")).toEqual({ applied: names, restored: [] });
  expect(readdirSync(join(cwd, "migrations", engine))).toHaveLength(readMigrations(engine).length);
  expect((await next("status")).migrations.applied).toHaveLength(readMigrations(engine).length + 3);
  await expect(linkWindow(airflow.url, 2, true)).rejects.toThrow("is of the wrong type");
  expect(await linkWindow(airflow.url, 1, true)).toEqual({ linked: 0, consumed: 1 });
  await expect(migrate(airflow.url)).rejects.toMatchObject({ code: "AL006" });
});
