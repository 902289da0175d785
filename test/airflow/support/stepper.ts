// The other end of drivers/stepper.py.
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { type Deployment, here, optionsAsEnvironment } from "./deployment.js";

// Events for dags/kinds.py.
export const order = (label: string) => ({ asset: "orders", label });
export const refund = (label: string) => ({ asset: "refunds", label, aliases: ["feed"] });
export const hour = (label: string, key: string) => ({ asset: "hourly", label, partition_key: key });

export const isOfStranding = (line: string) => line.startsWith("WARNING Airflow's window stranded");
/** The plugin's own, which stranded events are not. */
export const problems = (log: string[]) =>
  log.filter((line) => !line.startsWith("INFO") && !isOfStranding(line));

export function startDriver(deployment: Deployment, script: string) {
  const { child, log } = deployment.start("python", [here(script)], { plugin: true });
  const answers = createInterface(child.stdio[3] as Readable)[Symbol.asyncIterator]();

  /** Resolves to `{ result, log, metrics, aside, rule, loaded }`: what the plugin logged and sent, and how many rows became objects. */
  async function send(command: string, args = {}) {
    child.stdin.write(`${JSON.stringify([command, args])}\n`);
    const { value } = await answers.next();
    const answer = value ? JSON.parse(value) : { error: log().slice(-8000) };
    if (answer.error) throw new Error(answer.error);
    return answer;
  }
  return Object.assign(send, { child });
}

export function startStepper(deployment: Deployment) {
  const send = startDriver(deployment, "drivers/stepper.py");
  return {
    restart: (options = {}, version?: string) =>
      send("restart", { environment: optionsAsEnvironment(options), version }),
    /** Like `restart`, with one of the accidents in drivers/accidents.py. */
    restartWith: (accident: string, options = {}, version?: string) =>
      send("restart", { environment: optionsAsEnvironment(options), version, accident }),
    keepsItsOwnMethod: () => send("keeps_its_own_method"),
    rowsReadByAStep: () => send("rows_read_by_a_step"),
    restoreDags: () => send("restore_dags"),
    emit: (...events: object[]) => send("emit", { events }),
    createRuns: () => send("create_runs"),
    createRunsBehindARival: () => send("create_runs_behind_a_rival"),
    reportTasks: (dagId: string, recorded: string, reported: string) =>
      send("report_tasks", { dag_id: dagId, recorded, reported }),
  };
}
