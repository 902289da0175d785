// The real 3.1.8 asset manager and scheduler lose events in three ways. Nothing of ours is installed.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { audit, explain, type Finding } from "../../../src/index.js";
import { serverUrl } from "../../support/context.js";
import { isChosenEngine } from "../support/combinations.js";
import { type Deployment, deployStock } from "../support/deployment.js";
import { releases } from "../support/selection.js";
import { linkedEvents } from "../support/tables.js";

describe.runIf(releases.includes("3.1.8") && isChosenEngine("postgres"))("Airflow 3.1.8", () => {
  let deployment: Deployment;
  let emitted: { burst: number[]; referenced: number; late: number; overtaking: number };
  let findings: Finding[];

  async function runsOf(dagId: string) {
    const { db } = deployment;
    const ids = await db.column("SELECT id FROM dag_run WHERE dag_id = ? ORDER BY id", [dagId]);
    const events = [];
    for (const id of ids) events.push(await linkedEvents(db, id));
    return { ids, events };
  }
  const findingsFor = (dagId: string) =>
    findings.filter((finding) => finding.dag_id === dagId).sort((a, b) => a.kind.localeCompare(b.kind));
  const why = (run: number, event: number) => explain(deployment.url, run, event);

  beforeAll(async () => {
    deployment = await deployStock("3.1.8", serverUrl, "dags/faults.py");
    emitted = await deployment.drive("drivers/faults.py");
    ({ findings } = await audit(deployment.url));
  });
  afterAll(() => deployment?.remove());

  test("of three events before the scheduler's loop, two are stranded", async () => {
    const [first, ...rest] = emitted.burst;
    const { ids, events } = await runsOf("burst");
    expect(events).toEqual([[first]]);

    expect(findingsFor("burst")).toMatchObject([
      { kind: "stranded", certain: true, count: 2, event_ids: rest },
    ]);
    expect(await why(ids[0], first)).toMatchObject({ linked: true, route: "direct" });
    for (const event of rest) {
      expect(await why(ids[0], event)).toMatchObject({ linked: false, reason: "after_run" });
    }
  });

  test("an event that commits after its window is skipped, and the next run is empty", async () => {
    const { ids, events } = await runsOf("late_commit");
    expect(events).toEqual([[emitted.overtaking], []]);

    expect(findingsFor("late_commit")).toMatchObject([
      { kind: "empty_run", certain: true, count: 1, dag_run_ids: [ids[1]] },
      { kind: "skipped", certain: true, count: 1, event_ids: [emitted.late] },
    ]);
    expect(await why(ids[0], emitted.late)).toMatchObject({ linked: false, reason: "missed" });
    expect(await why(ids[1], emitted.late)).toMatchObject({ linked: false, reason: "before_previous_run" });
  });

  test("a Dag on Asset.ref gets an empty run, and its event is skipped", async () => {
    const { ids, events } = await runsOf("by_reference");
    expect(events).toEqual([[]]);

    expect(findingsFor("by_reference")).toMatchObject([
      { kind: "empty_run", certain: true, count: 1, dag_run_ids: ids },
      { kind: "skipped", certain: true, count: 1, event_ids: [emitted.referenced] },
    ]);
    expect(await why(ids[0], emitted.referenced)).toMatchObject({
      linked: false,
      route: "reference",
      reason: "reference_ignored",
    });
  });

  test("the healthy Dags beside them ran, and get no finding", async () => {
    const sizes = async (dagId) => (await runsOf(dagId)).events.map((events) => events.length);
    expect(await sizes("healthy_direct")).toEqual([1, 1]);
    expect(await sizes("healthy_both")).toEqual([2, 2]);
    expect(await sizes("healthy_alias")).toEqual([1, 1]);

    const reported = new Set(findings.map((finding) => finding.dag_id));
    expect(reported).toEqual(new Set(["burst", "late_commit", "by_reference"]));
  });
});
