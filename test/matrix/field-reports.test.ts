// Public reports from Airflow's users, reduced to rows.
import { expect, test } from "vitest";
import {
  audit,
  explain,
  linkPartition,
  linkQueue,
  linkUnconsumed,
  linkWindow,
  recordRun,
} from "../../src/index.js";
import { summarise } from "../support/findings.js";
import { useAirflow } from "../support/fixture.js";
import { numbered, queued } from "../support/state.js";

const airflow = useAirflow("3.3");
const queueEra = useAirflow("3.4");
const references = [{ asset: 1 }];

/** Links run 9 by the stock rule and audits the result, then starts again with ours. `late` commit after the other runs. */
async function underBothRules(state, catchup = true, late = []) {
  await airflow.load(state);
  await linkWindow(airflow.url, 9, catchup);
  const [stock, findings] = [await airflow.links(9), await summarise(airflow)];
  const [earlier, last] = [state.runs.filter(({ id }) => id !== 9), state.runs.filter(({ id }) => id === 9)];
  await airflow.load({
    ...state,
    runs: earlier,
    events: state.events.filter(({ id }) => !late.includes(id)),
  });
  if (late.length > 0) await recordRun(airflow.url, earlier[0].id, 3600);
  await airflow.add({ runs: last, events: state.events.filter(({ id }) => late.includes(id)) });
  await linkUnconsumed(airflow.url, 9, catchup, 3600);
  return { stock, findings, ours: await airflow.links(9) };
}

test("#54659: mapped producers' events arrive a run late", async () => {
  const state = { references, events: numbered(1, 2, 3), runs: [{ id: 9, at: 1, created: 4 }] };
  expect(await underBothRules(state)).toEqual({ stock: [1], findings: ["stranded 2,3"], ours: [1, 2, 3] });
});

test("#56050: events are stranded behind max_active_runs=1", async () => {
  const state = {
    references,
    events: numbered(1, 2, 3, 4),
    runs: [
      { id: 1, at: 1, events: [1] },
      { id: 9, at: 2, created: 5 },
    ],
  };
  expect(await underBothRules(state)).toEqual({ stock: [2], findings: ["stranded 3,4"], ours: [2, 3, 4] });
});

test("#62501: a late commit is lost for good", async () => {
  const state = {
    references,
    events: [...numbered(1, 2), { id: 3, at: -1 }],
    runs: [
      { id: 7, at: -1, events: [3] },
      { id: 8, at: 2, events: [2] },
      { id: 9, at: 5 },
    ],
  };
  expect(await underBothRules(state, true, [1])).toEqual({
    stock: [],
    findings: ["empty_run 9", "skipped 1"],
    ours: [1],
  });
});

test("#56541: an AND run lacks one of its assets", async () => {
  const state = {
    references: [{ asset: 1 }, { asset: 2 }],
    events: [{ id: 3, at: 0 }, { id: 4, at: 2 }, { id: 1, asset: 2 }, { id: 10 }],
    runs: [
      { id: 7, at: 0, events: [3] },
      { id: 8, at: 2, events: [4] },
      { id: 9, at: 10 },
    ],
  };
  expect(await underBothRules(state, true, [1])).toEqual({
    stock: [10],
    findings: ["skipped 1"],
    ours: [1, 10],
  });
});

test("#49857: an event from a pause joins the next window, is left out by the queue, and is no corruption", async () => {
  const state = {
    references,
    events: numbered(1, 2, 5),
    runs: [
      { id: 1, at: 1, events: [1] },
      { id: 9, at: 5 },
    ],
  };
  expect(await underBothRules(state)).toEqual({ stock: [2, 5], findings: [], ours: [2, 5] });
  await queueEra.load({ ...state, queue: queued(5) });
  await linkQueue(queueEra.url, 9, false);
  expect([await queueEra.links(9), await summarise(queueEra)]).toEqual([[5], ["skipped? 2"]]);
});

