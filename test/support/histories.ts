// Plays a history of one Dag over the routines alone, as producers, a scheduler with the plugin and an operator would,
// and keeps its own account of what became of each event. Time is in seconds, and passes with each act.
import fc from "fast-check";
import { callAndCommit, callRaw } from "./callers.js";
import type { Airflow } from "./fixture.js";
import { DAG, utc } from "./state.js";

const [LOOKBACK, YEARS] = [3600, 3e8];
/** Asset 3 comes only through the alias. */
const SCHEDULES = [[1], [1, 2], [2], [1, "alias"], [1, 2, "alias"]];

const act = (weight: number, name: string, fields = {}) => ({
  weight,
  arbitrary: fc.record({ name: fc.constant(name), ...fields }),
});
const some = fc.nat(1000);
export const histories = fc.record({
  schedule: fc.constantFrom(...SCHEDULES),
  acts: fc.array(
    fc.oneof(
      act(9, "emit", {
        asset: fc.constantFrom(1, 1, 2, 3),
        count: fc.constantFrom(1, 1, 2, 5),
        timing: fc.constantFrom("apart", "apart", "apart", "equal", "equal", "behind", "behind", "future"),
      }),
      act(9, "step", {
        cap: fc.constantFrom(0, 0, 2),
        state: fc.constantFrom("success", "failed", "failed", "queued"),
      }),
      act(2, "pause"),
      act(2, "reschedule", { schedule: fc.constantFrom(...SCHEDULES) }),
      act(2, "clear", { some }),
      act(2, "replay", { some }),
      act(3, "dismiss", { some }),
      act(2, "deleteRun", { some }),
      act(1, "clean", { some }),
      act(2, "followAdvice"),
      act(1, "stall", { asset: fc.constantFrom(1, 2, 3) }),
      act(1, "commitLate"),
      act(1, "deleteEvent", { some }),
      act(1, "jump"),
      act(1, "restore", { lost: fc.constantFrom(1, 3, 3, Infinity) }),
    ),
    { minLength: 24, maxLength: 24 },
  ),
});

