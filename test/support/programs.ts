// Finds the programs that tests run, and fetches missing ones from conda-forge.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const projectRoot = fileURLToPath(new URL("../..", import.meta.url));

/** Not in the home directory: under root, PostgreSQL runs as nobody, who cannot enter it. */
export function cacheDirectory(...parts: string[]) {
  const root = process.env.ASSET_LINK_TEST_CACHE ?? `/var/tmp/airflow-asset-link-${process.getuid()}`;
  mkdirSync(root, { recursive: true, mode: 0o755 });
  if (statSync(root).uid !== process.getuid()) {
    throw new Error(`${root} belongs to another user; set ASSET_LINK_TEST_CACHE`);
  }
  return join(root, ...parts);
}

export function findProgram(name: string) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, name))
    .find((path) => existsSync(path));
}

/**
 * Returns the bin directory of a cached conda-forge environment.
 * Two test processes may ask at once, and an install may be interrupted. An environment cannot be
 * moved, so each install has a directory of its own, and the first to finish is linked into place.
 */
export function condaBin(name: string, packages: string[]) {
  const link = cacheDirectory("conda", name);
  if (!existsSync(link)) {
    if (!findProgram("micromamba")) throw new Error(`${name} is not installed, and neither is micromamba`);
    console.error(`Installing ${name} from conda-forge into ${link}`);
    const prefix = `${link}-${randomBytes(4).toString("hex")}`;
    const channel = ["--override-channels", "-c", "conda-forge"];
    try {
      execFileSync("micromamba", ["create", "-q", "-y", "-p", prefix, ...channel, ...packages]);
      symlinkSync(prefix, link);
    } catch (error) {
      rmSync(prefix, { recursive: true, force: true });
      if (!existsSync(link)) throw error;
    }
  }
  return join(realpathSync(link), "bin");
}

export function postgresBin() {
  const version = process.env.ASSET_LINK_TEST_POSTGRES_VERSION;
  if (!version) {
    const initdb = findProgram("initdb");
    const installed = initdb
      ? dirname(realpathSync(initdb))
      : spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim();
    if (installed && existsSync(join(installed, "initdb"))) return installed;
  }
  return condaBin(`postgresql-${version ?? 17}`, [`postgresql=${version ?? 17}`]);
}

export function mysqlBin(requested = process.env.ASSET_LINK_TEST_MYSQL_VERSION) {
  const mysqld = findProgram("mysqld");
  if (!requested && mysqld && !execFileSync(mysqld, ["--version"]).includes("MariaDB")) {
    return dirname(mysqld);
  }
  const version = requested ?? "8.4";
  return condaBin(`mysql-${version}`, [`mysql-server=${version}`, `mysql-client=${version}`]);
}

/** Runs a program to its end without blocking the event loop, whatever its exit status. */
export async function run(program: string, args: string[], { input = "", env = {}, cwd = undefined } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, stdout, stderr };
}

/** Like `run`, but returns standard output and throws unless the program succeeds. */
export async function output(program: string, args: string[], options = {}) {
  const { status, stdout, stderr } = await run(program, args, options);
  if (status !== 0)
    throw new Error(`${program} exited with ${status}\n${stdout.slice(-4000)}\n${stderr.slice(-8000)}`);
  return stdout;
}

export const cliPath = join(projectRoot, "dist/cli/main.js");

/** Runs the built command line, with no database inherited from the environment. */
export function cli(args: string[], env = {}) {
  const names = Object.keys(process.env).filter((name) => /^(AIRFLOW_|DATABASE_URL$)/.test(name));
  const inherited = {
    ...Object.fromEntries(names.map((name) => [name, undefined])),
    AIRFLOW_CONFIG: devNull,
  };
  return run(process.execPath, [cliPath, ...args], { env: { ...inherited, ...env } });
}
