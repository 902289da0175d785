import { describe, expect, test } from "vitest";
import { CALLERS } from "../support/callers.js";
import { useAirflow } from "../support/fixture.js";
import { numbered } from "../support/state.js";

const airflow = useAirflow("3.1");

describe.each(CALLERS)("through $via", ({ call }) => {
  test("the lookback is exclusive, to the microsecond", async () => {
    const events = [
      { id: 1, at: 40.999999 },
      { id: 2, at: 41 },
    ];
    await airflow.load({
      references: [{ asset: 1 }],
      events,
      runs: [
        { id: 1, at: 200 },
        { id: 2, at: 100.999999 },
      ],
    });
    await call(airflow.db, "unconsumed", 1, true, 60);
    expect(await airflow.links(1)).toEqual([2]);
  });

  test("an event that comes by every route is linked once", async () => {
    const references = [{ asset: 1 }, { alias: 1 }, { alias: 2 }, { name: 1 }, { uri: 1 }];
    await airflow.load({ references, events: [{ id: 1, aliases: [1, 2] }], runs: [{ id: 1, at: 1 }] });
    expect(await call(airflow.db, "unconsumed", 1, true, 0)).toEqual({ linked: 1, consumed: 1 });
  });

  test("without catchup, the earliest reference of any kind is the floor, after a previous run too", async () => {
    const references = [
      { asset: 1, at: 3 },
      { uri: 2, at: 2 },
    ];
    await airflow.load({
      references,
      events: numbered(1, 2, 3),
      runs: [
        { id: 1, at: 9 },
        { id: 2, at: 0 },
      ],
    });
    await call(airflow.db, "unconsumed", 1, false, 60);
    expect(await airflow.links(1)).toEqual([3]);
  });

  test.each([-1, 2 ** 31])("AL002 for a lookback of %d", async (lookback) => {
    await expect(call(airflow.db, "unconsumed", 1, true, lookback)).rejects.toMatchObject({ code: "AL002" });
  });
});
