// Operations on one connection take turns, or one could commit or undo half of another.
import { AsyncLocalStorage } from "node:async_hooks";

export class Line {
  length = 0;
  /** How the operation whose turn it is hears that another has started to wait. */
  onJoin?: () => void;
  private last: Promise<unknown> = Promise.resolve();

  join<Result>(work: () => Promise<Result>): Promise<Result> {
    this.length++;
    this.onJoin?.();
    const result = this.last.then(work).finally(() => this.length--);
    this.last = result.catch(() => {});
    return result;
  }
}

/** The work of a transaction. It holds the connection's turn, so its own calls form a line within it. */
export interface Scope {
  connection: object;
  line: Line;
  open: boolean;
}

const lines = new WeakMap<object, Line>();
const scopes = new AsyncLocalStorage<Scope[]>();

/** The line of the innermost work that this call comes from, else that of `named`, else the connection's. */
export function lineFor(connection: object, named?: Scope): Line {
  const around = scopes.getStore()?.findLast((scope) => scope.open && scope.connection === connection);
  if (!lines.has(connection)) lines.set(connection, new Line());
  return ((around ?? named)?.line ?? lines.get(connection)) as Line;
}

/** Ends only when every call that `work` made has ended, awaited or not. */
export async function inScope<Result>(
  connection: object,
  work: (scope: Scope) => Promise<Result>,
): Promise<Result> {
  const scope: Scope = { connection, line: new Line(), open: true };
  try {
    return await scopes.run([...(scopes.getStore() ?? []), scope], work, scope);
  } finally {
    while (scope.line.length > 0) await scope.line.join(async () => {});
    scope.open = false;
  }
}
