// Finds the routines in the templates, and the calls to make of each.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { render, sectionsOf } from "../../../src/db/template.js";
import { projectRoot } from "../../support/programs.js";
import { ARGUMENTS, ARGUMENTS_OF } from "./states.js";

export const ROUTINES = readdirSync(join(projectRoot, "sql/mysql"))
  .map((file) => basename(file, ".sql"))
  .filter((name) => sectionsOf("mysql", name).has("routine"));

/** Every engine has the same parameters, and MySQL's heading has nothing else. */
function parametersOf(routine: string) {
  const [, heading] = /^CREATE PROCEDURE .*?\((.*?)^(?:\w+: )?BEGIN/ms.exec(
    render("mysql", `${routine}.routine`),
  );
  return [...heading.matchAll(/\bp_(\w+) (\w+)/g)].map(([, name, type]) => {
    const choice = ARGUMENTS_OF[routine]?.[name] ?? ARGUMENTS[name] ?? ARGUMENTS[type];
    if (!choice) throw new Error(`Add values for ${name} of asset_link_${routine} to ARGUMENTS in states.ts`);
    return { name, also: [], ...choice };
  });
}

/** `args` are by name, in the routine's order. The first call has each parameter's first value. */
export function callsOf(routine: string) {
  const parameters = parametersOf(routine);
  const combinations = parameters.reduce(
    (partial, { name, values }) =>
      partial.flatMap((args) => values.map((value) => ({ ...args, [name]: value }))),
    [{}],
  );
  const others = parameters.flatMap(({ name, also }) =>
    also.map((value) => ({ ...combinations[0], [name]: value })),
  );
  return [...combinations, ...others].map((args) => ({ routine, args }));
}
