// explain --dag reads what waits, and not the history. The Dag's tab reads only so much of what waits.
import { describe, expect, onTestFinished, test } from "vitest";
import { catalogue } from "../../src/catalogue.js";
import { withSurvey } from "../../src/db/survey.js";
import { events, explainDag } from "../../src/index.js";
import { valuesOf } from "../../src/arguments.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { engine, serverUrl } from "../support/context.js";
import { createDatabase } from "../support/database.js";
import { holdStatistics } from "../support/history.js";
import { addLongServedDag, WAITING } from "../support/long-served.js";
import { readsOf, rowsRead } from "../support/reads.js";
import { DAG } from "../support/state.js";

async function readsBehind(shape: string, events: number, waiting: number, ask, eventsPerRun?: number) {
  const database = await createDatabase(serverUrl);
  onTestFinished(() => database.drop());
  const db = await database.connect();
  await createAirflowTables(db, shape);
  await holdStatistics(db);
  await addLongServedDag(db, shape, events, waiting, eventsPerRun);
  // The first call reads the package's own files too.
  await ask(db.driver);
  const reads = await readsOf(db, () => ask(db.driver), rowsRead);
  expect(reads).toBeGreaterThan(0);
  return reads;
}

async function explain(driver) {
  const { assets } = await explainDag(driver, DAG);
  expect(assets[0].waiting + assets[1].waiting).toBe(WAITING);
}

function glance(driver) {
  const values = { ...valuesOf(["schedulers", "timeout"], {}), dag_id: DAG, dialect: engine };
  return withSurvey(driver, {}, values, async (survey) => {
    await survey.learn(...catalogue.survey, ...catalogue.dag_questions);
    await survey.learnOutlook();
    const [direct, aliased] = await survey.ask("inspect/dag.assets_at_a_glance");
    expect(Number(direct.waiting) + Number(aliased.waiting)).toBe(5000);
    const [{ cut_kinds }] = await survey.ask("inspect/dag/tab.counts");
    expect(JSON.parse(cut_kinds)).toContain("undelivered");
    expect(await survey.ask("inspect/dag/fates.listing")).toHaveLength(500);
  });
}

function firstPage(driver) {
  const values = { ...valuesOf(["selection"], { fate: "waiting" }), dag_id: DAG, dialect: engine };
  return withSurvey(driver, {}, { ...values, timeout_seconds: 0 }, async (survey) => {
    await (await survey.learn(...catalogue.survey, ...catalogue.listing_questions)).learnOutlook();
    await survey.learn("inspect/selection.end_of_first_page");
    expect((await survey.ask("inspect/events.first_page_of_dag")).length).toBeGreaterThan(990);
  });
}

async function listWaiting(driver) {
  let count = 0;
  for await (const _ of events(driver, { dagId: DAG }, { fate: "waiting" })) count++;
  expect(count).toBe(WAITING);
}

describe.each(["3.3", "3.4"])("on %s", (shape) => {
  test("twenty times the history is under twice the reads", async () => {
    const short = await readsBehind(shape, 1000, WAITING, explain);
    expect(await readsBehind(shape, 20_000, WAITING, explain)).toBeLessThan(2 * short);
  });

  test("what waits is listed in under twice the reads behind ten times the history", async () => {
    // Both have over a thousand runs, the most that are read to find a Dag's last one.
    const short = await readsBehind(shape, 1100, WAITING, listWaiting, 1);
    expect(await readsBehind(shape, 11_000, WAITING, listWaiting, 1)).toBeLessThan(2 * short);
  });

  test("so is the first page of ten times the backlog", async () => {
    const short = await readsBehind(shape, 100, 3000, firstPage);
    expect(await readsBehind(shape, 100, 30_000, firstPage)).toBeLessThan(2 * short);
  });

  test("at a glance, eight times a long backlog is under twice the reads", async () => {
    const short = await readsBehind(shape, 100, 6000, glance);
    expect(await readsBehind(shape, 100, 48_000, glance)).toBeLessThan(2 * short);
  });
});
