// From a queued burst to the run's end, on a real scheduler, API server, Dag processor and local executor.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startApiServer } from "../api-server.js";
import type { Deployment } from "../deployment.js";
import { clearRunsAndEvents, pauseAllBut, queueBacklog } from "../tables.js";

const READERS = ["first", "second", "third", "callback"];

/** No time-out is raised. `seconds` is null if the callback has not run within `patience` seconds of the burst. */
export async function takeJourney(deployment: Deployment, { events, plugin, patience }) {
  const { db, airflow } = deployment;
  const notes = READERS.map((name) => join(airflow.home, `${name}.seen`));
  for (const note of notes) rmSync(note, { force: true });
  await clearRunsAndEvents(deployment);
  await db.query("DELETE FROM job");
  await db.query("UPDATE dag SET is_paused = TRUE");
  await queueBacklog(deployment, "journey", "burst", events);

  const apiServer = await startApiServer(deployment, { plugin });
  deployment.start("airflow", ["dag-processor"], { plugin });
  const scheduler = deployment.startScheduler({ plugin, env: { AIRFLOW__CORE__PARALLELISM: "3" } });
  try {
    await scheduler.until("the scheduler's loop", () => /Adopting or resetting/.test(scheduler.log()));
    await pauseAllBut(deployment, "journey");
    const began = performance.now();
    const elapsed = () => (performance.now() - began) / 1000;
    const seenIn = (note) => (existsSync(note) ? Number(readFileSync(note, "utf8")) : 0);
    const runState = () => db.value("SELECT state FROM dag_run");
    const isOver = async () =>
      seenIn(notes.at(-1)) || elapsed() > patience || (await runState()) === "failed";
    await scheduler.until("the journey's end", isOver, patience + 60);

    const tasks = await db.query("SELECT state, try_number FROM task_instance");
    return {
      seconds: seenIn(notes.at(-1)) ? elapsed() : null,
      watchedSeconds: elapsed(),
      run: await runState(),
      tasks: tasks.map(({ state, try_number }) => `${state} at try ${try_number}`),
      seen: notes.map(seenIn),
      startsRendered: apiServer.log().split(` rendered ${events} events `).length - 1,
      schedulerMb: scheduler.peakRssMb(),
      apiServerMb: apiServer.peakRssMb(),
      workerMb: Math.max(0, ...notes.slice(0, -1).map((note) => seenIn(`${note}.mb`))),
    };
  } finally {
    // A stock server would first finish every request that its workers have given up on.
    apiServer.child.kill("SIGKILL");
    await deployment.stopAll();
    for (const note of notes) rmSync(`${note}.mb`, { force: true });
  }
}
