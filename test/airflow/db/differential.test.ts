// The real scheduler and our routines, given the same random rows, must leave the same links and queue.
import { afterAll, beforeAll, expect, test } from "vitest";
import { migrate } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { describeReleases } from "../support/combinations.js";
import { type Deployment, deployStock } from "../support/deployment.js";
import { fullSize } from "../support/selection.js";

const STATES = fullSize ? 500 : 100;

const eventsOf = (side, run): number[] =>
  side.links.filter(([runId]) => runId === run.id).map(([, eventId]) => eventId);

/** Enough to rebuild a failing state by hand. */
const explained = ({ seed, runs, rows }) =>
  `seed ${seed}, runs ${runs.map((run) => `${run.id} of ${run.dagId}`).join(", ")}\n${JSON.stringify(rows)}\n`;

describeReleases((version) => {
  const hasQueueRule = version >= "3.4";
  const rules = [hasQueueRule ? "queue" : "window", ...(version >= "3.2" ? ["partition"] : [])];
  let deployment: Deployment;
  let states;
  const runsUnder = (rule: string) =>
    states.flatMap((state) => state.runs.filter((run) => run.rule === rule).map((run) => ({ state, run })));

  beforeAll(async () => {
    deployment = await deployStock(version, serverUrl, "dags/consumers.py");
    if (engine === "mysql") {
      // Airflow's own column ignores case, so its scheduler would load Sales for sales. No routine reads it.
      await deployment.db.query(
        "ALTER TABLE serialized_dag MODIFY dag_id VARCHAR(250) COLLATE utf8mb3_bin NOT NULL",
      );
    }
    await migrate(deployment.url);
    states = await deployment.drive("drivers/differential.py", `${STATES}`);
  });
  afterAll(() => deployment?.remove());

  test(`the scheduler created runs in ${STATES} states`, () => {
    expect(states).toHaveLength(STATES);
  });

  test.each(rules)("the states reach every hard case of the %s rule", (rule) => {
    const situations = runsUnder(rule).map(({ run }) => run.situations);
    expect(situations).not.toHaveLength(0);
    const missed = Object.keys(situations[0]).filter((name) => !situations.some((held) => held[name]));
    expect(missed).toEqual([]);
  });

  test.runIf(version >= "3.1")("the links are the scheduler's", () => {
    for (const state of states) expect(state.ours.links, explained(state)).toEqual(state.stock.links);
  });

  test.runIf(version < "3.1")("the links are the scheduler's, plus the alias events that it misses", () => {
    for (const state of states) {
      const missed = state.runs.flatMap((run) => run.aliasOnlyEvents.map((eventId) => [run.id, eventId]));
      const expected = [...state.stock.links, ...missed].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
      expect(state.ours.links, explained(state)).toEqual(expected);
    }
  });

  test("each call counts the links that it wrote", () => {
    for (const { state, run } of rules.flatMap(runsUnder)) {
      const { length } = eventsOf(state.ours, run);
      expect(run, explained(state)).toMatchObject({ linked: length, consumed: length });
    }
  });

  test.runIf(!hasQueueRule)("the queue is the scheduler's once the caller has cleared the Dag's rows", () => {
    for (const state of states) {
      const served = state.runs.filter((run) => run.rule === "window").map((run) => run.dagId);
      const cleared = state.ours.queue.filter(([dagId]) => !served.includes(dagId));
      expect(state.ours.queue, explained(state)).toEqual(state.queueBefore);
      expect(cleared, explained(state)).toEqual(state.stock.queue);
    }
  });

  test.runIf(hasQueueRule)("the queue is the scheduler's", () => {
    for (const state of states) expect(state.ours.queue, explained(state)).toEqual(state.stock.queue);
  });

  test.runIf(hasQueueRule)(
    "asset_link_queue_run_after gives the scheduler's run_after and last event",
    () => {
      for (const { state, run } of runsUnder("queue")) {
        const timestampOf = (eventId) => state.timestamps[eventId];
        const last = eventsOf(state.stock, run).reduce((a, b) => (timestampOf(b) >= timestampOf(a) ? b : a));
        // A gated run takes its run_after from the timetable.
        const runAfter = run.runType === "scheduled" ? timestampOf(last) : run.runAfter;
        expect(run.latest, explained(state)).toMatchObject({ run_after: runAfter, event_id: last });
      }
    },
  );
});
