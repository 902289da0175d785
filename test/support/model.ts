// The rules once more, over plain arrays, for the property tests. The run to link is the first.
import fc from "fast-check";
import { DAG } from "./state.js";

// A microsecond apart, and on both sides of the hour that New York repeats.
const instant = fc.constantFrom(-3600, 0, 0.000001, 1800, 3599.999999, 3600, 3600.000001, 5400, 7200);
const dag = fc.constantFrom(DAG, DAG, DAG, "Consumer");
const eventIds = [1, 2, 3, 4, 5, 6, 7, 8];
const target = fc.constantFrom(
  ...["asset", "alias", "name", "uri"].flatMap((kind) => [
    [kind, 1],
    [kind, 2],
  ]),
);
const exactly = (count, item) => fc.array(item, { minLength: count, maxLength: count });

export const states = fc
  .record({
    runAfter: instant,
    references: fc.uniqueArray(fc.record({ dag, target, at: instant }), {
      minLength: 1,
      maxLength: 6,
      selector: (reference) => `${reference.dag} ${reference.target.join()}`,
    }),
    // Asset 4 has been deleted.
    events: exactly(
      8,
      fc.record({ asset: fc.integer({ min: 1, max: 4 }), at: instant, aliases: fc.subarray([1, 2]) }),
    ),
    others: fc.array(
      fc.record({
        dag,
        at: instant,
        type: fc.constantFrom("asset_triggered", "manual"),
        events: fc.subarray(eventIds, { maxLength: 3 }),
      }),
      { maxLength: 3 },
    ),
    queue: fc.uniqueArray(fc.record({ dag, event: fc.constantFrom(...eventIds) }), {
      selector: (row) => `${row.dag} ${row.event}`,
    }),
  })
  .map(({ runAfter, references, events, others, queue }) => ({
    references: references.map(({ target: [kind, id], ...rest }) => ({ ...rest, [kind]: id })),
    events: events.map((event, index) => ({ ...event, id: eventIds[index] })),
    runs: [
      { id: 1, dag: DAG, at: runAfter, events: [] },
      ...others.map((run, index) => ({ ...run, id: index + 2 })),
    ],
    queue,
  }));

/** Adds enough alias events, and sometimes runs, that the routines find their rows another way. */
export function withLongPast(short: typeof states) {
  const ids = (from: number) => Array.from({ length: 210 }, (_, index) => from + index);
  return fc.tuple(short, instant, fc.boolean()).map(([state, at, manyRuns]) => ({
    ...state,
    events: [...state.events, ...ids(100).map((id) => ({ id, asset: 1, at, aliases: [1, 2] }))],
    runs: [
      ...state.runs,
      ...ids(100)
        .slice(0, manyRuns ? 200 : 2)
        .map((id) => ({ id, dag: DAG, at, type: "manual", events: [id] })),
    ],
    queue: [...state.queue, ...ids(100).map((event) => ({ dag: DAG, event }))],
  }));
}

function facts(state) {
  const [run, ...others] = state.runs.filter((row) => row.dag === DAG);
  const references = state.references.filter((row) => row.dag === DAG);
  const earlier = others.filter((other) => other.type === "asset_triggered" && other.at < run.at);
  const earliest = (rows) => (rows.length > 0 ? Math.min(...rows.map((row) => row.at)) : -Infinity);
  return {
    run,
    previous: Math.max(...earlier.map((other) => other.at)),
    firstReference: earliest(references),
    firstDirectReference: earliest(references.filter((row) => row.asset)),
    scheduled: (event) =>
      references.some((row) => row.asset === event.asset || event.aliases.includes(row.alias)),
    referenced: (event) => references.some((row) => row.name === event.asset || row.uri === event.asset),
    queued: (event) => state.queue.some((row) => row.dag === DAG && row.event === event.id),
    consumed: (event) => others.some((other) => other.events.includes(event.id)),
    ids: (belongs) => state.events.filter(belongs).map((event) => event.id),
  };
}

export const model = {
  window(state, includeBacklog) {
    const { run, previous, firstDirectReference, scheduled, ids } = facts(state);
    const opens = previous === -Infinity && !includeBacklog ? firstDirectReference : previous;
    return ids((event) => scheduled(event) && event.at > opens && event.at <= run.at);
  },

  queue(state, catchup) {
    const { run, queued, scheduled, consumed, ids } = facts(state);
    return ids(
      (event) => (queued(event) || (catchup && scheduled(event))) && !consumed(event) && event.at <= run.at,
    );
  },

  queueNext(state, catchup, lastQueuedId, howMany) {
    const { queued, scheduled, consumed, ids } = facts(state);
    const counts = (event) => queued(event) && event.id <= lastQueuedId;
    const candidates = state.events
      .filter((event) => (counts(event) || (catchup && scheduled(event))) && !consumed(event))
      .sort((a, b) => a.at - b.at || a.id - b.id);
    return {
      earliest: ids((event) => candidates.slice(0, howMany).includes(event)),
      latest: candidates.at(-1)?.at,
      backlog: candidates.filter((event) => !counts(event)).length,
      spent: ids((event) => counts(event) && consumed(event)),
    };
  },

  queueSample({ queue, runs }) {
    const groups = new Map(queue.map((row) => [`${row.dag} ${row.asset}`, row]));
    return [...groups.values()].map(({ dag, asset }) => {
      const events = queue.filter((row) => row.dag === dag && row.asset === asset).map((row) => row.event);
      const waiting = events.filter((id) => !runs.some((run) => run.dag === dag && run.events.includes(id)));
      return [dag, events.length, Math.max(...events), waiting.length > 0 ? Math.max(...waiting) : null];
    });
  },

  queueLeft(state, linked) {
    const { queued, consumed, ids } = facts(state);
    return ids((event) => queued(event) && !consumed(event) && !linked.includes(event.id));
  },

  /** For a Dag that has no mark yet. */
  unconsumed(state, catchup) {
    const { previous, firstReference, scheduled, referenced, consumed, ids } = facts(state);
    const microseconds = (seconds) => Math.round(seconds * 1e6);
    const queuedEarlier = (state.queue ?? [])
      .filter((row) => row.dag === DAG && row.at < firstReference)
      .map((row) => state.events.filter((event) => event.asset === row.asset && event.at <= row.at))
      .filter((events) => events.length > 0)
      .map((events) => Math.max(...events.map((event) => event.at)) - 0.000001);
    const subscribed = Math.min(firstReference, ...queuedEarlier);
    const opens = microseconds(previous > -Infinity || catchup ? previous : subscribed);
    return ids(
      (event) =>
        (scheduled(event) || referenced(event)) && !consumed(event) && microseconds(event.at) > opens,
    );
  },
};
