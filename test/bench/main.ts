// npm run bench. docs/reference/performance.md has the method.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { connect, ENGINES } from "../support/connection.js";
import { startServer } from "../support/servers.js";
import { measureLinking, measurePayload, measureScheduler } from "./before-after.js";
import { drawChart } from "./chart.js";
import { measureExplainDag } from "./explain-dag.js";
import { measureListing } from "./listing.js";
import { measureHistory } from "./history.js";
import { measureFanOut, measureInspection } from "./inspection.js";
import { measureDrains, measureLargeRuns } from "./large-runs.js";
import { measureLoops } from "./loop/measure.js";
import { measurePage } from "./page.js";
import { measureProducing } from "./producing.js";
import { measureRecovery } from "./recovery.js";
import { writeReport } from "./report.js";
import { measureSteps } from "./step/measure.js";
import { measureWrites } from "./writes.js";

const SUITES = {
  scheduler: measureScheduler,
  step: (engine, url, settings) => measureSteps(engine, url, { ...settings, capped: false }),
  cappedStep: (engine, url, settings) => measureSteps(engine, url, { ...settings, capped: true }),
  loop: measureLoops,
  largeRuns: measureLargeRuns,
  drains: measureDrains,
  producing: measureProducing,
  linking: measureLinking,
  payload: measurePayload,
  history: measureHistory,
  inspection: measureInspection,
  fanout: measureFanOut,
  explainDag: measureExplainDag,
  listing: measureListing,
  page: measurePage,
  recovery: measureRecovery,
  writes: measureWrites,
};

// Statistics change only when the benchmark asks, and the data fits in memory.
const SERVER_SETTINGS = {
  postgres: ["autovacuum=off", "shared_buffers=1GB", "max_wal_size=8GB"],
  mysql: ["innodb-stats-auto-recalc=0", "innodb-buffer-pool-size=2G", "innodb-redo-log-capacity=1G"],
  sqlite: [],
};

const flags = new Command("npm run bench --")
  .addOption(new Option("--engines <names...>").choices(ENGINES).default(ENGINES))
  .addOption(new Option("--suites <names...>").choices(Object.keys(SUITES)).default(Object.keys(SUITES)))
  .option(
    "--only <text>",
    "in the history, step, cappedStep, loop, largeRuns, drains, producing, recovery and writes suites, only cases whose name has this",
    "",
  )
  .option("--seed <number>", "draws the step suite's shapes", Number, 1)
  .option("--quick", "a tenth of the history, and no run over 10,000 events in the linking suite")
  .option("--out <directory>", "for results.json, results.md and chart.svg", "bench-results")
  .option("--update", "keep the results already there, replacing those measured again")
  .parse()
  .opts();

const scale = flags.quick
  ? { oldEvents: 100_000, sizes: [1000, 10_000] }
  : { oldEvents: 1_000_000, sizes: [1000, 10_000, 50_000, 500_000] };
const machine = `${cpus().length} cores of an ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.versions.node}`;
const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const resultsFile = join(flags.out, "results.json");
const results = flags.update
  ? JSON.parse(readFileSync(resultsFile, "utf8"))
  : {
      setups: {},
      oldEvents: scale.oldEvents,
      ...Object.fromEntries(Object.keys(SUITES).map((suite) => [suite, []])),
    };
if (results.oldEvents !== scale.oldEvents) throw new Error(`${resultsFile} is from another scale`);

function record(suite: string, rows, versions: object) {
  // No table mixes machines, or versions of this package.
  if (results.setups[suite]?.machine !== machine || results.setups[suite].version !== version)
    [results[suite], results.setups[suite]] = [[], { machine, version, versions: {} }];
  Object.assign(results.setups[suite].versions, versions);
  const identity = ({ engine, name, statistics, events, payloadBytes }) =>
    [engine, name, statistics, events, payloadBytes].join();
  results[suite] = [
    ...new Map([...(results[suite] ?? []), ...rows].map((row) => [identity(row), row])).values(),
  ];
}

async function versionOf(engine, url) {
  const db = await connect(engine === "sqlite" ? "sqlite:///:memory:" : url);
  const sql = {
    postgres: "SHOW server_version",
    mysql: "SELECT VERSION()",
    sqlite: "SELECT sqlite_version()",
  };
  return db.value(sql[engine]).finally(db.close);
}

function write() {
  mkdirSync(flags.out, { recursive: true });
  writeFileSync(resultsFile, `${JSON.stringify(results, null, 1)}\n`);
  writeFileSync(join(flags.out, "results.md"), writeReport(results));
  writeFileSync(join(flags.out, "chart.svg"), drawChart(results.linking));
}

const unmeasured = new Set<string>(flags.suites);
for (const engine of flags.engines) {
  const server = await startServer(engine, SERVER_SETTINGS[engine]);
  try {
    const versions = { [engine]: await versionOf(engine, server.url) };
    for (const suite of flags.suites) {
      const rows = await SUITES[suite](engine, server.url, { ...scale, only: flags.only, seed: flags.seed });
      if (rows.length === 0) continue;
      record(suite, rows, versions);
      unmeasured.delete(suite);
      // Now, since a later suite may fail.
      write();
    }
  } finally {
    await server.stop();
  }
}

if (unmeasured.size > 0) {
  throw new Error(
    `Nothing was measured in ${[...unmeasured].join(", ")}. Check --only and --engines, and install Airflow: npm run test:airflow -- --all --install-only`,
  );
}
console.log(writeReport(results));
