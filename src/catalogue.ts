// The options and sentences in sql/catalogue, which the Airflow provider reads too. Queries name the sentences.
import commandsFile from "../sql/catalogue/commands.json" with { type: "json" };
import dagSentences from "../sql/catalogue/dag-sentences.json" with { type: "json" };
import sentencesFile from "../sql/catalogue/sentences.json" with { type: "json" };

export interface OptionSpec {
  flag: string;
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
  kinds: Record<string, { check: string; counts: string; only_with: string | null }>;
  survey: string[];
  columns: { events: string[]; unlinked: string[]; truths: string; integers: string[] };
}

export const catalogue: Commands = commandsFile;

const namesIn = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table)[];

export const KINDS = namesIn(commandsFile.kinds);
export const CAUSES = namesIn(sentencesFile.causes);
export const REASONS = namesIn(sentencesFile.reasons);
export const BLOCKS = namesIn(dagSentences.blocks);
export const POSSIBILITIES = namesIn(dagSentences.possibilities);
export const REFUSALS = namesIn(sentencesFile.refusals);

export type FindingKind = (typeof KINDS)[number];
export type Cause = (typeof CAUSES)[number];
export type Reason = (typeof REASONS)[number];
export type Block = (typeof BLOCKS)[number];
export type Possibility = (typeof POSSIBILITIES)[number];
export type Refusal = (typeof REFUSALS)[number];

const sentences: Record<string, Record<string, string | null>> = { ...sentencesFile, ...dagSentences };

/** Nothing, for no name. An entry that is null says what the cause of that name does. */
export function say(table: string, name: unknown, values: object = {}): string {
  if (typeof name !== "string") return "";
  const entry = sentences[table]?.[name];
  if (entry === undefined) throw new Error(`the catalogue's ${table} have no "${name}"`);
  return entry?.replace(/\{(\w+)\}/g, (_, key) => String(Reflect.get(values, key))) ?? say("causes", name);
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
