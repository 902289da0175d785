// npm run new-release -- RELEASE [vitest's flags]: records a release's fingerprints, and compares us with stock on it.
import { spawnSync } from "node:child_process";

const COMPARISONS = [
  "differential",
  "behaviour",
  "unbatched",
  "dag-files",
  "callbacks",
  "api-server",
  "faults",
];

function run(script: string, ...args: string[]): void {
  const env = { ...process.env, ASSET_LINK_TEST_FULL: "1" };
  const { status } = spawnSync("npm", ["run", "--silent", script, "--", ...args], { stdio: "inherit", env });
  if (status !== 0) process.exit(status ?? 1);
}

const [release = "", ...flags] = process.argv.slice(2);
if (!/^\d+\.\d+\.\d+$/.test(release)) {
  console.error("Name a release, as in: npm run new-release -- 3.4.2");
  process.exit(2);
}
run("fingerprints", release);
run("test:airflow", "--releases", release, ...COMPARISONS, ...flags);
