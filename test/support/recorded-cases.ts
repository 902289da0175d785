// Answers recorded from the real Airflow 3.1.8 scheduler, as states whose run has id 1.
import { readFileSync } from "node:fs";

const file = new URL("../cases/window-3.1.8.json", import.meta.url);

export const recordedCases = JSON.parse(readFileSync(file, "utf8")).map((recorded) => ({
  name: recorded.name,
  expected: recorded.expected,
  state: {
    references: [
      ...recorded.asset_references.map((row) => ({
        dag: row.dag_id,
        at: row.created_at,
        asset: row.asset_id,
      })),
      ...recorded.alias_references.map((row) => ({
        dag: row.dag_id,
        at: row.created_at,
        alias: row.alias_id,
      })),
      ...recorded.name_references.map((row) => ({
        dag: row.dag_id,
        at: row.created_at,
        name: row.name.at(-1),
      })),
    ],
    events: recorded.events.map((row) => ({
      id: row.id,
      asset: row.asset_id,
      at: row.timestamp,
      aliases: row.aliases,
    })),
    runs: [
      { id: 1, dag: recorded.dag_id, at: recorded.run_after },
      ...recorded.other_runs.map((row) => ({
        id: row.id,
        dag: row.dag_id,
        at: row.run_after,
        type: row.run_type,
      })),
    ],
  },
}));
