// The states in which the scheduler's whole loop is timed.
import type { Deployment } from "../../airflow/support/deployment.js";
import { addEvents, secondsIn, series } from "../../support/bulk.js";
import { joined } from "../../support/history.js";
import { type Shape, SMALL_RUNS, USUAL } from "../step/shapes.js";
import { catchUp } from "../step/states.js";

const USUAL_LOOP = {
  ...USUAL,
  release: "3.3.2",
  history: 1000,
  backlog: 0,
  /** In how many of the minute's loops an event comes. The first always has one, if any has. */
  events: 1,
  /** Of Airflow's clock. */
  secondsAhead: 0,
};

export type LoopShape = typeof USUAL_LOOP &
  Shape & {
    /** Between the warm-up and the minute. */
    happening?: (deployment: Deployment, shape: Shape) => Promise<unknown>;
  };

const now = (engine: string) => secondsIn(engine, Math.floor((Date.now() - Date.UTC(2026, 0)) / 1000) - 1);

function addEventsOf(asset: string, count: number, { db }: Deployment, { history }: Shape) {
  return addEvents(db, {
    after: history,
    count,
    asset: `(SELECT id FROM asset WHERE name = '${asset}')`,
    at: () => now(db.engine),
  });
}

/** `dagId` is SQL over `n`. */
async function addRuns({ db }: Deployment, dagId: string, type: string, count: number, after: number) {
  await db.query(
    `INSERT INTO dag_run (id, dag_id, run_id, run_type, state, run_after, queued_at, log_template_id)
     SELECT ${after} + n, ${dagId}, ${after} + n, '${type}', 'success', ${now(db.engine)}, ${now(db.engine)},
       (SELECT MAX(id) FROM log_template)
     FROM ${series(db.engine, count)}`,
  );
}

async function pause(deployment: Deployment, shape: Shape) {
  await addEventsOf("shared", 200_000, deployment, shape);
  await catchUp(deployment, shape);
}

async function runWithoutThePlugin(deployment: Deployment, shape: Shape) {
  const { db } = deployment;
  const { consumers, history } = shape;
  await addEventsOf("shared", 5000, deployment, shape);
  await addRuns(
    deployment,
    joined(db.engine, "direct_plain_batched_", "n"),
    "asset_triggered",
    consumers,
    consumers,
  );
  await db.query(`INSERT INTO dagrun_asset_event (dag_run_id, event_id)
                  SELECT run.id, e.id FROM dag_run AS run CROSS JOIN asset_event AS e
                  WHERE run.id > ${consumers} AND e.id > ${history} ORDER BY 1, 2`);
}

async function changeDagsAfterOthersRuns(deployment: Deployment, shape: Shape) {
  await addRuns(deployment, "'producer'", "manual", 300_000, shape.consumers);
  await catchUp(deployment, shape);
  await deployment.db.query(`UPDATE dag_version SET created_at = ${now(deployment.db.engine)}`);
}

const SHAPES: Record<string, Partial<LoopShape>> = {
  "Ten small runs a second, by mark": { ...SMALL_RUNS, events: 60 },
  "Ten small runs a second, by queue": { ...SMALL_RUNS, release: "3.4.0", events: 60 },
  "2,000 Dags, one event for all": { consumers: 2000, ready: 2000, history: 10 },
  "2,000 Dags, idle": { consumers: 2000, ready: 2000, history: 10, events: 0 },
  "Idle, by mark": { events: 0 },
  "Idle, by queue": { release: "3.4.0", events: 0 },
  "Catchup behind 200,000 events": { release: "3.4.0", catchup: true, history: 200_000, events: 12 },
  "Clocks 90 s apart, behind 100,000 events": {
    history: 100_000,
    recent: true,
    secondsAhead: 90,
    events: 12,
  },
  "After a pause of 200,000 events": { release: "3.4.0", happening: pause },
  "Back after 100 Dags had 5,000 events": { consumers: 100, ready: 100, happening: runWithoutThePlugin },
  "Ten new versions, after 300,000 runs of others": {
    consumers: 10,
    ready: 10,
    happening: changeDagsAfterOthersRuns,
  },
  "300,000 unswept events that nobody consumes": {
    happening: (deployment, shape) => addEventsOf("unrelated", 300_000, deployment, shape),
  },
  "Run ids jump by a thousand million": {
    happening: (deployment) => addRuns(deployment, "'producer'", "manual", 1, 1e9),
  },
};

export const loopShapes = (engine: string): LoopShape[] =>
  Object.entries(SHAPES).map(([name, shape]) => ({ ...USUAL_LOOP, ...shape, name, engine }));
