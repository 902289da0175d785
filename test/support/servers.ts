// Private, throw-away database servers on loopback.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect, type Engine } from "./connection.js";
import { findProgram, mysqlBin, output, postgresBin } from "./programs.js";
import { waitFor } from "./wait.js";

// PostgreSQL and PgBouncer refuse to run as root.
const UNPRIVILEGED = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as { port: number };
  await once(probe.close(), "close");
  return port;
}

function scratchDirectory(name: string, owner: { uid?: number; gid?: number } = {}) {
  const directory = mkdtempSync(join(tmpdir(), `asset-link-${name}-`));
  if (owner.uid) chownSync(directory, owner.uid, owner.gid);
  return directory;
}

async function supervise({ url, directory, program, args, stopSignal, options }) {
  const log = join(directory, "server.log");
  let child;
  const running = () => child.exitCode === null && child.signalCode === null;
  const end = async (signal) => {
    if (running() && child.kill(signal)) await once(child, "exit");
  };
  const stopAtExit = () => child.kill(stopSignal);
  const answers = async () => {
    if (!running()) throw new Error(`${program} stopped:\n${readFileSync(log, "utf8")}`);
    const connection = await connect(url).catch(() => undefined);
    await connection?.close();
    return connection;
  };
  const start = async () => {
    const file = openSync(log, "a");
    child = spawn(program, args, { ...options, cwd: directory, stdio: ["ignore", file, file] });
    await waitFor(`${program} to start`, answers, 180);
  };
  process.once("exit", stopAtExit);
  await start();
  return {
    url,
    directory,
    /** Ends the server with no clean shutdown, then starts it again on the same data. */
    async crashAndRestart() {
      await end(stopSignal);
      await start();
    },
    async stop() {
      process.off("exit", stopAtExit);
      await end(stopSignal);
      rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

async function startPostgres(settings: string[]) {
  const bin = postgresBin();
  const directory = scratchDirectory("postgres", UNPRIVILEGED);
  const [port, password] = [await freePort(), randomBytes(12).toString("hex")];
  writeFileSync(join(directory, "password"), password);
  const initdb = "-D data -U postgres --pwfile password -A scram-sha-256 -E UTF8 --locale C --no-sync";
  execFileSync(join(bin, "initdb"), initdb.split(" "), { ...UNPRIVILEGED, cwd: directory });
  const all = [
    "listen_addresses=127.0.0.1",
    "timezone=UTC",
    "fsync=off",
    "shared_buffers=256MB",
    ...settings,
  ];
  return supervise({
    url: `postgresql://postgres:${password}@127.0.0.1:${port}/postgres`,
    directory,
    program: join(bin, "postgres"),
    args: ["-D", "data", "-p", `${port}`, "-k", directory, ...all.flatMap((setting) => ["-c", setting])],
    // Every backend dies at once, with no checkpoint. SIGKILL would leave the backends running.
    stopSignal: "SIGQUIT",
    options: UNPRIVILEGED,
  });
}

async function startMysql(settings: string[], version?: string) {
  const program = join(mysqlBin(version), "mysqld");
  const directory = scratchDirectory("mysql");
  const [port, password] = [await freePort(), randomBytes(12).toString("hex")];
  const common = [
    "--no-defaults",
    `--datadir=${directory}/data`,
    ...(UNPRIVILEGED.uid ? ["--user=root"] : []),
  ];
  await output(program, [...common, "--initialize-insecure", "--innodb-flush-method=nosync"]);
  writeFileSync(join(directory, "init.sql"), `ALTER USER root@localhost IDENTIFIED BY '${password}';`);
  const all = [
    "bind-address=127.0.0.1",
    `port=${port}`,
    `socket=${directory}/mysql.sock`,
    "mysqlx=0",
    `init-file=${directory}/init.sql`,
    "character-set-server=utf8mb4",
    "collation-server=utf8mb4_unicode_ci",
    "log-bin",
    "sync-binlog=0",
    "innodb-flush-log-at-trx-commit=2",
    "innodb-flush-method=nosync",
    "innodb-doublewrite=0",
    "innodb-buffer-pool-size=256M",
    ...settings,
  ];
  return supervise({
    url: `mysql://root:${password}@127.0.0.1:${port}/mysql`,
    directory,
    program,
    args: [...common, ...all.map((setting) => `--${setting}`)],
    stopSignal: "SIGKILL",
    // Makes time_zone = 'SYSTEM' a daylight-saving zone without loading the zone tables.
    options: { env: { ...process.env, TZ: "America/New_York" } },
  });
}

/** Starts a server of our own. `settings` are `name=value` server options. SQLite's is a directory. */
export async function startServer(engine: Engine, settings: string[] = [], mysqlVersion?: string) {
  if (engine === "postgres") return startPostgres(settings);
  if (engine === "mysql") return startMysql(settings, mysqlVersion);
  const directory = scratchDirectory("sqlite");
  return {
    url: `sqlite:///${directory}`,
    directory,
    stop: async () => rmSync(directory, { recursive: true }),
  };
}

/** The server that the environment names, else one of our own. */
export async function obtainServer(engine: Engine) {
  const url = process.env[`ASSET_LINK_TEST_${engine.toUpperCase()}_URL`];
  // By default one test's queries push another's tables out of MySQL's cache. InnoDB then forgets
  // how many rows they have gained since their last sample, and a test that counts reads fails by chance.
  const settings = engine === "mysql" ? ["table-open-cache=9000", "table-open-cache-instances=1"] : [];
  return url ? { url, stop: async () => {} } : startServer(engine, settings);
}

/** PgBouncer in transaction mode, in front of every database of a PostgreSQL server. */
export async function startPgBouncer(serverUrl: string) {
  const program = findProgram("pgbouncer");
  if (!program) throw new Error("pgbouncer is not on the PATH");
  const directory = scratchDirectory("pgbouncer", UNPRIVILEGED);
  const server = new URL(serverUrl);
  const pooled = Object.assign(new URL(serverUrl), { host: `127.0.0.1:${await freePort()}` });
  writeFileSync(join(directory, "users"), `"${server.username}" "${decodeURIComponent(server.password)}"\n`);
  const configuration = `
[databases]
* = host=${server.hostname} port=${server.port || 5432}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${pooled.port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
auth_user = ${server.username}
pool_mode = transaction
server_round_robin = 1
server_idle_timeout = 5
`;
  writeFileSync(join(directory, "pgbouncer.ini"), configuration);
  const args = ["pgbouncer.ini"];
  return supervise({
    url: pooled.href,
    directory,
    program,
    args,
    stopSignal: "SIGKILL",
    options: UNPRIVILEGED,
  });
}
