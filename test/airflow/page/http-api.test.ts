// The routes under /asset-link/api, on a real API server.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { dismiss, events, explainDag, requeue, uninstall } from "../../../src/index.js";
import { engine } from "../../support/context.js";
import { output, projectRoot } from "../../support/programs.js";
import { expired } from "../support/api-server.js";
import { isChosen } from "../support/combinations.js";
import { releases } from "../support/selection.js";
import { deployShop } from "../support/shop.js";
import { AUTH_MANAGERS, changeable, serveUsers } from "../support/visitors.js";

function testRelease(version: string) {
  let shop: Awaited<ReturnType<typeof deployShop>>;
  let server: Awaited<ReturnType<typeof serveUsers>>;
  let op: Awaited<ReturnType<typeof server.signIn>>;
  const hidesProducers = version >= "3.3.2";
  const [SECRET_EVENT, FAILED] = [28, [29, 30]];

  async function changingNothing(work: () => Promise<void>) {
    const before = await changeable(shop);
    await work();
    expect(await changeable(shop)).toEqual(before);
  }
  const auditLog = async () =>
    (
      await shop.db.query(
        "SELECT event, owner, dag_id, extra FROM log WHERE event LIKE 'asset_link%' ORDER BY id",
      )
    ).map((entry) => ({ ...entry, extra: JSON.parse(entry.extra) }));

  beforeAll(async () => {
    shop = await deployShop(version);
    server = await serveUsers(shop, await AUTH_MANAGERS.simple(shop));
    op = await server.signIn("op");
  });
  afterAll(() => shop?.remove());

  test("it describes itself, and says that the plugin works", async () => {
    const { paths, components } = (await server.withToken().ask("api/openapi.json")).json;
    expect(Object.keys(paths).map((path) => path.split("/").at(-1))).toEqual([
      "status",
      "{dag_id}",
      "events",
      "requeue",
      "dismiss",
    ]);
    expect(Object.keys(components.schemas.Dismiss.properties)).toContain("note");
    expect((await op.ask("api/status")).json.ok).toBe(true);
    expect((await server.withToken().ask("api/status")).status).toBe(401);
  });

  test("the guide's requests work as they are written", async () => {
    const blocks = readFileSync(join(projectRoot, "docs/managed.md"), "utf8").match(/(?<=```sh\n)[^`]*/g);
    const env = { ...process.env, TOKEN: op.token, AIRFLOW_URL: server.url, no_proxy: "127.0.0.1" };
    expect(await output("sh", ["-ec", blocks.join("")], { env })).toMatch(
      /"ok": true.*orders-0412.*"requeued": \[29, 30\]/,
    );
  });

  test("it answers as the functions do", async () => {
    const { url } = shop;
    for (const dagId of ["invoices", "daily_report"])
      expect(JSON.parse((await op.api(dagId)).text.replaceAll("airflow-asset-link", "asset-link"))).toEqual(
        await explainDag(url, dagId),
      );
    const listed = [];
    for await (const event of events(url, { dagId: "invoices" })) listed.push(event);
    expect((await op.api("invoices/events?fate=&match=&since=&until=")).json).toMatchObject({
      events: listed,
      cursor: null,
    });
    await changingNothing(async () => {
      expect((await op.api("invoices/requeue", { again: true, failed: true, dry_run: true })).json).toEqual(
        await requeue(url, { dagId: "invoices", again: true, failed: true }, { dryRun: true }),
      );
      expect((await op.api("invoices/dismiss", { match: "0412.CSV", dry_run: true })).json).toEqual(
        await dismiss(url, { dagId: "invoices", match: "0412.CSV" }, { dryRun: true }),
      );
    });
  });

  test.each([
    ["daily_report", "fate=waiting&order=oldest", 30],
    ["invoices", "fate=failed,processed&order=newest", 30],
    ["invoices", "match=rows&order=newest", 29],
  ])("the pages of %s with %s have each event once", async (dagId, query, count) => {
    const ids = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = (await op.api(`${dagId}/events?${query}&limit=10&cursor=${cursor}`)).json;
      expect(page.events.length).toBeGreaterThan(0);
      ids.push(...page.events.map(({ id }) => id));
      cursor = page.cursor;
    }
    expect(ids).toHaveLength(count);
    expect(ids).toEqual([...new Set(ids)].sort((a, b) => (query.includes("newest") ? b - a : a - b)));
  });

  test("a search finds nothing by a secret, and neither does a change", async () => {
    const [event] = (await op.api("daily_report/events?match=ONERROR")).json.events;
    expect([event.id, event.extra.password]).toEqual([SECRET_EVENT, "***"]);
    const elsewhere = await shop.operator.emit("clicks", { extra: { password: "hunter2" } });
    const answersTo = async (match: string) => [
      await op.api(`daily_report/events?match=${match}&limit=1`),
      await op.api("daily_report/dismiss", { match }),
      await op.api("daily_report/dismiss", { match, event_ids: [SECRET_EVENT, elsewhere] }),
      await op.api("invoices/requeue", { match, again: true }),
    ];
    await changingNothing(async () => expect(await answersTo("hunter2")).toEqual(await answersTo("hunter3")));
  });

  test("a refusal changes nothing", () =>
    changingNothing(async () => {
      const [viewer, user, narrow] = await Promise.all(["viewer", "user", "narrow"].map(server.signIn));
      for (const dagId of ["invoices", "no_such_dag"]) {
        for (const token of [undefined, expired(op.token)])
          expect(await server.withToken(token).statuses(dagId)).toEqual(Array(5).fill(401));
        expect(await server.withToken("nonsense").statuses(dagId)).toEqual(Array(5).fill(403));
        expect(await narrow.statuses(dagId)).toEqual(Array(5).fill(403));
      }
      for (const dagId of ["no_such_dag", "INVOICES"])
        expect(await op.statuses(dagId)).toEqual(Array(5).fill(404));
      expect(await viewer.statuses("invoices")).toEqual([200, 200, 200, 403, 403]);
      for (const undo of [false, true])
        expect((await user.api("invoices/dismiss", { failed: true, undo })).status).toBe(403);
      expect((await user.api("invoices/requeue", { again: true, failed: true, dry_run: true })).status).toBe(
        200,
      );
    }));

  test("another site cannot post with a user's cookie", () =>
    changingNothing(async () => {
      const post = async (headers: object) =>
        (
          await server
            .withToken()
            .api("invoices/dismiss", { failed: true }, { cookie: `_token=${op.token}`, ...headers })
        ).status;
      for (const type of ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data", ""])
        expect(await post({ "content-type": type })).toBe(415);
      for (const origin of ["http://example.com", "null", `${server.url}0`])
        expect(await post({ origin })).toBe(403);
      expect(await post({ "sec-fetch-site": "same-site" })).toBe(403);
    }));

  test.each([
    ["events?fate=done", undefined, 400, "fate must be one of"],
    ["events?since=yesterday", undefined, 400, "since is not a valid date"],
    ["events?match=%00", undefined, 400, "match must be valid UTF-8"],
    [`events?match=${"x".repeat(501)}`, undefined, 400, "from 1 to 500"],
    ["events?fates=failed", undefined, 422, "fates: Extra inputs"],
    ["events?limit=1001", undefined, 422, "limit"],
    ["events?cursor=99999999999", undefined, 422, "cursor"],
    ["requeue", { failed: true }, 400, "add again"],
    ["requeue", { again: true, failed: true, dryRun: true }, 422, "dryRun"],
    ["requeue", { again: "no", failed: true }, 422, "again"],
    ["requeue", { url: "sqlite:///other.db" }, 422, "url"],
    ["requeue", { again: true, event_ids: [29, 4040] }, 404, "no asset event has id 4040"],
    ["dismiss", {}, 400, "select some of its events"],
    ["dismiss", { failed: true, event_ids: [] }, 422, "event_ids"],
    ["dismiss", { since: "1d", fate: [] }, 422, "fate"],
    ["dismiss", { failed: true, match: "" }, 400, "from 1 to 500"],
    ["dismiss", { failed: true, note: "x".repeat(1001) }, 400, "at most 1000"],
    ["dismiss", '{"failed": true, "note": "\\ud800"}', 400, "note must be valid UTF-8"],
    ["dismiss", '{"failed": tru', 422, "JSON"],
    ["dismiss", { event_ids: Array(100_001).fill(29) }, 422, "at most 100000"],
    ["dismiss", { failed: true, note: "x".repeat(2_000_000) }, 413, "at most 2,000,000"],
  ])("bad input %# is refused in a sentence", (route, body, status, sentence) =>
    changingNothing(async () => {
      const answer = await op.api(`invoices/${route}`, body);
      expect([answer.status, answer.json.detail]).toEqual([status, expect.stringContaining(sentence)]);
    }),
  );

  test("a double click changes each event once, and the audit log says who did", async () => {
    const twice = async (route: string, body: object) =>
      (await Promise.all([1, 2].map(() => op.api(`invoices/${route}`, body)))).map(({ json }) => json);
    const [poison, good] = FAILED;
    const withdrawn = await twice("dismiss", { fate: "failed", match: "0412", note: "it's <bad>" });
    expect(withdrawn.flatMap(({ event_ids }) => event_ids)).toEqual([poison]);
    const replayed = await twice("requeue", { again: true, failed: true });
    expect(replayed.flatMap(({ dags }) => dags[0].requeued)).toEqual([good]);
    await shop.operator.settle();
    expect(FAILED.map((id) => shop.operator.timesConsumed("invoices", id))).toEqual([1, 2]);
    expect((await op.api("invoices/events?fate=dismissed")).json.events).toMatchObject([
      { id: poison, note: "it's <bad>" },
    ]);
    await op.api("invoices/dismiss", { undo: true, event_ids: [poison] });
    expect(await op.ids("invoices", "fate=failed")).toEqual([poison]);

    const byOp = { owner: "op", dag_id: "invoices" };
    expect(await auditLog()).toMatchObject([
      { ...byOp, event: "asset_link_dismiss", extra: { events: 1, event_ids: "29", note: "it's <bad>" } },
      { ...byOp, event: "asset_link_requeue", extra: { events: 1, event_ids: "30", again: true } },
      { ...byOp, event: "asset_link_dismiss", extra: { undo: true } },
    ]);
  });

  test("a change that cannot be logged is not made", async () => {
    await shop.db.query("ALTER TABLE log RENAME COLUMN owner TO elsewhere");
    const answer = await op.api("invoices/dismiss", { failed: true });
    await shop.db.query("ALTER TABLE log RENAME COLUMN elsewhere TO owner");
    expect([answer.status, await op.ids("invoices", "fate=dismissed")]).toEqual([503, []]);
  });

  test.runIf(engine !== "sqlite")("a held lock ends a change in time, and holds up no reader", () =>
    changingNothing(async () => {
      await shop.db.begin();
      await shop.db.query("SELECT 1 FROM dag WHERE dag_id = 'invoices' FOR UPDATE");
      const [change, list] = await Promise.all([
        op.api("invoices/requeue", { again: true, failed: true, timeout_seconds: 2 }),
        op.tab("invoices"),
      ]);
      await shop.db.query("ROLLBACK");
      expect([change.status, change.json.code, list.status]).toEqual([503, "AL010", 200]);
    }),
  );

  test("nobody sees or changes an event that Airflow hides from them", async () => {
    const narrow = await server.signIn("narrow");
    // That user may read daily_report but not its asset refunds, and load_orders but not its producer.
    const [posted, refund] = [await shop.operator.emit("orders"), await shop.operator.emit("refunds")];
    const produced = await shop.operator.emit("orders", { producer: "producer" });
    const visible = hidesProducers ? [posted] : [posted, produced];
    expect(await narrow.ids("load_orders", "fate=waiting")).toEqual(visible);
    expect(await narrow.ids("daily_report", "fate=waiting")).not.toContain(refund);
    expect((await narrow.api("daily_report")).status).toBe(403);
    const [orders] = (await narrow.api("load_orders")).json.assets;
    expect([orders.waiting, Boolean(orders.has_hidden_events)]).toEqual([visible.length, hidesProducers]);

    await changingNothing(async () => {
      expect((await narrow.api("daily_report/dismiss", { event_ids: [refund] })).status).toBe(404);
      const again = await narrow.api("load_orders/requeue", { again: true, since: "1d", dry_run: true });
      expect(again.json.dags[0].requeued).toHaveLength(hidesProducers ? 0 : 30);
      const named = await narrow.api("load_orders/requeue", { event_ids: [produced], dry_run: true });
      expect(named.status).toBe(hidesProducers ? 404 : 200);
    });
    expect((await narrow.api("load_orders/dismiss", { since: "1d" })).json.event_ids).toEqual(visible);
  });

  test("a search that runs out of time says how far it got, and goes on", async () => {
    const extras = Array.from({ length: 130 }, (_, row) => ({
      row,
      ...(row === 129 && { file: "Ünïcode 100%" }),
    }));
    await shop.operator.act("emit_burst", { asset: "clicks", extras });
    const search = `sessions/events?match=${encodeURIComponent("üNÏcode 100%")}&timeout_seconds=0`;
    const first = (await op.api(search)).json;
    expect(first).toEqual({
      events: [],
      cursor: expect.any(Number),
      searched_to: expect.stringMatching(/Z$/),
    });
    expect((await op.api(`${search}&cursor=${first.cursor}`)).json).toMatchObject({
      events: [{ extra: extras[129] }],
      cursor: null,
    });
  });

  test("without the routines it still lists, and says why it changes nothing", async () => {
    await uninstall(shop.url);
    expect((await op.ask("api/status")).json).toEqual({
      ok: false,
      explanation: expect.stringContaining("missing"),
    });
    expect(await op.ids("invoices", "fate=failed")).toEqual([FAILED[0]]);
    expect(await op.api("invoices/dismiss", { failed: true })).toMatchObject({
      status: 409,
      json: { code: "AL007" },
    });
  });
}

for (const version of releases) {
  const usual = { "3.0.6": "sqlite", "3.3.2": "mysql", "3.4.0": "postgres" } as const;
  describe.runIf(isChosen(version, usual))(`Airflow ${version}`, () => testRelease(version));
}
