import type { Value, Values } from "./dialect.js";

// Quoted text, comments and PostgreSQL's :: casts match first, so that they are passed over.
const PLACEHOLDER = /'[^']*'|"[^"]*"|--.*|::|:(\w+)/g;

/** Turns each `:name` into the mark of a driver that binds by position. */
export function replacePlaceholders(
  sql: string,
  values: Values,
  mark: (value: Value, name: string) => string,
): string {
  return sql.replace(PLACEHOLDER, (match, name = "") => {
    const value = values[name];
    return value === undefined ? match : mark(value, name);
  });
}
