// The other end of drivers/operating.py, and its own record of what runs really got.
import { setTimeout } from "node:timers/promises";
import { type Deployment, optionsAsEnvironment } from "./deployment.js";
import { startDriver } from "./stepper.js";

export async function startOperator(deployment: Deployment) {
  const { db } = deployment;
  const send = startDriver(deployment, "drivers/operating.py");
  /** For each Dag and event, every run that has ever had it. Deleting the run changes nothing here. */
  const record = new Map<string, Set<string>>();

  async function act(command: string, args = {}) {
    const { result } = await send(command, args);
    const links = await db.query(
      "SELECT dag_id, run_id, event_id FROM dag_run JOIN dagrun_asset_event ON dag_run_id = id",
    );
    for (const { dag_id, run_id, event_id } of links) {
      const key = `${dag_id} ${event_id}`;
      record.set(key, (record.get(key) ?? new Set()).add(run_id));
    }
    return result;
  }

  const runs = (dagId: string) => db.column("SELECT id FROM dag_run WHERE dag_id = ? ORDER BY id", [dagId]);
  const unfinished = `SELECT COUNT(*) FROM dag_run JOIN dag ON dag.dag_id = dag_run.dag_id
    WHERE state IN ('queued', 'running') AND NOT is_paused`;
  const operator = {
    act,
    runs,
    timesConsumed: (dagId: string, event: number) => record.get(`${dagId} ${event}`)?.size ?? 0,
    restart: (options: object, env = {}) =>
      act("restart", { environment: { ...optionsAsEnvironment(options), ...env } }),
    emit: (asset: string, more = {}): Promise<number> => act("emit_one", { asset, ...more }),
    createRuns: () => act("create_runs"),
    pause: (dagId: string, paused = true) => act("pause", { dag_id: dagId, paused }),
    /** Lets the scheduler go on until it has no run left to make or to end. */
    async settle() {
      for (let pass = 0; pass < 500; pass++) {
        await act("create_runs");
        if (Number(await db.value(unfinished)) === 0) return;
        // On SQLite and MySQL, a run starts only once the clock's whole second has passed it.
        if (pass > 1 && db.engine !== "postgres") await setTimeout(100);
        await act("work");
      }
      throw new Error("the scheduler never settled");
    },
  };
  await operator.restart({ mode: "off" });
  return operator;
}

export type Operator = Awaited<ReturnType<typeof startOperator>>;
