// From a queued burst to its runs' end, on a real scheduler, API server, Dag processor and local executor.
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startApiServer } from "./api-server.js";
import type { Deployment } from "./deployment.js";
import { clearRunsAndEvents, pauseAllBut, queueLength } from "./tables.js";

/** What each task and callback of dags/large.py has written down. */
export function notesOf({ airflow }: Deployment): { reader: string; mb: number; events: string[] }[] {
  const folder = join(airflow.home, "notes");
  const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
  return names.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
}

/**
 * No time-out is raised. `seconds` is null if the last callback has not run within `patience` seconds of the burst.
 * `afterBurst` acts on the queued burst before any of these processes starts.
 */
export async function takeJourney(
  deployment: Deployment,
  { dagId = "journey", events, plugin, options = {}, patience, parallelism = 3, afterBurst = async () => {} },
) {
  const { db, airflow } = deployment;
  const folder = join(airflow.home, "notes");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  await clearRunsAndEvents(deployment);
  await db.query("DELETE FROM job");
  await pauseAllBut(deployment, dagId);
  // Two of the events are for its other asset.
  if (dagId === "both") await deployment.drive("drivers/burst.py", "gate", "2");
  await deployment.drive("drivers/burst.py", "burst", `${dagId === "both" ? events - 2 : events}`);
  await afterBurst();
  await db.query("UPDATE dag SET is_paused = TRUE");

  const apiServer = await startApiServer(deployment, { plugin, options });
  const processor = deployment.start("airflow", ["dag-processor"], { plugin, options });
  const scheduler = deployment.startScheduler({
    plugin,
    options,
    env: { AIRFLOW__CORE__PARALLELISM: `${parallelism}` },
  });
  try {
    await scheduler.until("the scheduler's loop", () => /Adopting or resetting/.test(scheduler.log()));
    await pauseAllBut(deployment, dagId);
    const began = performance.now();
    const elapsed = () => (performance.now() - began) / 1000;
    const callbacks = () => readdirSync(folder).filter((name) => /^callback.*\.json$/.test(name)).length;
    const runs = (condition = "TRUE") => db.value(`SELECT COUNT(*) FROM dag_run WHERE ${condition}`);
    const isDone = async () =>
      !(await queueLength(deployment, { upTo: 1 })) && callbacks() === (await runs());
    const isOver = async () => (await isDone()) || elapsed() > patience || (await runs("state = 'failed'"));
    await scheduler.until("the journey's end", isOver, patience + 60, 250);
    const seconds = (await isDone()) ? elapsed() : null;

    const tasks = await db.query("SELECT DISTINCT state, try_number FROM task_instance");
    const notes = notesOf(deployment);
    const peakOf = (some: typeof notes) => Math.max(0, ...some.map(({ mb }) => mb));
    const seenBy = (reader: string) => {
      const seen = notes.filter((note) => note.reader === reader).flatMap((note) => note.events);
      return [reader, { events: new Set(seen).size, repeats: seen.length - new Set(seen).size }];
    };
    return {
      seconds,
      watchedSeconds: elapsed(),
      runs: await runs(),
      tasks: tasks.map(({ state, try_number }) => `${state} at try ${try_number}`),
      seen: Object.fromEntries([...new Set(notes.map(({ reader }) => reader))].map(seenBy)),
      startsRendered: apiServer.log().match(/ rendered \d+ events /g)?.length ?? 0,
      peakMb: {
        scheduler: scheduler.peakRssMb(),
        supervisor: scheduler.childrensPeakRssMb(),
        apiServer: apiServer.peakRssMb(),
        dagProcessor: processor.peakRssMb(),
        task: peakOf(notes.filter(({ reader }) => reader !== "callback")),
        callback: peakOf(notes.filter(({ reader }) => reader === "callback")),
      },
    };
  } finally {
    // A stock server would first finish every request that its workers have given up on.
    apiServer.child.kill("SIGKILL");
    await deployment.stopAll();
  }
}
