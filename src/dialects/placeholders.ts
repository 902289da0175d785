import type { Value, Values } from "./dialect.js";

// Quoted text, comments and PostgreSQL's :: casts match first, so that they are passed over.
const PLACEHOLDER = /'[^']*'|"[^"]*"|--.*|::|:(\w+)/g;

/** Turns `:name` into the marks of a driver that binds by position. */
export function bindByPosition(
  sql: string,
  values: Values,
  mark: (position: number, value: Value) => string,
): { text: string; bound: Value[] } {
  const bound: Value[] = [];
  const text = sql.replace(PLACEHOLDER, (match, name = "") => {
    const value = values[name];
    return value === undefined ? match : mark(bound.push(value), value);
  });
  return { text, bound };
}
