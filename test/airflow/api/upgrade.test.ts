// The steps of docs/upgrading.md, across a real upgrade with events waiting.
import { cpSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { audit, requeue } from "../../../src/index.js";
import { serverUrl } from "../../support/context.js";
import { summarise } from "../../support/findings.js";
import { isChosenEngine } from "../support/combinations.js";
import { type Deployment, deploy, deployEmpty } from "../support/deployment.js";
import { sqlalchemyUrl } from "../support/releases.js";
import { releases } from "../support/selection.js";
import { startOperator } from "../support/operator.js";

async function upgrade(old: Deployment) {
  const next = await deployEmpty("3.4.0", serverUrl, "dags/days.py");
  onTestFinished(next.remove);
  next.airflow.env.AIRFLOW__DATABASE__SQL_ALCHEMY_CONN = sqlalchemyUrl(old.url);
  await next.airflow.cli(["db", "migrate"]);
  cpSync(old.pluginDirectory, next.pluginDirectory, { recursive: true });
  return startOperator({ ...next, db: old.db });
}

test.runIf(releases.includes("3.3.2") && releases.includes("3.4.0") && isChosenEngine("postgres"))(
  "from 3.3.2 to 3.4.0, the audit names what would be dropped and requeue saves it",
  async () => {
    const old = await deploy("3.3.2", serverUrl, "dags/days.py");
    onTestFinished(old.remove);
    const { url } = old;
    const before = await startOperator(old);
    const emit = (asset: string, aliases = []) => before.emit(asset, { aliases, producer: "producer" });

    // One run of "capped" is active, and three events wait behind it.
    await emit("b");
    await before.createRuns();
    const [covered, ...behind] = [await emit("b"), await emit("b"), await emit("b")];
    // A burst leaves two stranded for every other Dag but the one on Asset.ref.
    const [, ...stranded] = [await emit("a", ["feed"]), await emit("a", ["feed"]), await emit("a", ["feed"])];
    await before.createRuns();
    await before.pause("single");
    const dropped = { capped: behind, single: stranded, either: stranded, both: stranded, aliased: stranded };

    const foreseen = async () => (await audit(url, { beforeUpgrade: true })).findings;
    expect(
      Object.fromEntries((await foreseen()).map((each) => [each.dag_id, each.certain && each.event_ids])),
    ).toEqual(dropped);

    // "either" is left as it is, to show that the warning was right.
    for (const dagId of ["capped", "single", "both", "aliased"]) {
      expect((await requeue(url, { dagId })).dags).toMatchObject([
        { requeued: dropped[dagId], undeliverable: [] },
      ]);
    }
    expect(await foreseen()).toMatchObject([{ dag_id: "either" }]);
    await old.stopAll();

    const after = await upgrade(old);
    await after.pause("single", false);
    await after.emit("b");
    await after.settle();
    const times = (dagId: string) => dropped[dagId].map((id) => after.timesConsumed(dagId, id));
    for (const dagId of ["capped", "single", "both", "aliased"]) expect(times(dagId), dagId).toEqual([1, 1]);
    expect([after.timesConsumed("capped", covered), times("either")]).toEqual([1, [0, 0]]);
    expect(await summarise(old)).toEqual([`stranded? ${stranded.join()} upgrade`]);

    await requeue(url, { dagId: "either", eventIds: stranded });
    await after.settle();
    expect([times("either"), await summarise(old)]).toEqual([[1, 1], []]);
  },
);

test.runIf(releases.includes("3.3.2") && releases.includes("3.4.0") && isChosenEngine("postgres"))(
  "a paused Dag keeps what it is owed through that upgrade, once the audit's advice is followed",
  async () => {
    const old = await deploy("3.3.2", serverUrl, "dags/days.py");
    onTestFinished(old.remove);
    const before = await startOperator(old);
    await before.restart({});
    const first = await before.emit("a");
    await before.settle();
    await before.pause("single");
    const late = await before.act("emit_behind", { event_id: first, asset: "a" });
    await before.restart({}).then(before.createRuns);
    await before.act("emit_burst", { asset: "a", extras: Array(150).fill({}) });
    await old.stopAll();

    const foreseen = async () => (await audit(old.url, { beforeUpgrade: true, dagId: "single" })).findings;
    const [{ count, advice }, ...others] = await foreseen();
    expect([count, others]).toEqual([150, []]);
    const [, finding, until] = /requeue --dag single --finding (\S+) --until ([^"]+)/.exec(advice);
    await requeue(old.url, { dagId: "single", finding, until });
    expect(await foreseen()).toEqual([]);

    const after = await upgrade(old);
    await after.restart({});
    await after.pause("single", false);
    await after.settle();
    expect([first, late, late + 1, late + 150].map((id) => after.timesConsumed("single", id))).toEqual([
      1, 1, 1, 1,
    ]);
  },
);
