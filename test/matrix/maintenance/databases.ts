// A database for each release's shape on one server, and rounds of every call in every state.
import type { Connection } from "../../support/connection.js";
import { engine } from "../../support/context.js";
import { uniqueName } from "../../support/database.js";
import { openAirflow } from "../../support/fixture.js";
import { callerOn, refusalIn } from "./caller.js";
import { callsOf, ROUTINES } from "./calls.js";
import { STATES } from "./states.js";

const COLUMNS = {
  sqlite: `SELECT t.name AS table_name, c.name AS column_name
    FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'`,
  postgres: "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'",
  mysql: `SELECT table_name AS table_name, column_name AS column_name
    FROM information_schema.columns WHERE table_schema = DATABASE()`,
};

/** Airflow's tables that routines write, and all of ours but those that hold the installation. */
const WRITTEN = /^(dagrun_asset_event|asset_dag_run_queue|dag_run|asset_link_(?!migration|statement).*)$/;

const RESTS = ["sweep", "late", "note"].map((name) => `@asset_link_${name}_rests_until`);

/** One query for the rows of the written tables, in the columns that they have now. */
function contentsQuery(db: Connection, columns) {
  const row = { sqlite: "json_array", postgres: "json_build_array", mysql: "JSON_ARRAY" }[db.engine];
  const tables = [...new Set<string>(columns.map(({ table_name }) => table_name))];
  const parts = tables
    .filter((table) => WRITTEN.test(table))
    .map((table) => {
      const own = columns.filter(({ table_name }) => table_name === table);
      const list = own.map(({ column_name }) => `${table}.${column_name}`).join();
      return `SELECT CAST(${row}('${table}', ${list}) AS ${db.engine === "mysql" ? "CHAR" : "TEXT"}) FROM ${table}`;
    });
  return { tables, contents: parts.join(" UNION ALL ") };
}

/** A time that a routine took from the clock differs from round to round. */
function withoutClock(text: string) {
  return text.replace(/(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)?/g, (time, day, second) =>
    Math.abs(Date.parse(`${day}T${second}Z`) - Date.now()) < 7_200_000 ? "now" : time,
  );
}

async function urlWithRights(airflow, rights: string) {
  const [username, password] = [uniqueName(), uniqueName()];
  if (airflow.engine === "mysql") {
    await airflow.db.query(`CREATE USER ${username} IDENTIFIED BY '${password}'`);
    await airflow.db.query(`GRANT EXECUTE, ${rights} ON ${airflow.name}.* TO ${username}`);
  } else {
    await airflow.db.query(`CREATE USER ${username} PASSWORD '${password}'`);
    await airflow.db.query(`GRANT ${rights} ON ALL TABLES IN SCHEMA public TO ${username}`);
  }
  return Object.assign(new URL(airflow.url), { username, password }).href;
}

function raiseLockErrors(db: Connection, errno: number) {
  return db.query(`SET @lock_error = ${errno}, ${RESTS.map((name) => `${name} = NULL`).join()}`);
}

/** Each database has `states`, and each of those has a connection of its own, `db`, for its calls. */
export async function openDatabases(server: string) {
  const databases = [];
  const possible = STATES.filter(({ rights, locked, uncommitted, lockError }) =>
    lockError ? engine === "mysql" : engine !== "sqlite" || !(rights || locked || uncommitted),
  );
  for (const shape of new Set(possible.map(({ shape }) => shape))) {
    const airflow = await openAirflow(shape, { server });
    const states = [];
    for (const state of possible.filter((state) => state.shape === shape)) {
      const db = await airflow.connect(
        state.rights ? await urlWithRights(airflow, state.rights) : airflow.url,
      );
      states.push({ ...state, db, call: callerOn(db) });
    }
    for (const table of states.some(({ lockError }) => lockError) ? ["exception", "scheduler"] : [])
      await airflow.db.query(`CREATE TRIGGER locked_${table} BEFORE INSERT ON asset_link_${table} FOR EACH ROW
        IF @lock_error THEN SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = @lock_error; END IF`);
    const columns = await airflow.db.query(COLUMNS[airflow.engine]);
    databases.push({ ...airflow, ...contentsQuery(airflow.db, columns), states });
  }
  return databases;
}

async function load(database, { rows, first = [] }) {
  await database.load(rows);
  const call = callerOn(database.db);
  await database.db.begin();
  for (const { routine, add, statement, ...args } of first) {
    if (routine) await call({ routine, args: { ...callsOf(routine)[0].args, ...args } });
    else await (add ? database.add(add) : database.db.query(statement));
  }
  await database.db.query("COMMIT");
}

/** What the call returned and left in the tables, or why it was refused. It is then rolled back. */
async function answerTo(call, state, contents: string) {
  if (state.lockError) await raiseLockErrors(state.db, state.lockError);
  await state.db.begin();
  const answer = await state.call(call).then(
    async (returned) => ({
      returned: withoutClock(JSON.stringify(returned)),
      rows: (await state.db.column(contents)).map(withoutClock).sort(),
    }),
    (error) => {
      const refused = refusalIn(error);
      if (!refused || (refused === "denied" && !state.rights) || (refused === "locked" && !state.lockError))
        throw error;
      return { refused };
    },
  );
  await state.db.query("ROLLBACK");
  return answer;
}

/** A statement is prepared again by the first call that reaches it, so each round starts with other arguments. */
function callsIn(round: number) {
  return ROUTINES.map(callsOf).flatMap((calls) =>
    calls.map((_, index) => calls[(index + round) % calls.length]),
  );
}

/** The answers, under a description of each call. */
export async function callEverything(databases, when: string, round = 0) {
  const calls = callsIn(round);
  const answers = {};
  for (const database of databases) {
    for (const state of database.states) {
      await load(database, state);
      await database.db.begin();
      if (state.locked) await database.db.query(`SELECT * FROM ${state.locked} FOR UPDATE`);
      else if (state.uncommitted) await database.add(state.uncommitted);
      else await database.db.query("ROLLBACK");
      for (const call of calls) {
        const name = `${call.routine}(${Object.values(call.args).map(String).join(", ")}) on ${state.shape} with ${state.name}`;
        answers[name] = await answerTo(call, state, database.contents).catch((cause) => {
          throw new Error(`${when}, ${name} failed: ${cause.message}`, { cause });
        });
      }
      if (state.locked || state.uncommitted) await database.db.query("ROLLBACK");
    }
  }
  return answers;
}
