// The options and sentences in sql/catalogue, which the Airflow provider reads too. Queries name the sentences.
import commandsFile from "../sql/catalogue/commands.json" with { type: "json" };
import dagSentences from "../sql/catalogue/dag-sentences.json" with { type: "json" };
import sentencesFile from "../sql/catalogue/sentences.json" with { type: "json" };

export interface OptionSpec {
  flag: string;
  /** Other spellings, which Airflow's own commands use. */
  also?: string;
  type: string;
  help: string;
  choices?: string[];
  most?: number;
  default?: number;
  variable?: string;
}

interface Commands {
  groups: Record<string, Record<string, OptionSpec>>;
  commands: Record<string, { help: string; arguments: Record<string, string>; groups: string[] }>;
  kinds: Record<string, { check: string; counts: string; only_with: string | null; also_with?: string }>;
  fates: string[];
  /** Names that only the HTTP API sets. */
  of_a_user: string[];
  survey: string[];
  dag_questions: string[];
  listing_questions: string[];
  columns: { events: string[]; fates: string[]; unlinked: string[]; truths: string; integers: string[] };
}

export const catalogue: Commands = commandsFile;

const namesIn = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table)[];

export const KINDS = namesIn(commandsFile.kinds);
export const CAUSES = namesIn(sentencesFile.causes);
export const REASONS = namesIn(sentencesFile.reasons);
export const BLOCKS = namesIn(dagSentences.blocks);
export const POSSIBILITIES = namesIn(dagSentences.possibilities);
export const REFUSALS = namesIn(sentencesFile.refusals);

export type Fate = "waiting" | "paused" | "running" | "processed" | "failed" | "lost" | "dismissed";
export type FindingKind = (typeof KINDS)[number];
export type Cause = (typeof CAUSES)[number];
export type Reason = (typeof REASONS)[number];
export type Block = (typeof BLOCKS)[number];
export type Possibility = (typeof POSSIBILITIES)[number];
export type Refusal = (typeof REFUSALS)[number];

const sentences: Record<string, Record<string, string | null>> = { ...sentencesFile, ...dagSentences };

/** As `--event` takes them: `7,9,858-862`. */
function asRanges(ids: number[]): string {
  const all = new Set(ids);
  const sorted = [...all].sort((a, b) => a - b);
  const lasts = sorted.filter((id) => !all.has(id + 1));
  const firsts = sorted.filter((id) => !all.has(id - 1));
  return firsts.map((first, place) => (first === lasts[place] ? first : `${first}-${lasts[place]}`)).join();
}

function forShell(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

function flagsFor(names: string[], values: object): string {
  return names
    .map((name) => (Reflect.get(values, name) ? ` --${name} ${Reflect.get(values, name)}` : ""))
    .join("");
}

/** These placeholders make a command that can be pasted. `events` selects just a finding's. */
function fillIn(key: string, values: object): string {
  if (key === "program") return "asset-link";
  if (key === "dag") return forShell(String(Reflect.get(values, "dag_id")));
  if (key === "ids") return asRanges(Reflect.get(values, "event_ids"));
  if (key === "span") return flagsFor(["since", "until"], values);
  if (key === "events")
    return (
      (flagsFor(["finding"], values).trim() || `--event ${fillIn("ids", values)}`) + fillIn("span", values)
    );
  return String(Reflect.get(values, key));
}

/** Nothing, for no name. An entry that is null says what the cause of that name does. */
export function say(table: string, name: unknown, values: object = {}): string {
  if (typeof name !== "string") return "";
  const entry = sentences[table]?.[name];
  if (entry === undefined) throw new Error(`the catalogue's ${table} have no "${name}"`);
  return entry?.replace(/\{(\w+)\}/g, (_, key) => fillIn(key, values)) ?? say("causes", name, values);
}

/** A query gives very many ids as one JSON array, in no order. */
export function idsIn(list: string): number[] {
  return (JSON.parse(list) as number[]).sort((a, b) => a - b);
}

export function paragraph(...parts: string[]): string {
  return parts.filter(Boolean).join(" ");
}

export function firstFew(items: (string | number)[]): string {
  const more = items.length - 10;
  return items.slice(0, 10).join(", ") + (more > 0 ? ` and ${more.toLocaleString("en")} more` : "");
}

export function optionsIn(groups: string[]): [name: string, spec: OptionSpec][] {
  return groups.flatMap((group) => Object.entries(catalogue.groups[group] ?? {}));
}

/** An option's name in the API. */
export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}
