// Drivers would round 1.5 or take "no" for true, and SQL could not tell.
import { camelCase, catalogue, type OptionSpec, optionsIn } from "./catalogue.js";
import type { Value, Values } from "./db/dialects/dialect.js";
import { refusal } from "./errors.js";
import { type Time, utcText } from "./inspect/time-span.js";
import { namesIn, only, refuseUnknown } from "./options.js";

export type Id = number | bigint;

const LONGEST_MATCH = 500;

export function requireInteger(name: string, value: Id): Id {
  const fits = typeof value === "bigint" ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
  if (!fits) throw refusal("not_an_integer", { name });
  return value;
}

export function requireBoolean(name: string, value: boolean): boolean {
  if (typeof value !== "boolean") throw refusal("not_a_truth", { name });
  return value;
}

/** Node reads bytes that are not UTF-8 as U+FFFD. */
export function requireText(name: string, value: unknown): string {
  if (/[\uFFFD\p{Surrogate}]/u.test(String(value)) || String(value).includes("\0"))
    throw refusal("not_text", { name });
  return String(value);
}

/** A regular expression for plain text in any letter case, whether or not JSON has escaped it. */
function patternFor(text: string): string {
  if (text === "" || Array.from(text).length > LONGEST_MATCH) throw refusal("no_pattern");
  const asCodes = (letter: string): string =>
    letter.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const spellings = (character: string): string[] =>
    [character, character.toLowerCase(), character.toUpperCase()].flatMap((letter) => [
      letter,
      JSON.stringify(letter).slice(1, -1),
      asCodes(letter),
    ]);
  const literally = (spelling: string): string => spelling.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return Array.from(text, (each) => `(?:${[...new Set(spellings(each))].map(literally).join("|")})`).join("");
}

function fatesIn(name: string, list: unknown[]): string {
  const fates = list.map((item) => String(item).toLowerCase());
  if (!fates.every((fate) => catalogue.fates.includes(fate)))
    throw refusal("not_a_choice", { name, choices: catalogue.fates.join(", ") });
  return JSON.stringify(fates);
}

function checked(name: string, { type, choices, most }: OptionSpec, value: unknown): Value {
  if (choices && !choices.includes(value as string))
    throw refusal("not_a_choice", { name, choices: choices.join(", ") });
  if (most && !(Number(value) >= 0 && Number(value) <= most)) throw refusal("out_of_range", { name, most });
  const list = [value].flat();
  if (list.length === 0) return null;
  if (type === "names") return JSON.stringify(list.map((item) => requireText(name, item)));
  if (type === "kinds") return JSON.stringify(list.map((item) => requireText(name, item).toLowerCase()));
  if (type === "fates") return fatesIn(name, list);
  if (type === "pattern") return patternFor(requireText(name, value));
  if (type === "integers") return `[${list.map((item) => requireInteger(name, item as Id)).join()}]`;
  if (type === "integer") return requireInteger(name, value as Id);
  if (type === "start" || type === "end") return utcText(name, value as Time, type);
  if (type === "truth" || type === "switch") return requireBoolean(name, value as boolean);
  return requireText(name, value);
}

/** The catalogue's options as the queries' `:names`. Only those in `groups` may be given. */
export function valuesOf(groups: string[], options: object): Values {
  refuseUnknown(options, namesIn(groups));
  const values: Values = {};
  for (const [name, { type }] of optionsIn(Object.keys(catalogue.groups)))
    values[name] = type === "switch" ? false : null;
  for (const name of catalogue.of_a_user) values[name] = null;
  const given = (name: string): unknown => Reflect.get(options, camelCase(name));
  for (const [name, spec] of optionsIn(groups)) {
    const value = given(name) ?? spec.default;
    if (value !== undefined) values[name] = checked(name, spec, value);
  }
  if (values.since && values.until && values.since > values.until) throw refusal("reversed_span");
  const settings = given("plugin") as { maxEventsPerRun?: number } | undefined;
  refuseUnknown(settings ?? {}, ["rule", "lookbackSeconds", "maxEventsPerRun"]);
  const plugin = settings ? valuesOf(["schedulers"], only(["schedulers"], settings)) : {};
  const cap = settings?.maxEventsPerRun;
  return {
    ...values,
    plugin_rule: plugin.rule ?? null,
    plugin_lookback_seconds: plugin.lookback_seconds ?? null,
    plugin_max_events: cap === undefined ? null : requireInteger("max_events_per_run", cap),
    airflow_version: null,
  };
}
