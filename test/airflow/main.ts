// npm run test:airflow [-- --all | --releases 3.1.8,3.4.0] [--project postgres] [file filter]
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { installPlugin, installRelease, RELEASES } from "./support/releases.js";

const EVERY_FILE = ["--reporter=default", "--reporter=./test/support/every-file.ts"];

const command = new Command("npm run test:airflow --")
  .description("Tests against real Airflow releases. Other arguments go to vitest.")
  .option("--all", "every release, at full size")
  .option("--releases <list>", "releases, separated by commas", "3.0.6,3.1.8,3.3.2,3.4.0")
  .option("--install-only", "install the releases, and run no test")
  .allowUnknownOption()
  .allowExcessArguments()
  .parse();
const { all, releases, installOnly } = command.opts();

const isEverything = command.args.length === 0 && command.getOptionValueSource("releases") === "default";
const versions = all ? Object.keys(RELEASES) : releases.split(",");
for (const version of versions) {
  if (!/^3\.\d+\.\d+$/.test(version)) command.error(`${version} is not a release such as 3.4.0`);
  installRelease(version);
}
if (installOnly) process.exit(0);

const plugin = mkdtempSync(join(tmpdir(), "asset-link-plugin-"));
installPlugin(plugin);
const { status } = spawnSync(
  "vitest",
  ["run", "--config", "test/airflow/vitest.config.ts", ...(isEverything ? EVERY_FILE : []), ...command.args],
  {
    stdio: "inherit",
    env: {
      ...process.env,
      ASSET_LINK_TEST_PLUGIN: plugin,
      ASSET_LINK_TEST_RELEASES: versions.join(),
      ...(all && { ASSET_LINK_TEST_FULL: "1" }),
    },
  },
);
rmSync(plugin, { recursive: true });
process.exit(status ?? 1);
