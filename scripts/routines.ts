// Reads a routine in sql/routines, and puts the inline ones that it calls in their places.
// docs/reference/development.md describes how one is written.
import { readdirSync } from "node:fs";
import type { DialectName } from "../src/db/dialects/dialect.js";
import { chooseBranches, render, sectionsOf, splitOpeningComment } from "../src/db/template.js";
import { codeOf, indented, splitAtTopLevel } from "./sql-text.js";

export interface Declaration {
  name: string;
  type: string;
}

export interface Routine {
  name: string;
  purpose: string;
  parameters: Declaration[];
  results: Declaration[];
  variables: Declaration[];
  body: string;
}

const ROUTINE =
  /^(?:INLINE )?PROCEDURE \((?<parameters>.*?)\)(?:\sRETURNS \((?<results>.*?)\))?\n(?:DECLARE\n(?<variables>.*?))?^BEGIN\n(?<body>.*)\nEND$/ms;
const CALL = /^( *)CALL (\w+)\((.*?)\);$/gms;
const REFUSAL_ON_SQLITE = /^SELECT 'AL\d+' AS error_code.*?;\n/gms;
// The commands share some sections, and leave out the branches that a database or a Dag has no use for.
const IN_A_ROUTINE = { has_record: true, may_read_versions: true, may_read_changes: true, has_gained: true };
/** The least value of each type of parameter that has a range. */
const LEAST: Record<string, number> = { count: 0, limit: 1 };
const MOST = 2 ** 31 - 1;

/** The section that defines each procedure, by its name. It is the first of its file. */
function procedureSections(): Map<string, string> {
  const paths = readdirSync(new URL("../sql/routines", import.meta.url), {
    recursive: true,
    encoding: "utf8",
  });
  return new Map(
    paths
      .filter((path) => path.endsWith(".sql"))
      .map((path): [string, string] => {
        const file = `routines/${path.slice(0, -".sql".length)}`;
        const [name = ""] = sectionsOf("postgres", file).keys();
        return [name, `${file}.${name}`];
      })
      .sort(([one], [other]) => (one < other ? -1 : 1)),
  );
}

const isInstalled = (name: string): boolean => name.startsWith("asset_link_");

/** The same, for those that are installed. */
export function routineSections(): Map<string, string> {
  return new Map([...procedureSections()].filter(([name]) => isInstalled(name)));
}

/** Reads `a integer, b text` and `a, b time; c text;` alike. */
function declarationsIn(list = ""): Declaration[] {
  return [...codeOf(list).matchAll(/((?:\w+, )*\w+) (\w+)/g)].flatMap(([, names = "", type = ""]) =>
    names.split(", ").map((name) => ({ name, type })),
  );
}

function parse(dialect: DialectName, name: string): Routine {
  const section = procedureSections().get(name);
  if (!section) throw new Error(`sql/routines has no procedure ${name}`);
  const [purpose, text] = splitOpeningComment(chooseBranches(render(dialect, section), IN_A_ROUTINE));
  const parts = ROUTINE.exec(text)?.groups;
  if (!parts) throw new Error(`${name} is not written as a PROCEDURE`);
  const routine = {
    name,
    purpose,
    parameters: declarationsIn(parts.parameters),
    results: declarationsIn(parts.results),
    variables: declarationsIn(parts.variables),
    body: (parts.body ?? "").replace(/^ {2}/gm, ""),
  };
  return withCallsInlined(dialect, routine);
}

/** SQLite's steps cannot call a routine, so there every call is inlined. */
function withCallsInlined(dialect: DialectName, routine: Routine): Routine {
  const variables = [...routine.variables];
  const body = routine.body.replace(CALL, (call, indent: string, name: string, list: string) => {
    if (isInstalled(name) && dialect !== "sqlite") return call;
    const callee = parse(dialect, name);
    const args = splitAtTopLevel(list, ",").map((argument) => argument.trim());
    if (args.length !== callee.parameters.length)
      throw new Error(
        `${routine.name} gives ${name} ${args.length} arguments, for ${callee.parameters.length}`,
      );
    // Each of the callee's variables has the callee's name in its own, so that none can be the caller's.
    const ownName = (variable: string): string =>
      variable.replace("v_", `v_${name.replace("asset_link_", "")}_`);
    const ownNames = new Map(callee.variables.map((each) => [each.name, ownName(each.name)]));
    variables.push(...callee.variables.map((each) => ({ ...each, name: ownName(each.name) })));
    // The caller has made the checks of an installed routine already.
    const statements = isInstalled(name) ? callee.body.replace(REFUSAL_ON_SQLITE, "") : callee.body;
    const inlined = statements.replace(
      /\b[pv]_\w+/g,
      (word) => ownNames.get(word) ?? argumentFor(word, callee, args),
    );
    return (
      indent + indented(`${callee.purpose.includes("\n") ? "" : `${callee.purpose}\n`}${inlined}`, indent)
    );
  });
  return { ...routine, variables, body };
}

/** What `word` stands for, if it names a parameter or a field of one. */
function argumentFor(word: string, { parameters }: Routine, args: string[]): string {
  for (const [place, { name, type }] of parameters.entries()) {
    const argument = args[place] ?? "";
    if (type === "record" && word.startsWith(`p_${name}_`)) return word.replace(`p_${name}`, argument);
    if (word === `p_${name}`) return type === "query" || /^\w+$/.test(argument) ? argument : `(${argument})`;
  }
  return word;
}

function checkOf(dialect: DialectName, { name, type }: Declaration): string {
  const refuse = (condition: string, expected: string): string =>
    render(dialect, "steps.refuse", { if: condition, code: "002", message: `${name} must be ${expected}` });
  if (type === "optional_text") return "";
  if (type === "text" || type === "dag") return refuse(`p_${name} IS NULL`, "text");
  if (type === "boolean")
    return refuse(render(dialect, "guards.is_no_boolean", { argument: name }), "true or false");
  const isInteger = refuse(render(dialect, "guards.is_no_integer", { argument: name }), "an integer");
  const least = LEAST[type];
  if (least === undefined) return isInteger;
  return `${isInteger}\n${refuse(`p_${name} NOT BETWEEN ${least} AND ${MOST}`, `from ${least} to ${MOST}`)}`;
}

/** `checks` refuse a wrong argument, and come before the body. */
export function readRoutine(dialect: DialectName, name: string): Routine & { checks: string } {
  const routine = parse(dialect, name);
  return {
    ...routine,
    checks: routine.parameters.flatMap((parameter) => checkOf(dialect, parameter) || []).join("\n"),
    // An engine that needs no statement somewhere leaves only spaces.
    body: routine.body
      .replace(/^ +\n| +$|(?<=[A-Z] ) /gm, "")
      .replace(/\n{3,}/g, "\n\n")
      .trim(),
  };
}

/** The types that differ only in how an argument is checked. */
export function plainType(type: string): string {
  return (
    { id: "integer", count: "integer", limit: "integer", optional_text: "text", dag: "text" }[type] ?? type
  );
}