test("#39456: a new Dag takes old events only with catchup, though an alias-only Dag's window has no floor", async () => {
  const events = [1, 2, 11].map((id) => ({ id, aliases: [1] }));
  const on = (reference) => ({ references: [{ ...reference, at: 10 }], events, runs: [{ id: 9, at: 11 }] });
  expect(await underBothRules(on({ asset: 1 }), false)).toEqual({ stock: [11], findings: [], ours: [11] });
  expect(await underBothRules(on({ asset: 1 }), true)).toEqual({
    stock: [1, 2, 11],
    findings: [],
    ours: [1, 2, 11],
  });
  expect(await underBothRules(on({ alias: 1 }), false)).toEqual({
    stock: [1, 2, 11],
    findings: [],
    ours: [11],
  });
});

test("#41427: deleting a run replays its events under both rules, since it leaves no trace", async () => {
  const state = { references, events: numbered(1, 5), runs: [{ id: 9, at: 5 }] };
  expect(await underBothRules(state)).toEqual({ stock: [1, 5], findings: [], ours: [1, 5] });
});

test("#50182: an alias brings only its own events, and each once", async () => {
  const state = { events: [{ id: 1, aliases: [1] }, { id: 2 }], runs: [{ id: 9, at: 2 }] };
  expect(await underBothRules({ ...state, references: [{ alias: 1 }] })).toEqual({
    stock: [1],
    findings: [],
    ours: [1],
  });
  expect(await underBothRules({ ...state, references: [{ alias: 1 }, { asset: 1 }] })).toMatchObject({
    stock: [1, 2],
    ours: [1, 2],
  });
});

test("Asset.ref: the run gets no events", async () => {
  const state = { references: [{ name: 1 }], events: numbered(1), runs: [{ id: 9, at: 1 }] };
  expect(await underBothRules(state)).toEqual({
    stock: [],
    findings: ["empty_run 9 reference_ignored", "skipped 1 reference_ignored"],
    ours: [1],
  });
});

test("#54491: two schedulers make two runs for one event", async () => {
  const state = {
    references,
    events: numbered(1),
    runs: [
      { id: 1, at: 1, events: [1] },
      { id: 9, at: 1 },
    ],
  };
  expect(await underBothRules(state)).toEqual({ stock: [1], findings: ["doubled 1"], ours: [] });
});

test("#69030: a run whose events were cleaned is empty, but not certainly broken", async () => {
  await airflow.load({
    references,
    events: numbered(5),
    runs: [
      { id: 1, at: 1 },
      { id: 9, at: 5 },
    ],
  });
  await linkWindow(airflow.url, 9, true);
  expect([await airflow.links(9), await summarise(airflow)]).toEqual([[5], ["empty_run? 1"]]);
});

test("#68045: a partition fires once, a second run of it is doubled, and fan-out is not", async () => {
  const run = (id, key, events = []) => ({ id, at: 2, key, events });
  await airflow.load({
    events: numbered(1),
    runs: [run(1, "k", [1]), run(9, "k")],
    partitions: [{ id: 1, events: [1], firedFor: 1 }],
  });
  await expect(linkPartition(airflow.url, 9, 1)).rejects.toMatchObject({ code: "AL004" });
  await airflow.load({ events: numbered(1), runs: [run(1, "k", [1]), run(2, "j", [1])] });
  expect(await summarise(airflow)).toEqual([]);
  await airflow.add({ runs: [run(3, "k", [1])] });
  expect(await summarise(airflow)).toEqual(["doubled 1"]);
});

test("#71070: one partition split over two pending rows is reported, not merged", async () => {
  const partitions = [
    { id: 1, events: [1] },
    { id: 2, events: [2] },
    { id: 3, key: "j" },
    { id: 4, dag: "other" },
  ];
  await airflow.load({ events: numbered(1, 2), partitions });
  expect((await audit(airflow.url)).findings).toMatchObject([
    { kind: "split_partition", partition_key: "k", count: 2, event_ids: [1, 2] },
  ]);
});

test("#70924: the key log repeats rows and outlives events", async () => {
  await airflow.load({
    events: numbered(2),
    runs: [{ id: 9, at: 2, key: "k" }],
    partitions: [{ id: 1, events: [1, 2, 2] }],
  });
  await linkPartition(airflow.url, 9, 1);
  expect([await airflow.links(9), (await explain(airflow.url, 9, 2)).route]).toEqual([[2], "partition"]);
});
