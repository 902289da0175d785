// Databases as earlier releases left them. test/package/migrations.test.ts shows that these files are the ones released.
import { render } from "../../src/db/template.js";
import { readMigrations } from "../../src/install/shipped.js";
import { pipeIntoClient } from "./client-programs.js";
import { engineOf } from "./connection.js";

/** For each release, how many migrations it had, and the SHA-256 of its migrations/SHA256SUMS. */
export const RELEASED = {
  "164c080": { migrations: 5, sums: "4fe424752caee836b5cbb00c9a3e1be9f868897daa43690efc500375f52aeb5d" },
  "49998b7": { migrations: 14, sums: "ed91f0b689a0b8cb8eb965c5d3e096ed987f78bc936727356ed92c4b14cbcf83" },
};

/** Runs each of a release's migrations in turn, as it did itself. */
export async function installReleased(url: string, release: keyof typeof RELEASED = "164c080") {
  const engine = engineOf(url);
  const migrations = readMigrations(engine).slice(0, RELEASED[release].migrations);
  const script = render(engine, "install.script", {
    use_schema: "",
    names: migrations.map(({ name }) => `'${name}'`).join(),
    routines: migrations.map(({ sql }) => sql).join("\n"),
    records: migrations.map(({ name }) => `${render(engine, "install.record", { name })};`).join("\n"),
  });
  const { status, stderr } = await pipeIntoClient(url, script);
  if (status !== 0) throw new Error(stderr);
}

/** No release has had these yet. */
export const RECORD_TABLES = ["asset_link_run", "asset_link_stretch", "asset_link_dismissal"];
