// Expands the templates in sql/. There are three tags:
//   {{name}}                  a value
//   {{> path name="value"}}   another file, with more values
//   {{let name="value"}}      values for the rest of this file
// Values are SQL that we wrote. What users type is always bound as a parameter.
import { existsSync, readFileSync } from "node:fs";
import type { DialectName } from "./dialects/dialect.js";

type Scope = Record<string, string>;

const VALUE = /\{\{(\w+)\}\}/g;
const INCLUDE = /\{\{> ([\w/]+)((?: \w+="[^"]*")*)\}\}/g;
const LET = /^\{\{let((?: \w+="[^"]*")+)\}\}\n/gm;
const OPENING_COMMENT = /^(--.*\n)+/;

/** A dialect's own file, or the one in sql/shared where no engine forces a difference. */
function readTemplate(dialect: DialectName, path: string): string {
  const own = new URL(`../sql/${dialect}/${path}.sql`, import.meta.url);
  const file = existsSync(own) ? own : new URL(`../sql/shared/${path}.sql`, import.meta.url);
  return readFileSync(file, "utf8").trimEnd();
}

function parseValues(assignments: string): Scope {
  return Object.fromEntries([...assignments.matchAll(/(\w+)="([^"]*)"/g)].map((match) => match.slice(1)));
}

function fill(text: string, scope: Scope): string {
  return text.replace(VALUE, (_, name: string) => {
    const value = scope[name];
    if (value === undefined) throw new Error(`The template has no value for {{${name}}}`);
    return value;
  });
}

export function withoutOpeningComment(sql: string): string {
  return sql.replace(OPENING_COMMENT, "");
}

export function render(dialect: DialectName, path: string, outer: Scope = {}): string {
  const scope = { ...outer };
  const body = readTemplate(dialect, path).replace(LET, (_, assignments: string) => {
    Object.assign(scope, parseValues(fill(assignments, scope)));
    return "";
  });
  const expandLine = (line: string): string => {
    const indent = " ".repeat(line.length - line.trimStart().length);
    return line.replace(INCLUDE, (_, included: string, assignments: string, column: number) => {
      const sql = render(dialect, included, { ...scope, ...parseValues(assignments) });
      return (column === indent.length ? sql : withoutOpeningComment(sql)).replace(/\n(?=.)/g, `\n${indent}`);
    });
  };
  return fill(body, scope).split("\n").map(expandLine).join("\n");
}
