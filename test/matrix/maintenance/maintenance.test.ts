// Every routine gives the same answers on the same connection after a backup and the like.
// A server prepares a routine's statements again then, by code that a fresh connection never runs, and MySQL has crashed in it.
import { expect, test } from "vitest";
import { engine } from "../../support/context.js";
import { mysqlBin } from "../../support/programs.js";
import { startServer } from "../../support/servers.js";
import { ROUTINES } from "./calls.js";
import { CHORES } from "./chores.js";
import { callEverything, openDatabases } from "./databases.js";
import { traced } from "./tracing.js";

// Each takes minutes, so 9 runs only at full size, or where the whole matrix runs on it.
const takesNine =
  process.env.ASSET_LINK_TEST_FULL || process.env.ASSET_LINK_TEST_MYSQL_VERSION?.startsWith("9");
const MYSQL_VERSIONS = ["8.0", "8.4", ...(takesNine ? ["9"] : [])];

function isAvailable(version: string) {
  try {
    return Boolean(mysqlBin(version));
  } catch (error) {
    if (process.env.CI) throw error;
    console.error(
      `${"!".repeat(80)}\n!! SKIPPED maintenance on MySQL ${version}: ${error.message}\n${"!".repeat(80)}`,
    );
    return false;
  }
}

/** On a server of its own. A crash would fail other tests, and their CREATE PROCEDURE would empty every connection's cache. */
async function withDatabases(version: string | undefined, work) {
  const server = await startServer(engine, [], version);
  try {
    const databases = await openDatabases(server.url);
    await work(databases);
    for (const { db } of databases.flatMap((database) => [database, ...database.states])) await db.close();
  } finally {
    await server.stop();
  }
}

async function expectSameAnswers(databases, version?: string) {
  const before = await callEverything(databases, "At first");
  const answered = Object.keys(before).filter((call) => !before[call].refused);
  expect(new Set(answered.map((call) => call.split("(")[0]))).toEqual(new Set(ROUTINES));
  for (const [round, [name, chore]] of Object.entries(CHORES[engine]).entries()) {
    await Promise.all(databases.map((database) => chore(database, version)));
    expect(await callEverything(databases, `After ${name}`, round), `after ${name}`).toEqual(before);
  }
  return before;
}

async function expectEveryStatementToRun(databases, answers) {
  let statements;
  for (const { db } of databases) {
    statements = [];
    for (const routine of ROUTINES) {
      const [shown] = await db.query(`SHOW CREATE PROCEDURE asset_link_${routine}`);
      const copy = traced(routine, shown["Create Procedure"]);
      await db.query(`DROP PROCEDURE asset_link_${routine}`);
      await db.query(copy.sql);
      expect(copy.statements, routine).not.toEqual([]);
      statements.push(...copy.statements);
    }
  }
  expect(await callEverything(databases, "With tracing"), "with tracing").toEqual(answers);
  const variables = statements.map(({ variable }) => variable).join();
  for (const { db } of databases.flatMap(({ states }) => states)) {
    const [ran] = await db.query(`SELECT ${variables}`);
    statements = statements.filter(({ variable }) => !ran[variable]);
  }
  const unreached = statements.map(({ place }) => place);
  if (unreached.length > 0)
    expect.fail(`No call reaches these; add a state to states.ts:\n${unreached.join("\n")}`);
}

if (engine === "mysql") {
  for (const version of MYSQL_VERSIONS) {
    const traces = version === "8.4";
    test.runIf(isAvailable(version))(
      `on MySQL ${version}, maintenance changes no answer${traces ? ", and the calls reach every statement" : ""}`,
      () =>
        withDatabases(version, async (databases) => {
          const answers = await expectSameAnswers(databases, version);
          if (traces) await expectEveryStatementToRun(databases, answers);
        }),
      600_000,
    );
  }
} else {
  test("maintenance changes no answer", () => withDatabases(undefined, expectSameAnswers));
}
