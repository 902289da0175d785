// Whether `events --dag` slows down behind a long history or a long backlog, and how a search by text grows.
import assert from "node:assert/strict";
import { events } from "../../src/index.js";
import { WAITING } from "../support/long-served.js";
import { DAG } from "../support/state.js";
import { buildLongServed } from "./explain-dag.js";
import { race } from "./timing.js";

const PAGE = 100;

/** To the first `rows` events, or to the end if there are none. */
function timerOf({ db }, selection: object, rows: number) {
  return async () => {
    const started = performance.now();
    let listed = 0;
    for await (const _ of events(db.driver, { dagId: DAG }, selection)) {
      if (++listed === rows) return performance.now() - started;
    }
    assert.equal(listed, rows);
    return performance.now() - started;
  };
}

export async function measureListing(engine, serverUrl, { oldEvents }) {
  const rows = [];
  for (const shape of ["3.3", "3.4"]) {
    const build = (history: number, waiting: number) => buildLongServed(serverUrl, shape, history, waiting);
    const measure = async (what: string, [short, long], selection: object, listed: number, target = 2) => {
      const timers = { short: timerOf(short, selection, listed), long: timerOf(long, selection, listed) };
      rows.push({
        engine,
        name: `${shape}: ${what}`,
        target,
        milliseconds: await race(timers, target > 2 ? 3 : 9),
      });
    };
    const [short, tenth, long] = [
      await build(1000, WAITING),
      await build(oldEvents / 10, WAITING),
      await build(oldEvents, WAITING),
    ];
    await measure("`--fate waiting`, behind a history", [short, long], { fate: "waiting" }, WAITING);
    await measure(
      "`--match`, through a tenth and all of it",
      [tenth, long],
      { match: "part-0042.csv" },
      0,
      12,
    );
    const backlogs = [await build(100, 1000), await build(100, oldEvents)] as const;
    await measure(
      `the first ${PAGE} of \`--fate waiting\`, in a backlog`,
      [...backlogs],
      { fate: "waiting" },
      PAGE,
    );
    for (const database of [short, tenth, long, ...backlogs]) await database.drop();
  }
  return rows;
}
