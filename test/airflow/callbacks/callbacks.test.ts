// However a run or a task ends, a callback gets what it gets on stock, and nothing else pays for the events.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { uninstall } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { fullSize, releases } from "../support/selection.js";
import { runEndings } from "../support/endings.js";
import { reinstall } from "../support/faults.js";
import { addAssetsAndAliases, addVariedEvents, inOneOrder } from "../support/varied-events.js";

const EVENTS = 80;

const READ = [
  { ending: "run_fails", dag: "watched" },
  { ending: "paused_run_fails", dag: "watched" },
  { ending: "run_times_out", dag: "watched" },
  { ending: "task_dies", dag: "watched" },
  { ending: "task_dies", dag: "mapped" },
  { ending: "task_misses_heartbeat", dag: "watched" },
  { ending: "task_misses_heartbeat", dag: "mapped" },
];
// Only some releases send an email here, or give this callback any events.
const READ_BY_SOME = [
  { ending: "task_stays_queued", dag: "watched" },
  { ending: "task_dies", dag: "mailed" },
  { ending: "task_misses_heartbeat", dag: "mailed" },
];
const UNREAD = [
  { ending: "run_fails", dag: "quiet" },
  { ending: "run_times_out", dag: "quiet" },
  { ending: "task_succeeds", dag: "watched" },
  { ending: "task_dies", dag: "quiet" },
  { ending: "task_misses_heartbeat", dag: "quiet" },
];
const LISTENED_TO = ["run_fails", "run_times_out"].map((ending) => ({
  ending,
  dag: "quiet",
  listener: true,
}));
const CROWDS = [true, false].map((listener) => ({ ending: "three_tasks_die", dag: "watched", listener }));
const FEW = [0, 1].map((events) => ({ ending: "run_fails", dag: "watched", events }));
const FAULTY = [
  { ending: "task_dies", dag: "watched", fault: "callbacks.hooking._deferring" },
  { ending: "task_dies", dag: "watched", fault: "callbacks.withholding.set_committed_value" },
  { ending: "task_dies", dag: "watched", fault: "db.routines.Routines.call" },
  { ending: "task_misses_heartbeat", dag: "watched", fault: "db.routines.Routines.call" },
  { ending: "run_fails", dag: "watched", fault: "db.routines.Routines.call" },
  { ending: "run_fails", dag: "watched", fault: "callbacks.hooking.wrapping" },
];

async function deployWithEvents(version: string) {
  const deployment = await deploy(version, serverUrl, "dags/large.py");
  await addAssetsAndAliases(deployment);
  await addVariedEvents(deployment, null, EVENTS);
  return deployment;
}

/** Maps each case to its results on stock and with the plugin. */
async function compare(deployment: Deployment, cases: object[]) {
  const results = await runEndings(deployment, [
    ...cases.map((each) => ({ ...each, plugin: false, fault: null })),
    ...cases.map((each) => ({ ...each, plugin: true })),
  ]);
  return new Map(cases.map((each, n) => [each, { stock: results[n], ours: results[cases.length + n] }]));
}

const outcomeOf = ({ requests, confs, carried, states }) => ({
  requests,
  confs,
  states,
  carried: carried.map(inOneOrder),
});

describe.for(releases)("Airflow %s", (version) => {
  if (!isChosen(version, { "3.1.8": "sqlite", "3.3.2": "postgres", "3.4.0": "mysql" }))
    return test.skip("runs at full size");
  let deployment: Deployment;
  let results: Awaited<ReturnType<typeof compare>>;

  // Airflow 3.0 itself reads the events, to build a dead task's context for its email.
  const loadedFor = ({ ending }) => (version < "3.1" && ending === "task_dies" ? EVENTS : 0);

  beforeAll(async () => {
    deployment = await deployWithEvents(version);
    results = await compare(deployment, [
      ...READ,
      ...READ_BY_SOME,
      ...UNREAD,
      ...LISTENED_TO,
      ...CROWDS,
      ...FEW,
      ...FAULTY,
    ]);
  });
  afterAll(() => deployment?.remove());

  test.each(READ)("$ending in $dag: the callback gets every event, and the scheduler loads none", (each) => {
    const { stock, ours } = results.get(each);
    expect(outcomeOf(ours)).toEqual(outcomeOf(stock));
    expect(ours.carried.map((events) => events.length)).toEqual([EVENTS]);
    expect(ours.loaded).toBe(loadedFor(each));
  });

  test.each(READ_BY_SOME)("$ending in $dag: whatever is sent is as on stock", (each) => {
    const { stock, ours } = results.get(each);
    expect(outcomeOf(ours)).toEqual(outcomeOf(stock));
    expect(ours.loaded).toBe(loadedFor(each));
  });

  test.each([...UNREAD, ...FEW])("$ending in $dag: no event is loaded", (each) => {
    const { stock, ours } = results.get(each);
    expect([outcomeOf(ours), ours.loaded]).toEqual([outcomeOf(stock), loadedFor(each)]);
  });

  test.each(LISTENED_TO)("$ending in $dag: a listener still sees them", (each) => {
    expect(results.get(each).ours.seenByListener).toEqual([EVENTS]);
  });

  test.each(CROWDS)("three Dags' tasks die at once, two with a callback (listener: $listener)", (each) => {
    const { stock, ours } = results.get(each);
    expect(outcomeOf(ours)).toEqual(outcomeOf(stock));
    expect(ours.seenByListener).toEqual(each.listener ? Array(3).fill(EVENTS) : []);
  });

  test.each(FAULTY)("$ending with a fault in $fault: the scheduler goes on as stock does", (each) => {
    const { stock, ours } = results.get(each);
    expect(ours.faultWasHit).toBe(true);
    expect(outcomeOf(ours)).toEqual(outcomeOf(stock));
  });

  test("with no routines, Airflow's models write the events", async () => {
    await uninstall(deployment.url);
    onTestFinished(() => reinstall(deployment));
    const [ours] = await runEndings(deployment, [{ ...READ[0], plugin: true }]);
    expect([outcomeOf(ours), ours.loaded]).toEqual([outcomeOf(results.get(READ[0]).stock), EVENTS]);
  });

  test.runIf(engine === "mysql")(
    "a callback that outgrows a packet is sent without events, and says so",
    async () => {
      const { db } = deployment;
      await db.query(
        `UPDATE asset_event SET extra = JSON_OBJECT('p', REPEAT('x', @@max_allowed_packet DIV ${EVENTS}))`,
      );
      const [ours] = await runEndings(deployment, [{ ...READ[0], plugin: true }]);
      expect(ours).toMatchObject({ requests: ["DagCallbackRequest"], carried: [[]], loaded: 0 });
      expect(await db.column("SELECT extra FROM log WHERE event = 'callback too large'")).toEqual([
        expect.stringMatching(`^The ${EVENTS} events of run .* of Dag watched`),
      ]);
    },
  );
});

test.runIf(fullSize && engine === "sqlite")(
  "on Airflow 3.0.4, which loads no events for a task's report, the plugin never loads more than stock",
  async () => {
    const deployment = await deployWithEvents("3.0.4");
    onTestFinished(deployment.remove);
    for (const [each, { stock, ours }] of await compare(deployment, [...READ, ...UNREAD])) {
      const name = `${each.ending} in ${each.dag}`;
      if (each.ending === "task_succeeds") expect(stock.loaded, name).toBe(0);
      expect(ours.loaded, name).toBeLessThanOrEqual(stock.loaded);
      if (READ.includes(each)) expect(outcomeOf(ours), name).toEqual(outcomeOf(stock));
    }
  },
);
