// Seeded events with everything that rendering them could get wrong.
import fc from "fast-check";
import { engine } from "../../support/context.js";
import { utc } from "../../support/state.js";
import type { Deployment } from "./deployment.js";

const ASSETS = [101, 102, 103];
const ALIASES = [101, 102, 103];

// As text, since JavaScript can write none of these.
const AWKWARD_EXTRAS = [
  '{"big": 12345678901234567890, "whole": 1.0, "power": 1E5, "tiny": 5e-324}',
  '{ "twice" : 1, "twice" : 2,\n "nul": "\\u0000", "pair": "\\ud83d\\ude00" }',
  '{"consumed_asset_events": [], "end": "]}}", "percent": "%s %(name)s :name"}',
  '{"login": {"Password": "hunter2"}, "api_\\u006bey": "k"}',
];

const text = fc.option(fc.stringMatching(/^[a-z"'\\ é%:中]{0,12}$/));
const columns = fc.record({
  asset_id: fc.constantFrom(...ASSETS),
  extra: fc.oneof(
    fc.constantFrom(...AWKWARD_EXTRAS),
    fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3, stringUnit: "grapheme" })).map(JSON.stringify),
  ),
  source_task_id: text,
  source_dag_id: fc.constantFrom(null, "quiet", "watched"),
  source_run_id: text,
  source_map_index: fc.integer({ min: -1, max: 3 }),
});
const anyEvent = fc.record({
  columns,
  at: fc.constantFrom(0, 0.000001, 0.12, 0.999999),
  key: text,
  aliases: fc.subarray(ALIASES),
});

export async function addAssetsAndAliases({ db }: Deployment) {
  const common = { group: "g", created_at: utc(0), updated_at: utc(0) };
  await db.insert(
    "asset",
    ASSETS.map((id, n) => ({
      id,
      name: `caf"é ${id}`,
      uri: `s3://b\\${id}`,
      extra: AWKWARD_EXTRAS[n],
      ...common,
    })),
  );
  await db.insert(
    "asset_alias",
    ALIASES.map((id) => ({ id, name: `alias "é" ${id}`, group: "g" })),
  );
}

/** Adds `count` events, drawn by that number, and links them to the run if there is one. Returns their ids. */
export async function addVariedEvents({ db, version }: Deployment, run: number | null, count: number) {
  const after = (await db.value("SELECT MAX(id) FROM asset_event")) ?? 0;
  const drawn = fc.sample(anyEvent, { seed: count, numRuns: count });
  const events = drawn.map((event, n) => ({ ...event, id: after + n + 1 }));
  await db.insert(
    "asset_event",
    events.map(({ columns, id, at, key }) => ({
      id,
      ...columns,
      timestamp: utc(id + at) + (db.engine === "postgres" ? "+00" : ""),
      ...(version >= "3.2" && { partition_key: key }),
    })),
  );
  await db.insert(
    "asset_alias_asset_event",
    events.flatMap(({ id, aliases }) => aliases.map((alias_id) => ({ alias_id, event_id: id }))),
  );
  await db.insert(
    "dagrun_asset_event",
    run ? events.map(({ id }) => ({ dag_run_id: run, event_id: id })) : [],
  );
  return events.map(({ id }) => id);
}

/** Airflow sorts neither events nor aliases. On PostgreSQL the events' order changes with the plan. */
export function inOneOrder(events) {
  if (engine === "postgres") events.sort((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp));
  for (const event of events) event.source_aliases?.sort((a, b) => a.name.localeCompare(b.name));
  return events;
}
