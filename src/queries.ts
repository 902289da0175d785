import type { Session, Values } from "./dialects/dialect.js";
import { render } from "./template.js";

/** Runs a template. Each value is bound to its `:name`, and is also `{{name}}` to the fragments. */
export function runQuery<Result>(
  session: Session,
  path: string,
  values: Values = {},
  scope: Record<string, string> = {},
): Promise<Result[]> {
  const placeholders = Object.fromEntries(Object.keys(values).map((name) => [name, `:${name}`]));
  return session.query<Result>(render(session.dialect.name, path, { ...placeholders, ...scope }), values);
}
