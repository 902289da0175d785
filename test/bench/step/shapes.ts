// The states in which the scheduler's step is timed: some chosen, the rest drawn by seed.
import fc from "fast-check";
import { ENGINES } from "../../support/connection.js";

export const USUAL = {
  release: "3.4.0",
  rule: "unconsumed",
  route: "direct",
  catchup: false,
  batched: true,
  /** Events that each consumer has had, and how many went to each of its runs. */
  history: 0,
  eventsPerRun: 1000,
  /** Dags that have had the history, and how many of them have news. */
  consumers: 1,
  ready: 1,
  /** New events of the Dags' asset, and of another in the same window. */
  backlog: 3,
  unrelated: 0,
  /** Stale ones were gathered before the new events came. */
  statistics: "fresh",
  /** With a backlog beyond the cap, only the plugin is timed. */
  cap: 0,
  /** Whether Airflow's metrics are on, with the waiting events counted all the while. */
  gauges: false,
  /** How many assets the alias's events are spread over. */
  aliasedAssets: 1,
  /** Whether the history is all from the last hour. */
  recent: false,
  /** Whether the plugin has only just been installed, so that no Dag has a mark. */
  first: false,
};

export type Shape = typeof USUAL & { name: string; engine: string };

export const SMALL_RUNS = { history: 1000, eventsPerRun: 10, consumers: 10, ready: 10 };
const WIDE_ALIAS = { release: "3.3.2", route: "alias", history: 20_000 };

const CHOSEN = {
  "burst on stale statistics": { history: 1000, backlog: 2500, statistics: "stale" },
  "catchup behind a long history": { catchup: true, history: 200_000 },
  "alias beside a busy asset": { release: "3.3.2", route: "alias", history: 1000, unrelated: 1_000_000 },
  "long alias beside a busy asset": {
    release: "3.3.2",
    route: "alias",
    history: 100_000,
    unrelated: 1_000_000,
  },
  "fan-out": {
    release: "3.3.2",
    history: 900,
    eventsPerRun: 30,
    consumers: 200,
    ready: 200,
  },
  // Here there is nothing to save, and only the plugin's own cost shows.
  "small runs by queue": SMALL_RUNS,
  "small runs by mark": { ...SMALL_RUNS, release: "3.3.2" },
  "small runs by window": { ...SMALL_RUNS, release: "3.3.2", rule: "stock" },
  "first step after installing": {
    ...SMALL_RUNS,
    release: "3.3.2",
    history: 20_000,
    eventsPerRun: 1000,
    first: true,
  },
  "idle on 3.3.2": { release: "3.3.2", history: 1000, ready: 0, backlog: 0 },
  "idle on 3.4.0": { history: 1000, ready: 0, backlog: 0 },
  ...Object.fromEntries(
    [1000, 300_000, 1_000_000].map((history) => [
      `${history} consumed in the last hour`,
      { release: "3.3.2", history, backlog: 5, recent: true },
    ]),
  ),
  "20 consumers of 51,000, under a cap": {
    release: "3.3.2",
    history: 51_000,
    consumers: 20,
    ready: 20,
    backlog: 5,
    recent: true,
    cap: 1000,
  },
  "after one run of 200,000": { release: "3.3.2", history: 200_000, eventsPerRun: 200_000 },
  "alias of 1,000 assets, under a cap": { ...WIDE_ALIAS, aliasedAssets: 1000, backlog: 1000, cap: 1000 },
  "alias with an asset for each event": { ...WIDE_ALIAS, aliasedAssets: 20_000, backlog: 5 },
  ...Object.fromEntries(
    ["3.3.2", "3.4.0"].map((release) => [
      `gauges on ${release}, 1,000 events waiting for each of 1,000 Dags`,
      { release, consumers: 1000, ready: 1000, backlog: 1000, gauges: true },
    ]),
  ),
  ...Object.fromEntries(
    [3, 300].flatMap((backlog) => [
      [`gated, ${backlog} queued`, { route: "gated", consumers: 10, ready: 10, backlog }],
      [`partitioned, ${backlog} logged`, { route: "partitioned", consumers: 10, ready: 10, backlog }],
    ]),
  ),
  ...Object.fromEntries(
    Object.entries({
      "3.3.2": { release: "3.3.2" },
      "3.3.2, by an alias of 1,000 assets": { release: "3.3.2", route: "alias", aliasedAssets: 1000 },
      "3.4.0": {},
    }).flatMap(([name, shape]) =>
      [2000, 1_000_000].map((backlog) => [
        `capped on ${name}, ${backlog} waiting`,
        { ...shape, backlog, cap: 1000, history: 1000, statistics: "stale" },
      ]),
    ),
  ),
  ...Object.fromEntries(
    [false, true].flatMap((catchup) =>
      [100, 50_000].map((backlog) => [
        `unbatched${catchup ? " with catchup" : ""}, ${backlog} queued`,
        { batched: false, catchup, backlog, statistics: "stale" },
      ]),
    ),
  ),
};

const oneOf = fc.constantFrom;

const drawn = fc
  .record({
    // Twice, since it has twice the kinds of Dag.
    release: oneOf("3.0.6", "3.1.8", "3.2.2", "3.3.2", "3.4.0", "3.4.0", "3.4.0"),
    engine: oneOf(...ENGINES),
    route: oneOf("direct", "direct", "alias"),
    catchup: fc.boolean(),
    batched: fc.boolean(),
    history: oneOf(0, 1000, 20_000, 100_000),
    eventsPerRun: oneOf(1, 10, 1000),
    consumers: oneOf(1, 10, 200),
    ready: oneOf(1, 10, 200),
    backlog: oneOf(1, 10, 300, 2500),
    unrelated: oneOf(0, 100_000),
    statistics: oneOf("missing", "fresh", "stale"),
  })
  .map((shape) => (shape.release >= "3.4" ? shape : { ...shape, batched: true }))
  .filter(({ release, route, catchup, batched, history, eventsPerRun, consumers, ready, backlog }) => {
    const fleetHasThem = ready <= consumers && (ready <= 10 || (route === "direct" && !catchup && batched));
    const links = history * consumers;
    const isQuickToBuild = links <= 200_000 && links / eventsPerRun <= 100_000 && backlog * ready <= 5000;
    // Stock 3.0 links no event of an alias, so there is nothing to compare with.
    return fleetHasThem && isQuickToBuild && !(release < "3.1" && route === "alias");
  });

export function shapes(seed: number, count: number): Shape[] {
  return [
    ...ENGINES.flatMap((engine) =>
      Object.entries(CHOSEN).map(([name, shape]) => ({ ...USUAL, ...shape, name, engine })),
    ),
    ...fc
      .sample(drawn, { seed, numRuns: count, unbiased: true })
      .map((shape, index) => ({ ...USUAL, ...shape, name: `seed ${seed}, no. ${index + 1}` })),
  ];
}