export async function openHistory(airflow: Airflow, shape: string, schedule: unknown[]) {
  const { db, add } = airflow;
  const namesEvents = shape >= "3.4";
  let [now, lastEvent, lastRun, versions, isPaused] = [0, 0, 0, 0, false];
  let subscribed = [];
  const stalled: Parameters<typeof commit>[] = [];
  /** Each event that was emitted while the Dag subscribed to it, and each run that there has been. */
  const account = { events: new Map(), runs: [] };
  const time = (at: number) => utc(at) + (db.engine === "postgres" ? "+00" : "");
  const queuedAssets = () => db.column("SELECT asset_id FROM asset_dag_run_queue");
  const queuedEvents = async () =>
    namesEvents ? db.column("SELECT asset_event_id FROM asset_dag_run_queue") : [];
  const pick = (items, number: number) => items[number % items.length];
  const liveRuns = (...states: string[]) =>
    account.runs.filter((run) => !run.isGone && states.includes(run.state));
  const route = (asset: number) => (asset === 3 ? "alias" : asset);

  async function setState(run, state: string) {
    Object.assign(run, { state, endedAt: ++now });
    const ended = state === "queued" ? null : time(now);
    await db.query("UPDATE dag_run SET state = ?, end_date = ? WHERE id = ?", [state, ended, run.id]);
    await callAndCommit(db, "outcomes", run.id, 1);
  }

  async function tend() {
    for (let more = true; more; ) {
      await db.begin();
      const answer = await callRaw(db, "tend", namesEvents ? "queue" : "unconsumed", LOOKBACK);
      if (answer.run_to_record) await callRaw(db, "record", answer.run_to_record, LOOKBACK);
      await db.query("COMMIT");
      more = Boolean(answer.more);
    }
  }

  async function commit(id: number, asset: number, stamp: number) {
    const isMeant = subscribed.includes(route(asset));
    const isQueued = isMeant && !isPaused && (namesEvents || !(await queuedAssets()).includes(asset));
    await add({
      events: [{ id, asset, at: stamp, aliases: asset === 3 ? [1] : [] }],
      queue: isQueued ? [{ asset, event: id, at: now }] : [],
    });
    if (isMeant && stamp > history.subscribedAt.get(route(asset)))
      account.events.set(id, { asset, at: stamp, inPause: isPaused });
  }

  async function deleteEvents(first: number, last: number) {
    await db.query("DELETE FROM asset_event WHERE id BETWEEN ? AND ?", [first, last]);
    const isKept = (id: number) => id < first || id > last;
    for (const id of account.events.keys()) if (!isKept(id)) account.events.delete(id);
    for (const run of account.runs) run.events = run.events.filter(isKept);
  }

  /** A run that is due. The caller links it, or rolls it back. */
  async function beginRun() {
    // Airflow 3.4 dates it by its newest event.
    const queued = await queuedEvents();
    const at = Math.max(++now, ...queued.map((id) => account.events.get(id)?.at ?? 0));
    await db.begin();
    await add({ runs: [{ id: lastRun + 1, at, created: now, state: "queued" }] });
    return lastRun + 1;
  }

  async function link(id: number, cap = 0) {
    const args = namesEvents
      ? [cap ? "queue_capped" : "queue", id, ...(cap ? [cap] : []), false]
      : [cap ? "capped" : "unconsumed", id, ...(cap ? [cap, false, true] : [false]), LOOKBACK];
    await callRaw(db, ...(args as [string]));
    return airflow.links(id);
  }

  const history = {
    account,
    beginRun,
    link,
    tend,
    isPaused: () => isPaused,

    async emit({ asset, count, timing }) {
      const at = ++now;
      for (let place = 0; place < count; place++) {
        const stamp = { apart: at + place / 100, equal: at, behind: at - 2.5, future: at + YEARS }[timing];
        await commit(++lastEvent, asset, stamp);
      }
    },

    /** A producer takes its id and its timestamp, and commits only later. */
    stall: ({ asset }) => void stalled.push([++lastEvent, asset, ++now]),
    async commitLate() {
      now += 2 * LOOKBACK;
      for (const event of stalled.splice(0)) await commit(...event);
    },

    /** Ends any pause, makes a run if one is due, and leaves the unfinished ones in `state`. */
    async step({ cap, state }) {
      if (isPaused) await history.pause();
      await history.makeRun(cap);
      if (state !== "queued") for (const run of liveRuns("queued")) await setState(run, state);
    },

    async makeRun(cap: number) {
      await tend();
      if ((await queuedAssets()).length === 0) return;
      const id = await beginRun();
      const events = await link(id, cap);
      if (events.length === 0) await db.query("DELETE FROM dag_run WHERE id = ?", [id]);
      else if (namesEvents) await callRaw(db, "record", id, LOOKBACK);
      await db.query("COMMIT");
      if (events.length > 0) account.runs.push({ id: ++lastRun, events, state: "queued" });
    },

    async pause() {
      isPaused = !isPaused;
      await db.query("UPDATE dag SET is_paused = ? WHERE dag_id = ?", [isPaused, DAG]);
    },

    subscribedAt: new Map(),
    async reschedule({ schedule }) {
      const at = ++now;
      for (const dropped of subscribed.filter((each) => !schedule.includes(each))) {
        const asset = dropped === "alias" ? 3 : dropped;
        if (dropped === "alias") await db.query("DELETE FROM dag_schedule_asset_alias_reference");
        else await db.query("DELETE FROM dag_schedule_asset_reference WHERE asset_id = ?", [asset]);
        await db.query("DELETE FROM asset_dag_run_queue WHERE asset_id = ?", [asset]);
        for (const event of account.events.values()) event.hasLeft ||= event.asset === asset;
      }
      const gained = schedule.filter((each) => !subscribed.includes(each));
      await add({
        references: gained.map((each) => (each === "alias" ? { alias: 1, at } : { asset: each, at })),
      });
      for (const each of gained) history.subscribedAt.set(each, at);
      await db.insert("dag_version", [{ version_number: ++versions, dag_id: DAG, created_at: time(at) }]);
      subscribed = schedule;
    },

    async clear({ some }) {
      const run = pick(liveRuns("success", "failed"), some);
      if (run) await setState(run, "queued");
    },

    async deleteRun({ some }) {
      const run = pick(liveRuns("success", "failed"), some);
      if (!run) return;
      run.isGone = true;
      await db.query("DELETE FROM dag_run WHERE id = ?", [run.id]);
    },

    clean: ({ some }) => deleteEvents(1, some % (1 + Math.floor(lastEvent / 2))),
    deleteEvent: ({ some }) => deleteEvents(history.pickEvent(some) ?? 0, history.pickEvent(some) ?? 0),

    jump() {
      lastEvent += 1e6;
      lastRun += 1e6;
    },

    /** The newest events go, or all as in a reset, and their ids are used again. That takes some minutes. */
    async restore({ lost }) {
      stalled.length = 0;
      await deleteEvents(Math.max(1, lastEvent - lost + 1), lastEvent);
      lastEvent = Number(await db.value("SELECT MAX(id) FROM asset_event"));
      now += 300;
    },

    /** Gives an operator's act the history's time, in place of the database's. */
    async backdate() {
      const [at, later] = [time(++now), time(1e6)];
      await db.query("UPDATE asset_link_exception SET again_at = ? WHERE again_at > ?", [at, later]);
      await db.query("UPDATE asset_dag_run_queue SET created_at = ? WHERE created_at > ?", [at, later]);
    },

    /** On 3.4, those whose queue row went with their asset. They get it back once the Dag has run. */
    async replaysOutOfTheQueue() {
      const queued = await queuedEvents();
      return [...account.events]
        .filter(
          ([id, event]) => namesEvents && event.hasLeft && "askedAfterRun" in event && !queued.includes(id),
        )
        .map(([id]) => id);
    },

    pickEvent: (number: number) => pick([...account.events.keys()], number),
  };

  await airflow.load({ dags: { [DAG]: { asset_expression: '{"any": [{"asset": {}}, {"alias": {}}]}' } } });
  await db.query("INSERT INTO asset_alias_asset (alias_id, asset_id) VALUES (1, 3)");
  await history.reschedule({ schedule });
  now += 10;
  await tend();
  return history;
}
