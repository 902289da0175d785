// Databases as earlier releases left them, from those commits' own migrations.
import { execFileSync, spawnSync } from "node:child_process";
import { render } from "../../src/db/template.js";
import { pipeIntoClient } from "./client-programs.js";
import { engineOf } from "./connection.js";
import { projectRoot } from "./programs.js";

export const RELEASED = ["164c080", "49998b7", "acccf62", "e0e84c7"];

export const git = (...args: string[]) => execFileSync("git", args, { cwd: projectRoot, maxBuffer: 2 ** 28 });

/** A shallow clone cannot test upgrades. */
export const hasHistory =
  spawnSync("git", ["cat-file", "-e", RELEASED[0]], { cwd: projectRoot }).status === 0;
if (!hasHistory) console.error("!! SKIPPED the tests of upgrades: this checkout lacks the released commits");

export function releasedMigrations(engine: string, release: string) {
  const paths = String(git("ls-tree", "--name-only", release, `migrations/${engine}/`)).match(/.+\.sql/g);
  return paths.map((path) => ({
    name: /\w+(?=\.sql)/.exec(path)[0],
    sql: String(git("show", `${release}:${path}`)),
  }));
}

/** Runs each of a release's migrations in turn, as it did itself. */
export async function installReleased(url: string, release = RELEASED[0]) {
  const engine = engineOf(url);
  const migrations = releasedMigrations(engine, release);
  const script = render(engine, "install.script", {
    use_schema: "",
    newest: migrations.at(-1).name,
    routines: migrations.map(({ sql }) => sql).join("\n"),
    records: migrations.map(({ name }) => `${render(engine, "install.record", { name })};`).join("\n"),
  });
  const { status, stderr } = await pipeIntoClient(url, script);
  if (status !== 0) throw new Error(stderr);
}

export const RECORD_TABLES = [
  "asset_link_dismissal",
  "asset_link_exception",
  "asset_link_failed_run",
  "asset_link_gap",
  "asset_link_mark",
  "asset_link_pause",
  "asset_link_progress",
  "asset_link_scheduler",
  "asset_link_seen_pause",
  "asset_link_unqueued",
];
