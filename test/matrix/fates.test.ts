// Over random histories, every view says the same of each event, and that is what the next link then does.
import fc from "fast-check";
import { split } from "shlex";
import { describe, expect, test } from "vitest";
import { audit, dismiss, dryRun, events, explainDag, fates, requeue } from "../../src/index.js";
import { useAirflow } from "../support/fixture.js";
import { histories, openHistory } from "../support/histories.js";
import { DAG } from "../support/state.js";

const RUNS = Number(process.env.ASSET_LINK_TEST_HISTORIES ?? (process.env.ASSET_LINK_TEST_FULL ? 60 : 4));

const emit = { name: "emit", asset: 1, count: 2, timing: "apart" };
const step = { name: "step", cap: 0, state: "success" };
const WITH_A_PAUSE = {
  schedule: [1],
  acts: [emit, step, { name: "pause" }, emit, { name: "pause" }, emit, step, { name: "followAdvice" }, step],
};

async function listing(driver, selection = {}) {
  const listed = [];
  for await (const event of events(driver, { dagId: DAG }, selection)) listed.push(event);
  return listed;
}
const idsOf = (listed) => listed.map(({ id }) => id).sort((a, b) => a - b);

/** The fate by the history's own account, where that can tell. */
function expectedFate({ events, runs }, id: number, namesEvents: boolean) {
  const event = events.get(id);
  const holders = runs.filter((run) => run.events.includes(id));
  const newest = holders.at(-1);
  if (event.isDismissed) return "dismissed";
  if (event.askedAfterRun >= (newest?.id ?? 0)) return event.hasLeft ? undefined : "waiting";
  if (holders.some((run) => run.state === "queued")) return "running";
  // Once a run that succeeded is gone, nothing says when it did.
  const mending = holders.filter((run) => run.state === "success" && run.endedAt > newest.endedAt);
  if (newest?.state === "failed" && mending.length === 0) return "failed";
  if (newest?.state === "failed" && mending.every((run) => run.isGone)) return undefined;
  if (newest) return newest.isGone && event.hasLeft ? undefined : "processed";
  if (event.hasLeft) return undefined;
  if (!event.inPause || !namesEvents) return "waiting";
  // With the Dag's last run gone, Airflow alone may have made others that had the event.
  return runs.some((run) => run.isGone) ? undefined : "paused";
}

/** The function and target that the first command in a piece of advice comes to. */
function commandIn(advice: string) {
  const [, name, ...words] = split(/"(asset-link (?:requeue|dismiss) [^"]*)"/.exec(advice)?.[1] ?? "");
  const value = (flag: string) => (words.includes(flag) ? words[words.indexOf(flag) + 1] : undefined);
  const range = ([first, last = first]) =>
    Array.from({ length: last - first + 1 }, (_, place) => first + place);
  const eventIds = value("--event")
    ?.split(",")
    .flatMap((each) => range(each.split("-").map(Number) as [number]));
  const again = words.includes("--again") && { again: true, failed: words.includes("--failed") };
  return { run: { requeue, dismiss }[name], target: { dagId: value("--dag"), eventIds, ...again } };
}

