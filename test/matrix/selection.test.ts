// The one selection of `events`, `requeue` and `dismiss`, and the advice that uses it.
import { describe, expect, test } from "vitest";
import { linkUnconsumed, tend } from "../../src/index.js";
import { useAirflow } from "../support/fixture.js";
import { audit, dismiss, events, requeue } from "../support/inspection.js";
import { DAG, iso, numbered } from "../support/state.js";

const airflow = useAirflow("3.3");
const dag = { dagId: DAG };
const upTo = (count: number) => Array.from({ length: count }, (_, place) => place + 1);

async function listed(selection = {}) {
  const found = [];
  for await (const event of events(airflow.url, dag, selection)) found.push(event);
  return found;
}
const idsOf = async (selection: object) => (await listed(selection)).map(({ id }) => id);

/** Event 1 is lost, 2 processed, 3 failed, 4 running, and 5 and 6 wait. */
async function loadOneOfEach() {
  await airflow.load({
    references: [{ asset: 1 }],
    events: numbered(1, 2, 3, 4, 5, 6).map((event) => ({
      ...event,
      extra: `{"file": "part-${event.id}.csv"}`,
    })),
    runs: ["success", "failed", "running"].map((state, place) => ({
      id: place + 1,
      at: place + 2,
      state,
      events: [place + 2],
    })),
  });
  await tend(airflow.url, "unconsumed", 3600);
}

test("each event has its fate and its newest run, and the parts of a selection all apply", async () => {
  await loadOneOfEach();
  await dismiss(airflow.url, { ...dag, match: "PART-6" });
  expect((await listed()).map(({ fate, run_id }) => `${fate} ${run_id}`)).toEqual([
    "lost null",
    "processed run-1",
    "failed run-2",
    "running run-3",
    "waiting null",
    "dismissed null",
  ]);
  for (const [place, fate] of ["lost", "processed", "failed", "running", "waiting", "dismissed"].entries())
    expect(await idsOf({ fate }), fate).toEqual([place + 1]);
  expect(await idsOf({ failed: true, fate: ["lost", "waiting"] })).toEqual([1, 3, 5]);
  expect(
    await idsOf({ eventIds: [1, 2, 3, 4], since: iso(2), until: iso(5), fate: ["processed", "waiting"] }),
  ).toEqual([2]);
});

test.each([
  ["ÜBER/straße", '{"file": "\\u00fcber/Stra\\u00dfe.csv"}'],
  ["über", '{"file": "ÜBER"}'],
  ["🙂", '{"mood": "\\ud83d\\ude42"}'],
  ['say "hi"', '{"text": "say \\"hi\\""}'],
  ["C:\\in", '{"path": "c:\\\\in"}'],
  ["100%_(a+b).*[", '{"sum": "100%_(a+b).*["}'],
  ["S3://A2", "{}"],
])("%s is found as plain text, in any case and however JSON stores it", async (match, extra) => {
  const others = { id: 2, extra: '{"sum": "1000 aab", "file": "uber"}' };
  await airflow.load({
    references: [{ asset: 1 }, { asset: 2 }],
    events: [{ id: 1, asset: 2, extra }, others],
  });
  expect(await idsOf({ match })).toEqual([1]);
});

test("a long listing has each event once, in order, with a late one among the first", async () => {
  const ids = upTo(1500);
  await airflow.load({ references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1 }] });
  await linkUnconsumed(airflow.url, 1, true, 3600);
  await airflow.add({ events: [...numbered(...ids.slice(1)), { id: 1501, at: 0.5 }] });
  await tend(airflow.url, "unconsumed", 3600);
  expect(await idsOf({ fate: "waiting" })).toEqual([1501, ...ids.slice(1)]);
  expect(await idsOf({})).toEqual([1501, ...ids]);
});

