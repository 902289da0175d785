// The tasks of dags/fan.py, which report their success to a real API server as their workers would.
import { addEvents } from "../../support/bulk.js";
import type { ApiServer } from "./api-server.js";
import type { Deployment } from "./deployment.js";
import { clearRunsAndEvents } from "./tables.js";

export const FAN = "dags/fan.py";

/** Assets that a task emits to, directly and through the alias. */
type Emitted = { direct?: string[]; aliased?: string[] };

/** Forgets every run and event, and starts one run of the producers. */
export async function startProducers(deployment: Deployment, server: ApiServer) {
  const { db } = deployment;
  await clearRunsAndEvents(deployment);
  await db.query("DELETE FROM asset_alias_asset");
  // So that no scheduler starts the tasks itself.
  await db.query("UPDATE dag SET is_paused = (dag_id = 'producers')");
  await server.trigger("producers", "together");
  const ids = await db.column("SELECT id FROM task_instance ORDER BY task_id");

  /** Returns a function that sends the report of task `n`, and resolves to the answer's status. */
  async function prepare(n: number, { direct = [], aliased = [] }: Emitted) {
    const send = await server.prepareRequestOf(ids[n], "running", "state", {
      state: "success",
      end_date: new Date().toISOString(),
      task_outlets: [
        ...direct.map((name) => ({ name, uri: name, type: "Asset" })),
        { name: "feed", type: "AssetAlias" },
      ],
      outlet_events: aliased.map((name, index) => ({
        dest_asset_key: { name, uri: name },
        source_alias_name: "feed",
        extra: { index },
      })),
    });
    return async () => (await send()).status;
  }

  const count = (state: string) =>
    db.value("SELECT COUNT(*) FROM task_instance WHERE dag_id = 'producers' AND state = ?", [state]);

  /** Some releases commit after they have answered. */
  async function outcome() {
    await server.until("the last commit", async () => !(await count("running")), 60);
    return {
      succeeded: await count("success"),
      failed: await count("failed"),
      events: await db.value("SELECT COUNT(*) FROM asset_event"),
    };
  }

  return { prepare, outcome };
}

/** Earlier events of the asset "a", all emitted through the alias. */
export async function addAliasHistory({ db }: Deployment, count: number) {
  await addEvents(db, { count, asset: "(SELECT id FROM asset WHERE name = 'a')", payloadBytes: 512 });
  await db.query(
    `INSERT INTO asset_alias_asset_event (alias_id, event_id)
     SELECT (SELECT id FROM asset_alias), id FROM asset_event`,
  );
  if (db.engine === "postgres") await db.query(`SELECT setval('asset_event_id_seq', ${count})`);
}

/** As many reports at once as the API server's pool has connections, less a few. */
export const WAVE = 12;
const MIXES: Emitted[] = [
  { direct: ["a"] },
  { direct: ["b", "c"] },
  { aliased: ["c", "a"] },
  { direct: ["c"], aliased: ["b"] },
  { aliased: ["a", "b"] },
];

/** Tasks finish together, in waves, beside a real scheduler that keeps taking their queue rows. `plugin` is the scheduler's. */
export async function finishTogether(deployment: Deployment, server: ApiServer, { tasks, atOnce, plugin }) {
  const { prepare, outcome } = await startProducers(deployment, server);
  const mixes = Array.from({ length: tasks }, (_, n) => MIXES[n % MIXES.length]);
  const scheduler = deployment.startScheduler({ plugin });
  try {
    await scheduler.until("the scheduler's loop", () => /Adopting or resetting/.test(scheduler.log()));
    let askedAgain = 0;
    // A worker asks five times in all while the server answers with an error.
    const report = async (send: () => Promise<number>) => {
      for (let tries = 1; (await send()) >= 500 && tries < 5; tries++) askedAgain++;
    };
    for (let first = 0; first < tasks; first += atOnce) {
      const wave = [];
      for (const mix of mixes.slice(first, first + atOnce))
        wave.push(await prepare(first + wave.length, mix));
      await Promise.all(wave.map(report));
    }
    const runs = () => deployment.db.value("SELECT COUNT(*) FROM dag_run WHERE run_type = 'asset_triggered'");
    await scheduler.until("a consumer's run", runs);
    return {
      ...(await outcome()),
      emitted: mixes.flatMap(({ direct = [], aliased = [] }) => [...direct, ...aliased]).length,
      askedAgain,
      runs: await runs(),
    };
  } finally {
    await scheduler.stop();
  }
}
