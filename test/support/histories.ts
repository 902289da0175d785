// Plays a history of one Dag over the routines alone, as producers, a scheduler with the plugin and an operator would,
// and keeps its own account of what became of each event. Time is in seconds, and passes with each act.
import fc from "fast-check";
import { callAndCommit, callRaw } from "./callers.js";
import type { Airflow } from "./fixture.js";
import { DAG, utc } from "./state.js";

const LOOKBACK = 3600;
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
        timing: fc.constantFrom("apart", "apart", "equal", "behind"),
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
    ),
    { minLength: 24, maxLength: 24 },
  ),
});

export async function openHistory(airflow: Airflow, shape: string, schedule: unknown[]) {
  const { db, add } = airflow;
  const namesEvents = shape >= "3.4";
  let [now, lastEvent, lastRun, versions, isPaused] = [0, 0, 0, 0, false];
  let subscribed = [];
  /** Each event that was emitted while the Dag subscribed to it, and each run that there has been. */
  const account = { events: new Map(), runs: [] };
  const time = (at: number) => utc(at) + (db.engine === "postgres" ? "+00" : "");
  const queuedAssets = () => db.column("SELECT asset_id FROM asset_dag_run_queue");
  const pick = (items, number: number) => items[number % items.length];
  const liveRuns = (...states: string[]) =>
    account.runs.filter((run) => !run.isGone && states.includes(run.state));
  const route = (asset: number) => (asset === 3 ? "alias" : asset);

  async function setState(run, state: string) {
    Object.assign(run, { state, endedAt: ++now });
    const ended = state === "queued" ? null : time(now);
    await db.query("UPDATE dag_run SET state = ?, end_date = ? WHERE id = ?", [state, ended, run.id]);
    await callAndCommit(db, "outcomes", lastRun, 100);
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

  /** A run that is due. The caller links it, or rolls it back. */
  async function beginRun() {
    await db.begin();
    await add({ runs: [{ id: lastRun + 1, at: ++now, created: now, state: "queued" }] });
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
        const stamp = { apart: at + place / 100, equal: at, behind: at - 2.5 }[timing];
        const [id, isMeant] = [++lastEvent, subscribed.includes(route(asset))];
        const isQueued = isMeant && !isPaused && (namesEvents || !(await queuedAssets()).includes(asset));
        await add({
          events: [{ id, asset, at: stamp, aliases: asset === 3 ? [1] : [] }],
          queue: isQueued ? [{ asset, event: id, at }] : [],
        });
        const sinceWhen = subscribed.length > 0 && history.subscribedAt.get(route(asset));
        if (isMeant && stamp > sinceWhen) account.events.set(id, { asset, at: stamp, inPause: isPaused });
      }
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

    async clean({ some }) {
      const upTo = some % (1 + Math.floor(lastEvent / 2));
      await db.query("DELETE FROM asset_event WHERE id <= ?", [upTo]);
      for (let id = 1; id <= upTo; id++) account.events.delete(id);
    },

    /** Gives an operator's act the history's time, in place of the database's. */
    async backdate() {
      const [at, later] = [time(++now), time(100_000)];
      await db.query("UPDATE asset_link_exception SET again_at = ? WHERE again_at > ?", [at, later]);
      await db.query("UPDATE asset_dag_run_queue SET created_at = ? WHERE created_at > ?", [at, later]);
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