describe.each(["3.3", "3.4"])("on %s", (shape) => {
  const airflow = useAirflow(shape);
  const seen = new Set();

  async function expectViewsToAgree(history) {
    const { driver } = airflow.db;
    const listed = await listing(driver);
    const fateOf = new Map(listed.map(({ id, fate }) => [id, fate]));
    const withFate = (wanted: string) => idsOf(listed.filter(({ fate }) => fate === wanted));
    expect(fateOf.size, "events that are listed once").toBe(listed.length);
    for (const id of history.account.events.keys()) {
      const expected = expectedFate(history.account, id, shape >= "3.4");
      if (expected) expect(fateOf.get(id), `the fate of event ${id}`).toBe(expected);
      seen.add(fateOf.get(id));
    }

    const [waiting, failed, paused, lost] = ["waiting", "failed", "paused", "lost"].map(withFate);
    expect(idsOf(await listing(driver, { fate: "waiting" })), "the listing").toEqual(waiting);
    expect(await fates(driver, DAG, true, false, 1000), "the gauges").toMatchObject({
      waiting: waiting.length,
      failed: failed.length,
      paused: paused.length,
      lost: lost.length,
      switched_off: history.isPaused(),
    });
    const { assets, unprocessed } = await explainDag(driver, DAG);
    const onSchedule = listed.filter(
      (each) => each.fate === "waiting" && assets.some(({ asset_id }) => asset_id === each.asset_id),
    );
    expect(
      assets.reduce((sum, asset) => sum + asset.waiting, 0),
      "explain",
    ).toBe(onSchedule.length);
    expect(unprocessed.find(({ kind }) => kind === "failed_run")?.event_ids ?? [], "explain").toEqual(failed);
    const { findings } = await audit(driver, { kinds: ["failed_run"] });
    expect(
      findings.reduce((sum, { count }) => sum + count, 0),
      "the audit",
    ).toBe(failed.length);

    const afterNextRun = await history.replaysOutOfTheQueue();
    const due = waiting.filter((id) => !afterNextRun.includes(id));
    const run = await history.beginRun();
    try {
      const preview = await dryRun(driver, run);
      expect(await history.link(run), "the link").toEqual(due);
      expect(preview.would_link, "the preview").toBe(due.length);
    } finally {
      await airflow.db.query("ROLLBACK");
    }
  }

  async function play({ schedule, acts }) {
    const history = await openHistory(airflow, shape, schedule);
    const { driver } = airflow.db;
    const { account } = history;
    async function command(run, target) {
      const { dags, event_ids = [] } = await run(driver, target);
      const note = (ids: number[], facts: object) =>
        ids.forEach((id) => Object.assign(account.events.get(id) ?? {}, facts));
      note(dags?.[0]?.requeued ?? [], { askedAfterRun: account.runs.at(-1)?.id ?? 0 });
      note(event_ids, { isDismissed: true });
      await history.backdate();
    }
    const onEvent =
      (run, more = {}) =>
      async ({ some }) => {
        const id = history.pickEvent(some);
        if (id && !account.events.get(id).hasLeft)
          await command(run, { dagId: DAG, eventIds: [id], ...more });
      };
    const operator = {
      replay: onEvent(requeue, { again: true }),
      dismiss: onEvent(dismiss),
      async followAdvice() {
        await history.tend();
        for (const { kind, certain, cause, advice } of (await audit(driver)).findings) {
          const { run, target } = commandIn(advice);
          if (!run) continue;
          await command(run, target);
          seen.add("advice");
          const left = (await audit(driver, { kinds: [kind] })).findings;
          expect(left, advice).not.toContainEqual(expect.objectContaining({ certain, cause }));
        }
      },
    };
    for (const { name, ...fields } of acts) {
      await (operator[name] ?? history[name])(fields);
      await expectViewsToAgree(history);
    }
  }

  test("a replay arrives though Airflow has deleted its queue row with the schedule's", async () => {
    const history = await openHistory(airflow, shape, [1]);
    await history.emit(emit).then(() => history.step(step));
    await requeue(airflow.db.driver, { dagId: DAG, eventIds: [1], again: true });
    await history.backdate();
    for (const schedule of [[], [1]]) await history.reschedule({ schedule });
    await history.emit(emit);
    for (let loop = 0; loop < 3; loop++) await history.step(step);
    expect(history.account.runs.flatMap((run) => run.events).toSorted((a, b) => a - b)).toEqual([
      1, 1, 2, 3, 4,
    ]);
  });

  test("each event has one fate, the views equal the link, and advice closes its finding", async () => {
    await fc.assert(fc.asyncProperty(histories, play), {
      seed: 20270102,
      numRuns: 1 + RUNS,
      examples: [[WITH_A_PAUSE]],
      unbiased: true,
      endOnFailure: true,
    });
    const fates = [
      "waiting",
      "running",
      "processed",
      "failed",
      "dismissed",
      ...(shape >= "3.4" ? ["paused"] : []),
    ];
    expect([...seen]).toEqual(expect.arrayContaining([...fates, "advice"]));
  }, 600_000);
});
