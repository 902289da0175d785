// The options that each function takes. Any other is refused, since a mistyped `dryRun` would write.
import { distance } from "fastest-levenshtein";
import { camelCase, optionsIn } from "./catalogue.js";
import { refusal } from "./errors.js";

/** By their groups in the catalogue. A function that is not here takes only `schema`. */
export const GROUPS_OF = {
  audit: ["audit", "schedulers", "timeout"],
  dagEvents: ["events", "selection", "schedulers"],
  dismiss: ["dismiss", "selection", "finding", "schedulers", "timeout"],
  dismissals: ["schedulers", "timeout"],
  events: ["events"],
  explain: ["rule", "timeout"],
  explainDag: ["schedulers", "timeout"],
  link: ["rule", "timeout"],
  requeue: ["requeue", "selection", "finding", "schedulers", "timeout"],
  uninstall: ["uninstall"],
};

const MOST_TYPING_MISTAKES = 2;

export function namesIn(groups: string[]): string[] {
  const names = optionsIn(groups).map(([name]) => camelCase(name));
  return [...names, "schema", ...(names.includes("rule") ? ["plugin"] : [])];
}

export function refuseUnknown(options: object, known: string[]): void {
  const name = Object.keys(options).find((each) => !known.includes(each));
  if (name === undefined) return;
  const mistakes = (each: string): number => distance(camelCase(name).toLowerCase(), each.toLowerCase());
  const [similar] = known.toSorted((a, b) => mistakes(a) - mistakes(b));
  throw similar && mistakes(similar) <= MOST_TYPING_MISTAKES
    ? refusal("mistyped_option", { name, similar })
    : refusal("not_an_option", { name, choices: known.join(", ") });
}

/** Those of `options` that a function with these groups takes. */
export function only<Options extends object>(groups: string[], options: Options): Options {
  const known = namesIn(groups);
  return Object.fromEntries(Object.entries(options).filter(([name]) => known.includes(name))) as Options;
}
