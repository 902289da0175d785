import { describe, expect, test } from "vitest";
import { dryRun } from "../../src/index.js";
import { CALLERS } from "../support/callers.js";
import { useAirflow } from "../support/fixture.js";
import { numbered } from "../support/state.js";

const airflow = useAirflow("3.1");
const withTeams = useAirflow("3.3");

describe.each(CALLERS)("through $via", ({ call }) => {
  test("a Dag's mark starts where Airflow's next window would, to the microsecond", async () => {
    const runs = [
      { id: 1, at: 200 },
      { id: 2, at: 40.999999 },
    ];
    await airflow.load({
      references: [{ asset: 1 }],
      events: [
        { id: 1, at: 40.999999 },
        { id: 2, at: 41 },
      ],
      runs,
    });
    await call(airflow.db, "unconsumed", 1, true, 60);
    expect(await airflow.links(1)).toEqual([2]);
  });

  test("it clears the Dag's queue, and moves run_after up to the newest event but not into the future", async () => {
    const state = {
      references: [{ asset: 1 }],
      runs: [{ id: 1, at: 1 }],
      queue: [{ at: 1 }, { dag: "other" }],
    };
    const isAtEvent = "SELECT e.id FROM dag_run JOIN asset_event AS e ON e.timestamp = run_after";
    await airflow.load({ ...state, events: numbered(1, 2) });
    await call(airflow.db, "unconsumed", 1, true, 60);
    expect(await airflow.db.column(isAtEvent)).toEqual([2]);
    expect(await airflow.db.column("SELECT target_dag_id FROM asset_dag_run_queue")).toEqual(["other"]);

    await airflow.load({ ...state, events: [{ id: 1, at: "2037-01-01 00:00:00.000000" }] });
    await call(airflow.db, "unconsumed", 1, true, 60);
    expect([await airflow.links(1), await airflow.db.column(isAtEvent)]).toEqual([[1], []]);
    await airflow.add({ events: numbered(2), runs: [{ id: 2, at: 2 }] });
    await airflow.db.query("DELETE FROM dag_run WHERE id = 1");
    await call(airflow.db, "unconsumed", 2, true, 60);
    expect(await airflow.links(2)).toEqual([2]);
  });

  test("an event that comes by every route is linked once", async () => {
    const references = [{ asset: 1 }, { alias: 1 }, { alias: 2 }, { name: 1 }, { uri: 1 }];
    await airflow.load({ references, events: [{ id: 1, aliases: [1, 2] }], runs: [{ id: 1, at: 1 }] });
    expect(await call(airflow.db, "unconsumed", 1, true, 0)).toEqual({ linked: 1, consumed: 1 });
  });

  test("without catchup, the earliest reference of any kind is a first run's floor", async () => {
    const references = [
      { asset: 1, at: 3 },
      { uri: 2, at: 2 },
    ];
    await airflow.load({ references, events: numbered(1, 2, 3), runs: [{ id: 1, at: 9 }] });
    await call(airflow.db, "unconsumed", 1, false, 60);
    expect(await airflow.links(1)).toEqual([3]);
  });

  describe("where Airflow has made the schedule rows again", () => {
    const references = [{ asset: 1, at: 7 }];

    test("the events that have waited since the Dag's last run arrive", async () => {
      const runs = [
        { id: 1, at: 9 },
        { id: 2, at: 2.5, events: [2] },
        { id: 3, at: 4.5, events: [4] },
        { id: 4, at: 0, type: "manual" },
      ];
      await airflow.load({ references, events: numbered(1, 2, 3, 4, 5, 8), runs });
      await call(airflow.db, "unconsumed", 1, false, 60);
      expect(await airflow.links(1)).toEqual([5, 8]);
    });

    test.each([2, 2.000001])("a first run starts from the event at %d s that queued it", async (at) => {
      const events = [{ id: 1, at: at - 0.000001 }, { id: 2, at }, ...numbered(3, 8)];
      await airflow.load({ references, events, runs: [{ id: 1, at: 2.5 }], queue: [{ at: 2.5 }] });
      await call(airflow.db, "unconsumed", 1, false, 60);
      expect(await airflow.links(1)).toEqual([2, 3, 8]);
    });
  });

  test("with teams, a reference brings only events that are known to have passed Airflow's filter", async () => {
    const state = {
      references: [{ name: 1 }, { asset: 2 }, { alias: 1 }],
      events: [
        { id: 1, from: "other" },
        { id: 2, from: "Consumer" },
        { id: 3 },
        { id: 4, from: "other", asset: 2 },
        { id: 5, from: "other", aliases: [1] },
      ],
      runs: [{ id: 1, at: 9 }],
    };
    await withTeams.load({ ...state, teams: { consumer: "ours", Consumer: "ours", other: "theirs" } });
    expect((await dryRun(withTeams.url, 1, { rule: "unconsumed" })).would_link).toBe(3);
    expect(await call(withTeams.db, "unconsumed", 1, true, 0)).toEqual({ linked: 3, consumed: 3 });
    expect(await withTeams.links(1)).toEqual([2, 4, 5]);
    await withTeams.load(state);
    expect(await call(withTeams.db, "unconsumed", 1, true, 0)).toEqual({ linked: 5, consumed: 5 });
  });

  test.each([-1, 2 ** 31])("AL002 for a lookback of %d", async (lookback) => {
    await expect(call(airflow.db, "unconsumed", 1, true, lookback)).rejects.toMatchObject({ code: "AL002" });
  });
});
