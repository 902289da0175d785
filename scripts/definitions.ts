// Writes a routine as each engine takes it, and the migration that installs it.
import type { DialectName } from "../src/db/dialects/dialect.js";
import { render } from "../src/db/template.js";
import { TABLES } from "../src/install/shipped.js";
import { type Declaration, plainType, readRoutine, routineSections } from "./routines.js";
import { codeOf, splitAtTopLevel, topLevelOf } from "./sql-text.js";
import { sqliteSteps } from "./sqlite-steps.js";

type CheckedRoutine = ReturnType<typeof readRoutine>;

const RETURN = /^( *)RETURN ((?:SELECT|WITH)\b.*?);$/gms;
const WRITE = /^ *(?:INSERT|UPDATE|DELETE|CALL) /gm;
const POSTGRES_TYPES: Record<string, string> = { integer: "bigint", time: "timestamptz" };
const MYSQL_TYPES: Record<string, string> = {
  integer: "BIGINT",
  boolean: "BOOLEAN",
  time: "DATETIME(6)",
  text: "LONGTEXT CHARACTER SET utf8mb4",
};
// In UTC no hour repeats. Unlike a saved and restored time_zone, a hint survives KILL QUERY.
const IN_UTC = "SET_VAR(time_zone = '+00:00')";

function withAnswers(body: string, into: string, leave: string): string {
  return body.replace(RETURN, (statement, indent: string, query: string, offset: number) => {
    const isLast = offset + statement.length === body.length;
    return `${indent}${query}${into};${isLast ? "" : `\n${indent}${leave};`}`;
  });
}

function onPostgres({ name, parameters, results, variables, checks, body }: CheckedRoutine): string {
  const typeOf = (type: string): string => POSTGRES_TYPES[plainType(type)] ?? plainType(type);
  return render("postgres", "steps.procedure", {
    name,
    // PostgreSQL returns its row in further parameters.
    parameters: [
      ...parameters.map((each) => `p_${each.name} ${typeOf(each.type)}`),
      ...results.map((each) => `INOUT ${each.name} ${each.type} DEFAULT NULL`),
    ].join(",\n"),
    variables: variables.map((each) => `${each.name} ${typeOf(each.type)};`).join("\n"),
    body: `${checks}\n${withAnswers(body, ` INTO ${results.map((each) => each.name).join(", ")}`, "RETURN")}`,
  });
}

/** Gives each statement that touches a table the hint. It goes after the statement's own verb, beside any other hints. */
function inUtc(body: string): string {
  const hinted = splitAtTopLevel(body, ";").map((statement) => {
    const verb = /(?<!CURSOR FOR )\b(?:SELECT|INSERT|UPDATE|DELETE)\b/.exec(topLevelOf(statement));
    if (!verb || (verb[0] === "SELECT" && !/\bFROM\b/.test(codeOf(statement)))) return statement;
    const [head, rest] = [
      statement.slice(0, verb.index + verb[0].length),
      statement.slice(verb.index + verb[0].length),
    ];
    return (
      head + (rest.startsWith(" /*+ ") ? rest.replace("/*+", `/*+ ${IN_UTC}`) : ` /*+ ${IN_UTC} */${rest}`)
    );
  });
  return hinted.join(";");
}

/** A variable keeps a Dag's id as JSON. `find_dag` in sql/mysql/steps.sql says why. */
function withQuotedDagId(body: string, dagId: string): string {
  const isAssigned = new RegExp(`\\bINTO (?:\\w+, )*${dagId}\\b`);
  const statements = splitAtTopLevel(body, ";").map((statement) => {
    if (!isAssigned.test(statement))
      return statement.replace(new RegExp(`\\b${dagId}\\b`, "g"), "JSON_UNQUOTE(v_quoted_dag_id)");
    const indent = /^ */.exec(statement.split("\n").at(-1) ?? "")?.[0];
    return `${statement.replace(dagId, "v_quoted_dag_id")};\n${indent}SET v_quoted_dag_id = JSON_QUOTE(v_quoted_dag_id)`;
  });
  return statements.join(";");
}

function onMysql({ name, parameters, results, variables, checks, body }: CheckedRoutine): string {
  const typeOf = (type: string): string => MYSQL_TYPES[plainType(type)] ?? type;
  const isDag = ({ type }: Declaration): boolean => type === "dag";
  const [named, found] = [parameters.find(isDag), variables.find(isDag)];
  const dagId = named ? `p_${named.name}` : found?.name;
  const declared = [
    ...variables.filter((each) => each !== found),
    ...(dagId ? [{ name: "v_quoted_dag_id", type: "text" }] : []),
  ];

  const statements = inUtc(withAnswers(dagId ? withQuotedDagId(body, dagId) : body, "", "LEAVE routine"));
  const writes = body.match(WRITE)?.length ?? 0;
  // A routine that returns nothing is a part of others, which undo its work.
  const block = writes > 1 && results.length > 0 ? "steps.atomic_block" : "steps.block";
  const lookUp = named
    ? render("mysql", "steps.find_dag", { name: `p_${named.name}`, into: "v_quoted_dag_id" })
    : "";
  return render("mysql", "steps.procedure", {
    name,
    parameters: parameters.map((each) => `p_${each.name} ${typeOf(each.type)}`).join(",\n"),
    variables: declared.map((each) => `DECLARE ${each.name} ${typeOf(each.type)};`).join("\n"),
    body: [checks, lookUp, render("mysql", block, { body: statements })].filter(Boolean).join("\n\n"),
    access: writes > 0 ? "MODIFIES" : "READS",
  });
}

function onSqlite({ name, parameters, checks, body }: CheckedRoutine): string {
  const integers = parameters.filter(({ type }) => plainType(type) === "integer").map((each) => each.name);
  const rows = sqliteSteps(`${checks}\n${body}`, integers).map(
    (step, index) => `('${name}', ${index + 1},\n'${step.replaceAll("'", "''")}')`,
  );
  return `INSERT INTO asset_link_statement (routine, step, sql) VALUES\n${rows.join(",\n\n")};`;
}

export function definitionOf(dialect: DialectName, name: string): string {
  const routine = readRoutine(dialect, name);
  return `${routine.purpose}\n${{ postgres: onPostgres, mysql: onMysql, sqlite: onSqlite }[dialect](routine)}`;
}

/** The text of a self-contained migration, of a routine or of our tables. */
export function migrationOf(dialect: DialectName, name: string): string {
  const [source, sql] =
    name === TABLES
      ? ["model/tables", render(dialect, "install.once", { statements: render(dialect, "install.tables") })]
      : [
          routineSections().get(name)?.split(".")[0],
          render(dialect, "install.migration", { routine: name, definition: definitionOf(dialect, name) }),
        ];
  return `-- Made from sql/${source}.sql by "npm run migrations". Never edit it.\n\n${sql}\n`;
}
