// What can be said of the plugin with no Airflow installed.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { installPlugin } from "../airflow/support/releases.js";
import { output, projectRoot } from "../support/programs.js";

const source = join(projectRoot, "clients/airflow/src");
const read = (file: string) => readFileSync(join(source, "airflow_asset_link", file), "utf8");
const FEATURE_FOLDERS = ["linking", "task_start", "callbacks", "listing", "producing", "page", "fetching"];

test("on a real patch release that it has no record of, a feature stands aside only for its own reasons", async () => {
  const script = `
import json, fingerprints as script
record = script.fingerprints.recorded()
print(json.dumps({str(each): list(script.changes(each, record)) for each in record if each.patch}))`;
  const installed = mkdtempSync(join(tmpdir(), "asset-link-plugin-"));
  onTestFinished(() => rmSync(installed, { recursive: true }));
  installPlugin(installed);
  const env = { PYTHONPATH: `${installed}:${join(projectRoot, "scripts")}` };
  const steps: Record<string, string[]> = JSON.parse(await output("python3", ["-c", script], { env }));
  const known = Object.keys(steps).slice(0, 19);
  const asideOn = (feature: string) => known.filter((release) => steps[release].includes(feature));
  expect(known.at(-1)).toBe("3.4.1");
  expect(asideOn("linking")).toEqual(["3.0.5", "3.1.7", "3.2.1", "3.3.1"]);
  const others = ["task_start", "callbacks", "inlet_events", "rest_api", "producing", "page", "fetching"];
  expect(others.map((feature) => asideOn(feature).length)).toEqual([7, 10, 2, 3, 10, 6, 1]);
});

test.each(FEATURE_FOLDERS)("%s imports no other feature", (folder) => {
  const files = readdirSync(join(source, "airflow_asset_link", folder)).filter((name) =>
    name.endsWith(".py"),
  );
  const imported = files.flatMap(
    (name) => read(join(folder, name)).match(/(?<=from airflow_asset_link\.)\w+/g) ?? [],
  );
  expect(imported).toContain("compat");
  expect(imported.filter((name) => name !== folder && FEATURE_FOLDERS.includes(name))).toEqual([]);
});

test("the entry points import only Airflow's public modules", () => {
  const entryPoints = ["plugin.py", "provider.py", "options.py"].map(read).join("\n");
  expect(entryPoints.match(/(?<=^\s*(from|import) )airflow\b[\w.]*/gm)).toEqual([
    "airflow.listeners",
    "airflow.plugins_manager",
    "airflow.configuration",
  ]);
});
