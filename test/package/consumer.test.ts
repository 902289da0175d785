// The package as others get it: installed outside the checkout, from a tarball and from git.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { output, projectRoot } from "../support/programs.js";
import { scratch, snapshot } from "./snapshot.js";

const CONSUMER = `
import { AssetLinkError, type LinkResult, link, dismiss, requeue, transaction } from "airflow-asset-link";

export async function linkOrExplain(url: string): Promise<number | string> {
  try {
    const result: LinkResult = await transaction(url, (tx) => link(tx, { dagId: "consumer", runId: "first" }));
    // @ts-expect-error The types are real, not any.
    await link(url, "1");
    return result.linked;
  } catch (error) {
    return error instanceof AssetLinkError ? error.code : "other";
  }
}

export async function mend(url: string): Promise<void> {
  const dagId = "consumer";
  await requeue(url, { all: true }, { dryRun: true });
  await requeue(url, { dagId, eventIds: [1], uncertain: true });
  await requeue(url, { dagId, again: true, failed: true, until: "1h" });
  await requeue(url, { dagId, again: true, since: "7d" });
  // @ts-expect-error Every Dag, and one.
  await requeue(url, { all: true, dagId });
  // @ts-expect-error Only a replay takes failed events.
  await requeue(url, { dagId, failed: true });
  // @ts-expect-error A replay of nothing.
  await requeue(url, { dagId, again: true });
  // @ts-expect-error No such fate.
  await requeue(url, { dagId, again: true, fate: "late" });
  // @ts-expect-error A dismissal of nothing.
  await dismiss(url, { dagId });
}`;

/** Offers the checkout's build of better-sqlite3 as a prebuilt one, or each install might compile it for a minute. */
async function prebuiltSqlite() {
  const [built, folder] = [join(projectRoot, "node_modules/better-sqlite3"), scratch()];
  const { version } = JSON.parse(readFileSync(join(built, "package.json"), "utf8"));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-linux-${process.arch}.tar.gz`;
  await output("tar", ["-czf", join(folder, name), "build/Release/better_sqlite3.node"], { cwd: built });
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

const SOURCES = {
  async "a tarball"() {
    const cwd = await snapshot();
    await output("npm", ["ci", "--ignore-scripts"], { cwd });
    return join(cwd, (await output("npm", ["pack", "--silent"], { cwd })).trim());
  },
  "a git URL": async () => `git+file://${await snapshot()}`,
};

// npm packs a git URL as it would a tarball, so by default that one stands for both.
test.each(process.env.ASSET_LINK_TEST_FULL ? Object.keys(SOURCES) : ["a git URL"])(
  "from %s, demo runs and a TypeScript consumer compiles",
  { timeout: 900_000 },
  async (source) => {
    const cwd = scratch();
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    writeFileSync(join(cwd, "consumer.ts"), CONSUMER);
    await output("npm", ["install", "--no-audit", await SOURCES[source]()], {
      cwd,
      env: await prebuiltSqlite(),
    });

    expect(await output(join(cwd, "node_modules/.bin/asset-link"), ["demo"], { cwd })).toContain(
      "Linked 50,000 events",
    );
    const compile = [
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2022",
      "--lib",
      "es2022",
      "consumer.ts",
    ];
    await output(join(projectRoot, "node_modules/.bin/tsc"), compile, { cwd });
    expect(existsSync(join(cwd, "node_modules/@types/pg"))).toBe(false);
    const use = 'console.log(await (await import("./consumer.js")).linkOrExplain("sqlite:///missing.db"))';
    expect(await output(process.execPath, ["--input-type=module", "-e", use], { cwd })).toBe("AL008\n");
  },
);
