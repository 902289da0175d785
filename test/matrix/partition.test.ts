import { describe, expect, test } from "vitest";
import { CALLERS } from "../support/callers.js";
import { useAirflow } from "../support/fixture.js";
import { numbered } from "../support/state.js";

const airflow = useAirflow("3.3");

describe.each(CALLERS)("through $via", ({ call }) => {
  const load = (...partitions) =>
    airflow.load({
      events: numbered(2, 3, 9),
      runs: [
        { id: 1, at: 5, key: "k" },
        { id: 2, at: 5, key: "k" },
      ],
      partitions,
    });

  test("repeated and dangling log rows give each surviving event once, whatever its time", async () => {
    await load({ id: 1, events: [1, 2, 2, 9] }, { id: 2, events: [3] });
    expect(await call(airflow.db, "partition", 1, 1)).toEqual({ linked: 2, consumed: 2 });
    expect(await airflow.links(1)).toEqual([2, 9]);
    expect(await airflow.db.column("SELECT created_dag_run_id FROM asset_partition_dag_run")).toEqual([
      null,
      null,
    ]);
  });

  test("a partition that has fired for this run fits", async () => {
    await load({ id: 1, events: [2], firedFor: 1 });
    expect(await call(airflow.db, "partition", 1, 1)).toEqual({ linked: 1, consumed: 1 });
  });

  test.each([
    ["AL001", "is missing", { id: 7 }],
    ["AL004", "is another Dag's", { id: 1, dag: "Consumer", events: [2] }],
    ["AL004", "has fired for another run", { id: 1, firedFor: 2, events: [2] }],
  ])("%s if the partition %s", async (code, _, partition) => {
    await load(partition);
    await expect(call(airflow.db, "partition", 1, 1)).rejects.toMatchObject({ code });
  });
});
