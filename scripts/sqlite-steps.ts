// SQLite has no variables and no IF, so the procedural SQL in sql/routines becomes plain steps here.
// The variables become the columns of a temporary table of one row. An IF becomes one more variable,
// and a condition on each statement inside it.
import { createHash } from "node:crypto";
import { render, splitOpeningComment } from "../src/db/template.js";
import { closingOf, codeOf, splitAtTopLevel, topLevelOf } from "./sql-text.js";

const VARIABLE = /\bv_\w+/g;
const OPENING_IF = /^IF (.*?) THEN\n/s;
const ASSIGNMENT = /^(?<query>.*)\sINTO (?<variables>v_[\w,\s]+)$/s;
const INSERTION = /^(?<into>INSERT[^)]*\))\n(?<rows>.*?)(?<onConflict>\n\s*ON CONFLICT.*)?$/s;

interface Step {
  sql: string;
  /** The variables that take the query's row. */
  into?: string;
  /** The variable of the IF that it stands in. */
  onlyIf?: string;
}

const withoutComment = (sql: string): string =>
  splitOpeningComment(sql.replace(/^\s+(?=--)/gm, "").trim())[1];

/** SQLite would find all the rows before it tested the flag in a WHERE. At LIMIT 0 it reads nothing, and -1 is no limit. */
const limitUnless = (flag: string): string => `LIMIT -${flag}`;

/** SQLite has that function only from 3.44. The last call has no other inside it. */
function withoutConcat(sql: string): string {
  const start = codeOf(sql).lastIndexOf("CONCAT(");
  if (start < 0) return sql;
  const rest = sql.slice(start + "CONCAT".length);
  const end = closingOf(rest);
  const joined = splitAtTopLevel(rest.slice(1, end), ",").join(" ||");
  return withoutConcat(`${sql.slice(0, start)}(${joined}${rest.slice(end)}`);
}

function parse(statements: string[]): Step[] {
  const steps: Step[] = [];
  const openIfs: string[] = [];
  for (const statement of statements) {
    let sql = withoutComment(statement).trim();
    for (let opening = OPENING_IF.exec(sql); opening; opening = OPENING_IF.exec(sql)) {
      const condition = [...openIfs.slice(-1), `(${opening[1]}) IS TRUE`].join(" AND ");
      openIfs.push(`v_if_${openIfs.length + 1}`);
      steps.push({ sql: `SELECT ${condition}`, into: openIfs.at(-1) });
      sql = withoutComment(sql.slice(opening[0].length)).trim();
    }
    const { query = sql, variables } = ASSIGNMENT.exec(sql)?.groups ?? {};
    if (sql === "END IF") openIfs.pop();
    else steps.push({ sql: query.trimEnd(), into: variables, onlyIf: openIfs.at(-1) });
  }
  return steps;
}

function write({ sql, into, onlyIf }: Step, table: string, integers: string[]): string {
  const read = (text: string): string =>
    withoutConcat(text)
      .replace(VARIABLE, `(SELECT $& FROM ${table})`)
      .replace(/\bp_(\w+)/g, (_, name: string) =>
        integers.includes(name) ? `CAST(:${name} AS INTEGER)` : `:${name}`,
      )
      .replaceAll("GREATEST(", "max(")
      .replaceAll("LEAST(", "min(");
  if (into) return `UPDATE ${table} SET (${into}) = (${read(sql)})${onlyIf ? ` WHERE ${onlyIf}` : ""}`;
  const answer = /^RETURN (.*)/s.exec(sql)?.[1];
  if (answer && onlyIf)
    return read(`SELECT answer.*, TRUE AS done FROM (${answer}) AS answer WHERE ${onlyIf}`);
  if (answer) return read(answer);
  const insertion = INSERTION.exec(sql)?.groups;
  // Without a WHERE, SQLite takes ON CONFLICT for part of a join.
  if (insertion && (onlyIf || insertion.onConflict)) {
    const { into: head, rows, onConflict = "" } = insertion;
    const limit = onlyIf ? ` ${limitUnless(onlyIf)}` : "";
    return read(`${head}\nSELECT new_row.* FROM (\n${rows}\n) AS new_row WHERE TRUE${limit}${onConflict}`);
  }
  return read(onlyIf ? guarded(sql, onlyIf) : sql);
}

/** Our tables have no rowid. */
function keyOf(table: string): string {
  const definition = new RegExp(`EXISTS ${table} \\(\\n +(\\w+) .*?PRIMARY KEY(?: \\((.*?)\\))?`, "s");
  const [, firstColumn, columns] = definition.exec(render("sqlite", "install.tables")) ?? [];
  return columns ?? firstColumn ?? "rowid";
}

/** An UPDATE or DELETE that reads nothing unless the variable `flag` is true. */
function guarded(sql: string, flag: string): string {
  const topLevel = topLevelOf(sql);
  const table = /^(?:UPDATE|DELETE FROM) (\w+)/.exec(sql)?.[1];
  if (!table || /\b(ORDER BY|LIMIT|RETURNING)\b/.test(topLevel))
    throw new Error(`SQLite cannot have this inside an IF: ${sql}`);
  const where = /\sWHERE\s/.exec(topLevel)?.index ?? sql.length;
  const rows = `SELECT ${keyOf(table)} FROM ${table}${sql.slice(where)} ${limitUnless(flag)}`;
  return `${sql.slice(0, where)}\nWHERE (${keyOf(table)}) IN (${rows})`;
}

/** Each step starts with its verb, which is how Python's driver knows a write. `integers` names parameters. */
export function sqliteSteps(body: string, integers: string[]): string[] {
  const statements = splitAtTopLevel(body, ";").slice(0, -1);
  const answer = withoutComment(statements.at(-1) ?? "").replace(/^RETURN /, "");
  const stopEarly = (_: string, condition: string): string =>
    `SELECT answer.*, NOT ${condition} AS done FROM (${answer}) AS answer`;
  const steps = parse(statements.map((statement) => statement.replace(/^ *STOP UNLESS (\w+)$/m, stopEarly)));
  const variables = [...new Set(steps.flatMap(({ into = "" }) => into.match(VARIABLE) ?? []))].join(", ");
  // A connection keeps its table through an upgrade, so other variables need another name.
  const table = `asset_link_v${createHash("sha256").update(variables).digest("hex").slice(0, 6)}`;
  const written = steps.map((step) => write(step, table, integers));
  const first = steps.findIndex(({ into }) => into);
  const making = [
    `CREATE TEMP TABLE IF NOT EXISTS ${table} (one INTEGER PRIMARY KEY, ${variables})`,
    `REPLACE INTO ${table} (one) VALUES (1)`,
  ];
  if (first >= 0) written.splice(first, 0, ...making);
  return written;
}
