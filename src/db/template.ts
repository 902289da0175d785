// Renders the sections in sql/; docs/reference/development.md describes them.
// Arguments are SQL that we wrote. What users type is always bound as a parameter.
import { readFileSync } from "node:fs";
import type { DialectName, Values } from "./dialects/dialect.js";

type Arguments = Record<string, string>;

interface Section {
  parameters: string[];
  body: string;
}

/** Where a tag stands, and all that it can see. */
interface Place {
  dialect: DialectName;
  file: string;
  args: Arguments;
}

const HEADING = /^-- name: (\w+)\((.*)\)(?:\n|$)/m;
const TAG = /\{\{((?:"[^"]*"|[^"}])*)\}\}/g;
const TOKEN = /"[^"]*"|[\w/.]+|\S/g;
const BRANCHES = /\/\* if (\w+) \*\/(.*?)(?:\/\* else \1 \*\/(.*?))?\/\* end \1 \*\//gs;

const files = new Map<string, Map<string, Section>>();
const rendered = new Map<string, string>();

/** A name with no folder is the dialect's own file. */
function pathOf(dialect: DialectName, file: string): string {
  return `sql/${file.includes("/") ? file : `${dialect}/${file}`}.sql`;
}

export function sectionsOf(dialect: DialectName, file: string): Map<string, Section> {
  const path = pathOf(dialect, file);
  const known = files.get(path);
  if (known) return known;
  const sections = new Map<string, Section>();
  const [, ...parts] = readFileSync(new URL(`../../${path}`, import.meta.url), "utf8").split(HEADING);
  while (parts.length > 0) {
    const [name = "", parameters = "", body = ""] = parts.splice(0, 3);
    if (sections.has(name)) throw new Error(`${path} has two sections named ${name}`);
    sections.set(name, { parameters: parameters.match(/\w+/g) ?? [], body: body.trimEnd() });
  }
  files.set(path, sections);
  return sections;
}

export function splitOpeningComment(sql: string): [comment: string, rest: string] {
  const lines = sql.split("\n");
  const first = [...lines, ""].findIndex((line) => !line.startsWith("--"));
  return [lines.slice(0, first).join("\n"), lines.slice(first).join("\n")];
}

function skip(tokens: string[], token: string): boolean {
  return tokens[0] === token && tokens.shift() === token;
}

/** Takes one parameter, "text" or call off the front of `tokens`. */
function evaluate(tokens: string[], place: Place): string {
  const word = tokens.shift() ?? "";
  if (word.startsWith('"')) return expand(word.slice(1, -1), place);
  if (!skip(tokens, "(")) {
    if (!Object.hasOwn(place.args, word)) throw new Error(`it declares no parameter ${word}`);
    return place.args[word] as string;
  }
  const args: Arguments = {};
  while (!skip(tokens, ")")) {
    const [name, next] = tokens;
    if (name === undefined) throw new Error(`the call of ${word} is not closed`);
    // A bare name hands on the parameter of that name.
    if (next === "=") tokens.splice(0, 2);
    args[name] = evaluate(tokens, place);
    skip(tokens, ",");
  }
  return render(place.dialect, word.includes(".") ? word : `${place.file}.${word}`, args);
}

function expand(text: string, place: Place): string {
  return text.replace(TAG, (tag, inside: string, offset: number) => {
    const tokens = [...(inside.match(TOKEN) ?? [])];
    const sql = evaluate(tokens, place);
    if (tokens.length > 0) throw new Error(`cannot read ${tag}`);
    const before = text.slice(0, offset).split("\n").at(-1) ?? "";
    const indent = " ".repeat(before.length - before.trimStart().length);
    const [comment, rest] = splitOpeningComment(sql);
    // What describes a fragment, or a section's `parameters`, is for those who read the templates.
    const isWorthKeeping = before === indent && rest.trimEnd().endsWith(";") && !comment.includes("`");
    return (isWorthKeeping ? sql : rest).replace(/\n(?=.)/g, `\n${indent}`);
  });
}

/** `name` is `file.section`, as in `model/window.bounds` or `install.ledger`. */
export function render(dialect: DialectName, name: string, args: Arguments = {}): string {
  const key = JSON.stringify([dialect, name, args]);
  if (!rendered.has(key)) rendered.set(key, renderAnew(dialect, name, args));
  return rendered.get(key) as string;
}

function renderAnew(dialect: DialectName, name: string, args: Arguments): string {
  const [file = "", section = ""] = name.split(".");
  try {
    const found = sectionsOf(dialect, file).get(section);
    if (!found) throw new Error("there is no such section");
    const unknown = Object.keys(args).find((given) => !found.parameters.includes(given));
    if (unknown) throw new Error(`it takes no argument ${unknown}`);
    const missing = found.parameters.find((parameter) => !(parameter in args));
    if (missing) throw new Error(`it needs the argument ${missing}`);
    return expand(found.body, { dialect, file, args });
  } catch (error) {
    throw new Error(`${pathOf(dialect, file)}, ${section}: ${(error as Error).message}`);
  }
}

/** Settles each "if" by the value of that name, which counts as true unless it is null or false. */
export function chooseBranches(sql: string, values: Values): string {
  return sql.replace(BRANCHES, (_, name: string, then: string, otherwise = "") => {
    if (values[name] === undefined) throw new Error(`nothing has found out ${name}`);
    return chooseBranches(values[name] === null || values[name] === false ? otherwise : then, values);
  });
}
