// Turns a routine in sql/rules into one engine's definition. docs/reference/development.md describes how one is written.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import type { DialectName } from "../src/db/dialects/dialect.js";
import { chooseBranches, render, sectionsOf, splitOpeningComment } from "../src/db/template.js";
import { sqliteSteps } from "./sqlite-steps.js";

export interface Declaration {
  name: string;
  type: string;
}

export interface Routine {
  name: string;
  purpose: string;
  parameters: Declaration[];
  results: Declaration[];
  /** Lines such as `v_from, v_until time;`, and comments. */
  variables: string;
  /** It starts with a check of each parameter. */
  body: string;
}

const ROUTINE =
  /^PROCEDURE \((?<parameters>.*?)\)(?:\sRETURNS \((?<results>.*?)\))?\n(?:DECLARE\n(?<variables>.*?))?^BEGIN\n(?<body>.*)\nEND$/ms;
const VARIABLES = /^(v_[\w, ]+) (\w+);$/gm;
const RETURN = /^( *)RETURN ((?:SELECT|WITH)\b.*?);$/gms;

const TYPES: Record<"postgres" | "mysql", Record<string, string>> = {
  postgres: { integer: "bigint", boolean: "boolean", time: "timestamptz", text: "text" },
  mysql: {
    integer: "BIGINT",
    boolean: "BOOLEAN",
    time: "DATETIME(6)",
    text: "LONGTEXT CHARACTER SET utf8mb4",
  },
};
/** These differ only in how rules/checks.sql checks an argument. */
const KINDS_OF_ARGUMENT: Record<string, string> = { id: "integer", count: "integer", optional_text: "text" };

const plainType = (type: string): string => KINDS_OF_ARGUMENT[type] ?? type;
const unindented = (text: string): string => text.replace(/^ {2}/gm, "");

/** The section that defines each routine, by the routine's name. */
export function routineSections(): Map<string, string> {
  const files = readdirSync(new URL("../sql/rules", import.meta.url)).map(
    (file) => `rules/${basename(file, ".sql")}`,
  );
  return new Map(
    files.flatMap((file) =>
      [...sectionsOf("postgres", file).keys()]
        .filter((section) => section.startsWith("asset_link_"))
        .map((section): [string, string] => [section, `${file}.${section}`]),
    ),
  );
}

function declarationsIn(list = ""): Declaration[] {
  return [...list.matchAll(/(\w+) (\w+)/g)].map(([, name = "", type = ""]) => ({ name, type }));
}

export function readRoutine(dialect: DialectName, name: string): Routine {
  // The commands share some sections, and work without our tables. A routine always has them.
  const sql = chooseBranches(render(dialect, routineSections().get(name) ?? name), { has_record: true });
  const [purpose, text] = splitOpeningComment(sql);
  const parts = ROUTINE.exec(text)?.groups;
  if (!parts) throw new Error(`${name} is not written as a PROCEDURE`);
  const parameters = declarationsIn(parts.parameters);
  const checks = parameters.map(({ name, type }) =>
    render(dialect, `rules/checks.${type}`, { argument: name }),
  );
  return {
    name,
    purpose,
    parameters,
    results: declarationsIn(parts.results),
    variables: unindented(parts.variables ?? "").trim(),
    // An engine that needs no statement somewhere leaves only spaces.
    body: [...checks, unindented(parts.body ?? "")]
      .join("\n")
      .replace(/^ +\n| +$|(?<=[A-Z] ) /gm, "")
      .replace(/\n{3,}/g, "\n\n"),
  };
}

function procedure(dialect: "postgres" | "mysql", routine: Routine): string {
  const isPostgres = dialect === "postgres";
  const typeOf = (type: string): string => TYPES[dialect][plainType(type)] ?? type;
  // PostgreSQL returns its row in further parameters.
  const outputs = isPostgres
    ? routine.results.map(({ name, type }) => `INOUT ${name} ${type} DEFAULT NULL`)
    : [];
  const into = isPostgres ? ` INTO ${routine.results.map(({ name }) => name).join(", ")}` : "";
  const declare = (_: string, names: string, type: string): string =>
    isPostgres ? names.replace(/(\w+),?/g, `$1 ${typeOf(type)};`) : `DECLARE ${names} ${typeOf(type)};`;
  const giveAnswer = (statement: string, indent: string, query: string, offset: number): string => {
    const isLast = offset + statement.length === routine.body.length;
    return `${indent}${query}${into};${isLast ? "" : `\n${indent}${isPostgres ? "RETURN" : "LEAVE routine"};`}`;
  };
  return render(dialect, "steps.procedure", {
    name: routine.name,
    parameters: [...routine.parameters.map(({ name, type }) => `p_${name} ${typeOf(type)}`), ...outputs].join(
      ",\n",
    ),
    variables: routine.variables.replace(VARIABLES, declare),
    body: routine.body.replace(RETURN, giveAnswer),
    access: /^ *INSERT /m.test(routine.body) ? "MODIFIES" : "READS",
  });
}

function storedSteps({ name, parameters, body }: Routine): string {
  const integers = parameters.filter(({ type }) => plainType(type) === "integer").map((each) => each.name);
  const rows = sqliteSteps(body, integers).map(
    (step, index) => `('${name}', ${index + 1},\n'${step.replaceAll("'", "''")}')`,
  );
  return `INSERT INTO asset_link_statement (routine, step, sql) VALUES\n${rows.join(",\n\n")};`;
}

export function definitionOf(dialect: DialectName, name: string): string {
  const routine = readRoutine(dialect, name);
  return `${routine.purpose}\n${dialect === "sqlite" ? storedSteps(routine) : procedure(dialect, routine)}`;
}

/** The text of a self-contained migration. Our tables come with the routine that all who use them need. */
export function migrationOf(dialect: DialectName, routine: string): string {
  const tables = routine === "asset_link_sweep" ? `${render(dialect, "install.tables")}\n\n` : "";
  const source = routineSections().get(routine)?.split(".")[0];
  const sql = render(dialect, "install.migration", {
    routine,
    tables,
    definition: definitionOf(dialect, routine),
  });
  return `-- Made from sql/${source}.sql by "npm run migrations". Never edit it.\n\n${sql}\n`;
}
