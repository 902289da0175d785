// A real Airflow on a database of its own. Files are named from test/airflow, as in "dags/busy.py".
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { migrate } from "../../../src/index.js";
import { dump, restore } from "../../support/client-programs.js";
import { createDatabase } from "../../support/database.js";
import { peakRssMbIn } from "../../support/memory.js";
import { waitFor } from "../../support/wait.js";
import { airflowOn, installPlugin } from "./releases.js";

export const here = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const peakRssMbOf = (pid) => peakRssMbIn(readFileSync(`/proc/${pid}/status`, "utf8"));

/** `{ mode: "off" }` becomes `{ AIRFLOW__ASSET_LINK__MODE: "off" }`. */
export function optionsAsEnvironment(options: object) {
  return Object.fromEntries(
    Object.entries(options).map(([name, value]) => [
      `AIRFLOW__ASSET_LINK__${name.toUpperCase()}`,
      `${value}`,
    ]),
  );
}

/** An empty database, with the Dag file in place. */
export async function deployEmpty(version: string, serverUrl: string, dagFile: string) {
  const database = await createDatabase(serverUrl);
  const airflow = airflowOn(version, database.url);
  const processes = [];
  const pluginDirectory = join(airflow.home, "site");
  Object.assign(airflow.env, {
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "False",
    AIRFLOW__CORE__PARALLELISM: "2",
    // From 3.4 the default is one run for each event.
    AIRFLOW__SCHEDULER__BATCH_ASSET_EVENTS: "True",
    AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME: "0.1",
    PYTHONUNBUFFERED: "1",
  });

  function copyInto(folder: string, file: string) {
    mkdirSync(join(airflow.home, folder), { recursive: true });
    copyFileSync(here(file), join(airflow.home, folder, basename(file)));
  }

  /** Without `plugin` the process cannot even import it, and so is stock Airflow. */
  function start(program: string, args: string[], { plugin = false, options = {}, env = {} } = {}) {
    const logFile = join(airflow.home, `process-${processes.length}.log`);
    const logDescriptor = openSync(logFile, "w");
    const child = spawn(join(airflow.bin, program), args, {
      stdio: ["pipe", logDescriptor, logDescriptor, "pipe"],
      env: {
        ...process.env,
        ...airflow.env,
        PYTHONPATH: [airflow.env.PYTHONPATH, plugin && pluginDirectory].filter(Boolean).join(":"),
        ...optionsAsEnvironment(options),
        ...env,
      },
    });
    closeSync(logDescriptor);
    const exited = once(child, "exit");
    const log = () => readFileSync(logFile, "utf8");
    const isRunning = () => child.exitCode === null && child.signalCode === null;
    const started = {
      child,
      log,
      isRunning,
      /** Like waitFor, but fails at once, with the log, if the process ends. */
      until: (what: string, check, seconds = 300, pauseMs = 100) =>
        waitFor(
          what,
          () => {
            if (!isRunning()) throw new Error(`${args[0]} ended before ${what}\n${log().slice(-8000)}`);
            return check();
          },
          seconds,
          pauseMs,
        ),
      peakRssMb: () => peakRssMbOf(child.pid),
      childrensPeakRssMb: () => {
        const children =
          readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").match(/\d+/g) ?? [];
        return Math.max(0, ...children.map(peakRssMbOf));
      },
      async stop() {
        // Airflow ends its own workers on SIGTERM, but a busy scheduler can miss one.
        child.kill();
        const reminder = setInterval(() => child.kill(), 10_000);
        await exited;
        clearInterval(reminder);
      },
    };
    processes.push(started);
    return started;
  }

  async function stopAll() {
    await Promise.all(processes.map((started) => started.stop()));
  }

  async function remove() {
    await stopAll();
    await database.drop();
    airflow.remove();
  }

  /** Runs a script to its end. Its result comes back in a file, since Airflow logs to standard output. */
  async function drive(script: string, ...args: string[]) {
    const result = join(airflow.home, "result.json");
    await airflow.python([here(script), result, ...args], {
      env: { AIRFLOW__LOGGING__LOGGING_LEVEL: "WARNING" },
    });
    return JSON.parse(readFileSync(result, "utf8"));
  }

  return removedOnFailure(remove, async () => {
    copyInto("dags", dagFile);
    return {
      version,
      url: database.url,
      airflow,
      db: await database.connect(),
      pluginDirectory,
      copyInto,
      drive,
      start,
      startScheduler: (settings) => start("airflow", ["scheduler", "--skip-serve-logs"], settings),
      stopAll,
      remove,
    };
  });
}

/** What the release's own `airflow db migrate` builds, with nothing of ours. It runs once, and is then copied. */
export async function deployStock(version: string, serverUrl: string, dagFile: string) {
  const deployment = await deployEmpty(version, serverUrl, dagFile);
  const { url, db, airflow } = deployment;
  await removedOnFailure(deployment.remove, async () => {
    const server = db.engine === "sqlite" ? "" : await db.value("SELECT VERSION()");
    const template = join(airflow.bin, `../${db.engine}-${server.match(/\d+\.\d+/) ?? "any"}.sql`);
    if (existsSync(template)) return restore(url, readFileSync(template, "utf8"));
    await airflow.cli(["db", "migrate"]);
    // Another test may be writing the same.
    writeFileSync(`${template}.${process.pid}`, await dump(url, ["--skip-add-drop-table"]));
    renameSync(`${template}.${process.pid}`, template);
  });
  return deployment;
}

/** The same, with the Dags parsed, the routines installed and the plugin at hand. */
export async function deploy(version: string, serverUrl: string, dagFile: string, env = {}) {
  const deployment = await deployStock(version, serverUrl, dagFile);
  const { airflow, db } = deployment;
  Object.assign(airflow.env, env);
  return removedOnFailure(deployment.remove, async () => {
    providePlugin(deployment);
    await airflow.cli(["dags", "reserialize"]);
    await migrate(deployment.url);
    const errors = await db.column("SELECT stacktrace FROM import_error");
    if (errors.length) throw new Error(errors.join("\n"));
    return deployment;
  });
}

export function providePlugin({ pluginDirectory }: { pluginDirectory: string }) {
  const shared = process.env.ASSET_LINK_TEST_PLUGIN;
  if (shared) symlinkSync(shared, pluginDirectory);
  else installPlugin(pluginDirectory);
}

function removedOnFailure<Result>(remove: () => Promise<void>, setUp: () => Promise<Result>) {
  return setUp().catch(async (error) => {
    await remove();
    throw error;
  });
}

export type Deployment = Awaited<ReturnType<typeof deployStock>>;
