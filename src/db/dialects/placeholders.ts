import type { Value, Values } from "./dialect.js";

/**
 * Turns each `:name` into the mark of a driver that binds by position. `passedOver` matches the
 * engine's comments and quoted text, in which a colon is only a colon.
 */
export function replacePlaceholders(
  sql: string,
  values: Values,
  passedOver: RegExp[],
  mark: (value: Value, name: string) => string,
): string {
  const pattern = new RegExp([":(\\w+)", ...passedOver.map(({ source }) => source)].join("|"), "gi");
  return sql.replace(pattern, (match, name = "") => {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    return value === undefined ? match : mark(value, name);
  });
}
