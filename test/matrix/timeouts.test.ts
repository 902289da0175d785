// Commands behind a lock that is never freed.
import { expect, test } from "vitest";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";
import { audit, requeue } from "../support/inspection.js";
import { lockLinks } from "../support/locks.js";
import { DAG, numbered } from "../support/state.js";

const airflow = useAirflow("3.3");
const BURST = {
  references: [{ asset: 1 }],
  events: numbered(1, 2),
  runs: [{ id: 1, at: 1, created: 3, events: [1] }],
};

async function lock(dagId: string) {
  const holder = await session(airflow);
  await holder.begin();
  await holder.query("UPDATE dag SET is_stale = FALSE WHERE dag_id = ?", [dagId]);
  return () => holder.query("ROLLBACK");
}

test("requeue gives up at the timeout, and leaves a lent connection its own limit", async () => {
  await airflow.load(BURST);
  const lent = await session(airflow);
  const limit = () =>
    lent.value(
      {
        postgres: "SHOW lock_timeout",
        mysql: "SELECT @@innodb_lock_wait_timeout",
        sqlite: "PRAGMA busy_timeout",
      }[engine],
    );
  const before = await limit();
  await lock(DAG);
  if (engine !== "sqlite") await lent.begin();
  await expect(requeue(lent.driver, { dagId: DAG }, { timeoutSeconds: 1 })).rejects.toThrow(
    /^AL010: .* lock/,
  );
  expect(await limit()).toBe(before);
});

test.runIf(engine !== "sqlite")(
  "requeue of all Dags says how far it got, and a second run does the rest",
  async () => {
    const dags = ["Consumer", DAG, "other"];
    await airflow.load({
      events: BURST.events,
      references: dags.map((dag) => ({ asset: 1, dag })),
      runs: dags.map((dag, index) => ({ ...BURST.runs[0], id: index + 1, dag })),
    });
    const free = await lock(DAG);
    await expect(requeue(airflow.url, { all: true }, { timeoutSeconds: 1 })).rejects.toMatchObject({
      code: "AL010",
      message: expect.stringContaining(
        "Done: Consumer. Not done: consumer, other. It is safe to run it again.",
      ),
      done: ["Consumer"],
    });
    await free();
    expect((await requeue(airflow.url, { all: true })).dags.map(({ dag_id }) => dag_id)).toEqual([
      DAG,
      "other",
    ]);
  },
);

test.runIf(engine !== "sqlite")("the audit gives up at the timeout", async () => {
  await lockLinks(airflow);
  await expect(audit(airflow.url, { timeoutSeconds: 0.2 })).rejects.toMatchObject({ code: "AL010" });
});
