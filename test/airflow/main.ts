// npm run test:airflow [-- --all | --releases 3.1.8,3.4.0] [--project postgres] [file filter]
import { spawnSync } from "node:child_process";
import { Command } from "commander";
import { installRelease, RELEASES } from "./releases.js";

const command = new Command("npm run test:airflow --")
  .description("Tests against real Airflow releases. Other arguments go to vitest.")
  .option("--all", "every release, at full size")
  .option("--releases <list>", "releases, separated by commas", "3.0.6,3.1.8,3.3.2,3.4.0")
  .allowUnknownOption()
  .allowExcessArguments()
  .parse();
const { all, releases } = command.opts();

const versions = all ? Object.keys(RELEASES) : releases.split(",");
for (const version of versions) {
  if (!/^3\.\d+\.\d+$/.test(version)) command.error(`${version} is not a release such as 3.4.0`);
  installRelease(version);
}
const { status } = spawnSync(
  "vitest",
  ["run", "--config", "test/airflow/vitest.config.ts", ...command.args],
  {
    stdio: "inherit",
    env: {
      ...process.env,
      ASSET_LINK_TEST_RELEASES: versions.join(),
      ...(all && { ASSET_LINK_TEST_FULL: "1" }),
    },
  },
);
process.exit(status ?? 1);
