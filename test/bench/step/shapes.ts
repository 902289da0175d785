// The states in which the scheduler's step is timed: some chosen, the rest drawn by seed.
import fc from "fast-check";
import { ENGINES } from "../../support/connection.js";

const USUAL = {
  release: "3.4.0",
  rule: "stock",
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
  /** With a cap, only the plugin is timed. */
  cap: 0,
  /** Whether Airflow's metrics are on, with the waiting events counted all the while. */
  gauges: false,
  /** Whether this is the one step in twenty that prunes the record of deliveries, for all Dags at once. */
  folds: false,
};

export type Shape = typeof USUAL & { name: string; engine: string };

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
  "unconsumed under fan-out": {
    release: "3.3.2",
    rule: "unconsumed",
    history: 900,
    eventsPerRun: 30,
    consumers: 200,
    ready: 200,
  },
  // Here there is nothing to save, and only the plugin's own cost shows.
  "small runs by queue": { history: 1000, eventsPerRun: 10, consumers: 10, ready: 10 },
  "small runs by window": { release: "3.3.2", history: 1000, eventsPerRun: 10, consumers: 10, ready: 10 },
  "small runs that prune the record": {
    history: 1000,
    eventsPerRun: 10,
    consumers: 10,
    ready: 10,
    folds: true,
  },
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
    [
      ["3.3.2", "stock"],
      ["3.3.2", "unconsumed"],
      ["3.4.0", "stock"],
    ].flatMap(([release, rule]) =>
      [2000, 1_000_000].map((backlog) => [
        `capped on ${release} under ${rule}, ${backlog} waiting`,
        { release, rule, backlog, cap: 1000, history: 1000, statistics: "stale" },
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
    rule: oneOf("stock", "unconsumed"),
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
  .map((shape) => (shape.release >= "3.4" ? { ...shape, rule: "stock" } : { ...shape, batched: true }))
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
