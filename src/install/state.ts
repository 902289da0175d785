// What of ours a database holds, set against what this package ships.
import type { Migration, Row, Session } from "../db/dialects/dialect.js";
import { isTrue, Survey } from "../db/survey.js";
import { essenceOf, latestByRoutine, readMigrations, routineOf, TABLES } from "./shipped.js";

export type RoutineState = "ok" | "missing" | "changed" | "cannot tell";

/** What `migrate` makes again. */
export function isDamaged({ state }: { state: RoutineState }): boolean {
  return state === "missing" || state === "changed";
}

export interface Installation {
  shipped: Migration[];
  applied: string[];
  pending: string[];
  /** In the ledger, from a newer package. Older names that this one lacks are of superseded routines. */
  unknown: string[];
  /** The routines that the ledger promises, and our tables. */
  routines: { migration: Migration; state: RoutineState; callable: boolean }[];
  /** Our routines that may exist, whatever the ledger says. */
  present: string[];
}

/** `tables` is the answer to the survey of that name. */
export async function readInstallation(session: Session, tables: Row): Promise<Installation> {
  const { installer } = session;
  const shipped = readMigrations(session.dialect.name);
  const names = shipped.map((migration) => migration.name);
  const ledger = tables.has_ledger
    ? await new Survey(session).ask<{ name: string }>("inspect/status.ledger")
    : [];
  const applied = ledger.map((row) => row.name);
  // The ledger may name a routine that has since been retired.
  const ours = [...new Set([...names, ...applied].filter((name) => !name.includes("_once_")).map(routineOf))];
  const found = await installer.findRoutines(ours);

  const stateOf = (migration: Migration): RoutineState => {
    if (migration.routine === TABLES) return isTrue(tables.has_all_our_tables) ? "ok" : "missing";
    const definition = found.get(migration.routine)?.definition;
    if (definition === undefined) return "missing";
    if (definition === null) return "cannot tell";
    return essenceOf(migration.sql).endsWith(essenceOf(definition)) ? "ok" : "changed";
  };
  const promised = [...latestByRoutine(shipped).values()].filter(({ name }) => applied.includes(name));
  return {
    shipped,
    applied,
    pending: names.filter((name) => !applied.includes(name)),
    unknown: applied.filter((name) => name > String(names.at(-1))),
    routines: promised.map((migration) => ({
      migration,
      state: stateOf(migration),
      callable: found.get(migration.routine)?.callable ?? true,
    })),
    present: ours.filter((routine) => found.has(routine)),
  };
}
