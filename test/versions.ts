// npm run test:versions: the whole matrix on the oldest and newest servers, through PgBouncer, and on Node 24.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { condaBin, projectRoot } from "./support/programs.js";

function succeeds(command: string, env: object, cwd = projectRoot) {
  const ownServers = { ASSET_LINK_TEST_POSTGRES_URL: "", ASSET_LINK_TEST_MYSQL_URL: "", CI: "true" };
  return (
    spawnSync(command, { shell: true, stdio: "inherit", cwd, env: { ...process.env, ...ownServers, ...env } })
      .status === 0
  );
}

const postgres = (version, more = {}) =>
  succeeds("npm test -- --project postgres", { ASSET_LINK_TEST_POSTGRES_VERSION: version, ...more });
const mysql = (version) =>
  succeeds("npm test -- --project mysql", { ASSET_LINK_TEST_MYSQL_VERSION: version });

/** In a copy, because better-sqlite3 is compiled for one Node. */
function onNode(version: string) {
  const bin = condaBin(`nodejs-${version}`, [`nodejs=${version}`]);
  const copy = mkdtempSync(join(tmpdir(), "asset-link-node-"));
  cpSync(projectRoot, copy, {
    recursive: true,
    filter: (path) => !["node_modules", ".git"].includes(basename(path)),
  });
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    npm_config_nodedir: dirname(bin),
    ASSET_LINK_TEST_POSTGRES_VERSION: "17",
  };
  const passed = succeeds("node --version && npm ci && npm test -- --project '!package'", env, copy);
  rmSync(copy, { recursive: true });
  return passed;
}

const COMBINATIONS = {
  "postgres-13": () => postgres("13"),
  "postgres-14": () => postgres("14"),
  "postgres-18": () => postgres("18"),
  pgbouncer: () => postgres("17", { ASSET_LINK_TEST_PGBOUNCER: "1" }),
  "mysql-8.0": () => mysql("8.0"),
  "mysql-9": () => mysql("9"),
  "node-24": () => onNode("24"),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(COMBINATIONS);
if (!chosen.every((name) => name in COMBINATIONS))
  throw new Error(`Choose from ${Object.keys(COMBINATIONS).join(", ")}`);
const outcomes = chosen.map((name) => ({ name, passed: COMBINATIONS[name]() }));
console.table(outcomes);
process.exitCode = outcomes.every(({ passed }) => passed) ? 0 : 1;