describe("a command that writes", () => {
  test("takes only what is selected, and a dry run takes nothing", async () => {
    await loadOneOfEach();
    const dry = await dismiss(
      airflow.url,
      { ...dag, fate: ["failed", "waiting"], until: iso(5) },
      { dryRun: true },
    );
    expect(dry).toMatchObject({ dry_run: true, event_ids: [3, 5], in_failed_run: [3] });
    expect(await idsOf({ fate: "dismissed" })).toEqual([]);
    expect((await requeue(airflow.url, { ...dag, fate: "lost" })).dags[0].requeued).toEqual([1]);
    expect((await requeue(airflow.url, { ...dag, again: true, match: "part-2" })).dags[0].requeued).toEqual([
      2,
    ]);
    expect(await idsOf({ fate: "waiting" })).toEqual([1, 2, 5, 6]);
  });

  test("says why it has selected nothing", async () => {
    await airflow.load({ references: [{ asset: 1, at: 3.5 }], events: numbered(1, 2, 3) });
    await tend(airflow.url, "unconsumed", 3600);
    const why = async (more: object) =>
      (await requeue(airflow.url, { ...dag, again: true, ...more })).explanation;
    expect(await why({ since: iso(2) })).toMatch(/before the Dag subscribed.* --again --event 2-3"/);
    expect(await why({ failed: true })).toMatch(/no event of the Dag fits/);
  });

  test("says first that a run would be too large, or the runs very many", async () => {
    const ids = upTo(1100);
    await airflow.load({
      references: [{ asset: 1 }],
      events: numbered(...ids),
      runs: [{ id: 1, at: 2000, state: "failed", events: ids }],
    });
    await tend(airflow.url, "unconsumed", 3600);
    const foresee = async () =>
      (await requeue(airflow.url, { ...dag, again: true, failed: true }, { dryRun: true })).dags[0];
    expect((await foresee()).warning).toMatch("next run gets 1100 events");
    await airflow.db.insert("dag_tag", [{ dag_id: DAG, name: "max_events_per_run:10" }]);
    expect(await foresee()).toMatchObject({ runs: 110, warning: "These events start 110 runs." });
  });
});

describe("advice", () => {
  const adviceOf = async (kind: string, options = {}) =>
    (await audit(airflow.url, { kinds: [kind], ...options })).findings.map(({ advice }) => advice);

  test("names a long finding in one command, which takes none of another's events", async () => {
    const ids = upTo(300);
    const odd = ids.filter((id) => id % 2);
    const runs = [1, 2].map((id) => ({ id, at: 400 + id, state: "success", events: id === 1 ? ids : odd }));
    await airflow.load({ references: [{ asset: 1 }], events: numbered(...ids), runs });
    await tend(airflow.url, "unconsumed", 3600);
    const [advice] = await adviceOf("doubled", { since: iso(10) });
    const flags = `--finding doubled/certain --since ${iso(10)} --until ${iso(299)}`;
    expect(advice).toContain(`dismiss --dag consumer ${flags}"`);
    const { event_ids } = await dismiss(airflow.url, {
      ...dag,
      finding: "doubled/certain",
      since: iso(10),
      until: iso(299),
    });
    expect(event_ids).toEqual(odd.filter((id) => id > 10));
  });

  test("does so before a clean too", async () => {
    await airflow.load({
      references: [{ asset: 1 }],
      events: numbered(...upTo(200)),
      runs: [{ id: 2, at: 900, created: 900 }],
    });
    await tend(airflow.url, "unconsumed", 3600);
    const before = { beforeClean: iso(150.5) };
    const [advice] = await adviceOf("destroyed_by_clean", before);
    const [, finding, until] = /--finding (\S+) --until ([^"]+)/.exec(advice);
    expect((await dismiss(airflow.url, { ...dag, finding, until })).event_ids).toEqual(upTo(150));
    expect(await adviceOf("destroyed_by_clean", before)).toEqual([]);
  });

  test("keeps the audit's span", async () => {
    await loadOneOfEach();
    expect(await adviceOf("failed_run", { since: iso(3) })).toEqual([
      expect.stringContaining(`--again --failed --since ${iso(3)}"`),
    ]);
  });
});

test("a large run that has ended is no certain finding, and none once the Dag has a cap", async () => {
  const runs = ["success", "running"].map((state, place) => ({
    id: place + 1,
    at: 9,
    state,
    events: [2 * place + 1, 2 * place + 2],
  }));
  await airflow.load({ references: [{ asset: 1 }], events: numbered(1, 2, 3, 4), runs });
  const certainties = async () =>
    (await audit(airflow.url, { oversized: 1 })).findings.map(({ certain }) => certain);
  expect(await certainties()).toEqual([true, false]);
  await airflow.db.insert("dag_tag", [{ dag_id: DAG, name: "max_events_per_run:1" }]);
  expect(await certainties()).toEqual([true]);
});
