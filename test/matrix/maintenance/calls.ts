// Finds the routines in the templates, and the calls to make of each.
import { readRoutine, routineSections } from "../../../scripts/routines.js";
import { ARGUMENTS, ARGUMENTS_OF } from "./states.js";

export const ROUTINES = [...routineSections().keys()].map((name) => name.replace("asset_link_", ""));

function parametersOf(routine: string) {
  return readRoutine("mysql", `asset_link_${routine}`).parameters.map(({ name, type }) => {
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
