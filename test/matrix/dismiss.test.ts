import { expect, test } from "vitest";
import * as wrapper from "../../src/index.js";
import { explain, linkUnconsumed } from "../../src/index.js";
import { createAccount, PLAIN_PASSWORD } from "../support/accounts.js";
import { callAndCommit, moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { freshAirflow, session, useAirflow } from "../support/fixture.js";
import { dismiss, dismissals, requeue } from "../support/inspection.js";
import { cli } from "../support/programs.js";
import { DAG, iso, numbered, queued } from "../support/state.js";

const [airflow, queueEra] = ["3.3", "3.4"].map((shape) => useAirflow(shape));
const references = [{ asset: 1 }, { asset: 1, dag: "other" }];
/** Event 1 is skipped, and 3 and 4 are stranded. */
const LOSSES = {
  references: [{ asset: 1 }],
  events: numbered(1, 2, 3, 4),
  runs: [
    { id: 1, at: 2, created: 2, events: [2] },
    { id: 2, at: 2.5, created: 5 },
  ],
};
const UNCONSUMED = { rule: "unconsumed" } as const;
const named = (...eventIds: number[]) => ({ dagId: DAG, eventIds });
const listed = async ({ url }) =>
  (await dismissals(url, DAG)).dismissals.map(({ note, event_ids }) => [note, event_ids]);

test("a dismissed event is no finding, and neither requeue nor unconsumed takes it, until that is undone", async () => {
  await airflow.load(LOSSES);
  expect(await summarise(airflow)).toEqual(["empty_run 2", "skipped 1", "stranded 3,4"]);
  const result = await dismiss(airflow.url, named(3, 1, 3), {
    ...UNCONSUMED,
    note: "by hand; it's 100% done é",
  });
  expect(result).toEqual({ dag_id: DAG, undo: false, event_ids: [1, 3], still_delivered: [] });
  expect((await dismiss(airflow.url, named(1))).event_ids).toEqual([]);
  expect(await listed(airflow)).toEqual([["by hand; it's 100% done é", [1, 3]]]);
  expect(await summarise(airflow)).toEqual(["stranded 4"]);
  expect((await callAndCommit(airflow.db, "requeue", DAG, 3, true, 60)).queued).toBe(0);
  expect((await requeue(airflow.url, named(1), UNCONSUMED)).dags).toMatchObject([
    { requeued: [4], undeliverable: [{ reason: "dismissed", event_ids: [1] }] },
  ]);

  expect((await dismiss(airflow.url, named(1, 4), { undo: true })).event_ids).toEqual([1]);
  expect((await requeue(airflow.url, named(1), UNCONSUMED)).dags).toMatchObject([{ requeued: [1] }]);
  await airflow.add({ runs: [{ id: 3, at: 4 }] });
  await linkUnconsumed(airflow.url, 3, false, 60);
  expect(await airflow.links(3)).toEqual([1, 4]);
  expect((await explain(airflow.url, 3, 3, UNCONSUMED)).reason).toBe("dismissed");
});

test("a time takes the lost, waiting and doubled events of that Dag alone, from any time zone", async () => {
  // In New York this hour comes twice.
  const events = [...numbered(1, 2, 3), { id: 4, at: 5400 }, { id: 5, at: 5401 }];
  const runs = [1, 2].map((id) => ({ id, at: id, created: 3, events: [1, id].slice(0, id) }));
  await airflow.load({ references, events, runs, queue: [{ at: 5400 }] });
  const db = await session(airflow);
  await moveToNewYork(db);
  expect((await dismiss(db.driver, { dagId: DAG, until: iso(5400) })).event_ids).toEqual([1, 3, 4]);
  expect(await listed(airflow)).toEqual([[null, [1, 3, 4]]]);
  expect(await summarise(airflow)).toEqual(["stranded? 1,2,3,4,5"]);
  expect((await dismiss(airflow.url, { dagId: DAG, until: iso(3) }, { undo: true })).event_ids).toEqual([
    1, 3,
  ]);
  expect(await summarise(airflow, { dagId: DAG })).toEqual(["doubled 1"]);
});

test("it says which events Airflow's own rule will deliver all the same", async () => {
  await airflow.load(LOSSES);
  expect((await dismiss(airflow.url, named(1, 3))).still_delivered).toEqual([3]);
  await queueEra.load({ references, events: numbered(1, 2), queue: queued(2) });
  expect((await dismiss(queueEra.url, named(1, 2))).still_delivered).toEqual([]);
  expect(await queueEra.queue()).toEqual([]);
});

test("dismissing a later event does not make an earlier one certain", async () => {
  await airflow.load({ ...LOSSES, events: [...numbered(2, 3), { id: 9 }] });
  await dismiss(airflow.url, named(9));
  expect(await summarise(airflow, { kinds: ["stranded"] })).toEqual(["stranded? 3"]);
});

test("a cleaned event's dismissal goes with it", async () => {
  await airflow.load(LOSSES);
  await dismiss(airflow.url, named(1));
  await airflow.db.query("DELETE FROM asset_event WHERE id = 1");
  expect(await listed(airflow)).toEqual([]);
  await dismiss(airflow.url, named(3));
  expect(await airflow.db.column("SELECT event_id FROM asset_link_dismissal")).toEqual([3]);
});

test.each([
  ["AL001", /no Dag is named "Con"/, { dagId: "Con", eventIds: [1] }, {}],
  ["AL001", /no asset event has id 99/, named(1, 99), {}],
  ["AL002", /not scheduled on event 5/, named(1, 5), {}],
  ["AL002", /from 1 to 500 characters/, { dagId: DAG, match: "" }, {}],
  ["AL002", /fate must be one of waiting, paused/, { dagId: DAG, fate: "late" }, {}],
  ["AL002", /there is no finding "skipped"/, { dagId: DAG, finding: "skipped" }, {}],
  ["AL002", /undo takes no note/, named(1), { undo: true, note: "why" }],
  ["AL002", /at most 1000 characters/, named(1), { note: "é".repeat(1001) }],
  ["AL002", /until is not a valid date/, { dagId: DAG, until: "yesterday" }, {}],
])("%s %s, and nothing is dismissed", async (code, message, target, options) => {
  await airflow.load({ ...LOSSES, events: [...LOSSES.events, { id: 5, asset: 2 }] });
  await expect(dismiss(airflow.url, target, options)).rejects.toMatchObject({ code, message });
  expect(await listed(airflow)).toEqual([]);
});

test("the function refuses an empty selection, for which the command would list", async () => {
  await airflow.load(LOSSES);
  await expect(wrapper.dismiss(airflow.url, { dagId: DAG } as never)).rejects.toThrow(
    /AL002: .*select some of its events/,
  );
  expect(await listed(airflow)).toEqual([]);
});

test("the command dismisses, lists and undoes, and the pager follows", async () => {
  await airflow.load(LOSSES);
  const run = (...args: string[]) => cli(args, { DATABASE_URL: airflow.url });
  expect(
    (await run("dismiss", "--dag", DAG, "--until", "2026-11-01", "--note", "red\u001b[31m")).stdout,
  ).toMatch(/^consumer: dismissed 3 events: 1, 3, 4\nSome cannot be withdrawn.* 2 events: 3, 4\n/);
  expect((await run("audit", "--certain")).status).toBe(0);
  expect((await run("dismiss", "--dag", DAG)).stdout).toMatch(
    /^20\S+Z {2}3 events: 1, 3, 4 \(red\\u001b\[31m\)\n$/,
  );
  expect((await run("dismiss", "--dag", DAG, "--undo")).status).toBe(2);
});

test("it needs the record, and the documented grants suffice", async () => {
  const mender = engine === "sqlite" ? undefined : await createAccount(PLAIN_PASSWORD);
  const empty = await freshAirflow("3.3", { install: false });
  await expect(dismiss(empty.url, named(1))).rejects.toMatchObject({ code: "AL007" });
  const database = await freshAirflow("3.3");
  await database.add(LOSSES);
  for (const set of ["read", "dismiss"] as const) await mender?.grant(database, set);
  expect((await dismiss(mender?.urlFor(database) ?? database.url, named(1))).event_ids).toEqual([1]);
});
