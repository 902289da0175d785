// The tab inside Airflow's own UI. ASSET_LINK_TEST_SCREENSHOTS names a directory for pictures of each state.
import { join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { migrate, uninstall } from "../../../src/index.js";
import { engine } from "../../support/context.js";
import { findProgram } from "../../support/programs.js";
import { startRelay } from "../../support/relay.js";
import { expired } from "../support/api-server.js";
import { isChosen } from "../support/combinations.js";
import { releases } from "../support/selection.js";
import { deployShop, HOSTILE } from "../support/shop.js";
import { AUTH_MANAGERS, serveUsers } from "../support/visitors.js";

const SETTINGS = [
  { auth: "simple", prefix: "", usual: { "3.1.8": "sqlite", "3.1.0": "sqlite" } },
  { auth: "FAB", prefix: "/team/airflow", usual: { "3.3.2": "postgres" } },
  { auth: "simple", prefix: "/airflow", usual: { "3.4.0": "mysql" } },
] as const;

const PATIENT = { timeout: 60_000, interval: 100 };

function testTab(version: string, { auth, prefix }: (typeof SETTINGS)[number]) {
  let shop: Awaited<ReturnType<typeof deployShop>>;
  let server: Awaited<ReturnType<typeof serveUsers>>;
  let relay: Awaited<ReturnType<typeof startRelay>>;
  let browser: Browser;
  let page: Page;
  const complaints: string[] = [];

  const tab = () => page.frameLocator("iframe");
  const textOf = (selector: string) => tab().locator(selector).first().innerText();
  const shows = (selector: string, text: string | RegExp) =>
    expect.poll(() => textOf(selector), PATIENT).toMatch(text);
  const click = (role: "button" | "link", name: string | RegExp) =>
    tab().getByRole(role, { name }).first().click();
  const idsShown = async () => (await tab().locator(".events td label").allInnerTexts()).map(Number);
  const buttons = () => tab().locator(".buttons button").allInnerTexts();
  /** The page refreshes by itself, but a test need not wait for its clock. */
  const refreshesTo = (selector: string, text: string | RegExp) =>
    expect
      .poll(() => page.clock.fastForward(60_000).then(() => textOf(selector)), {
        timeout: 60_000,
        interval: 400,
      })
      .toMatch(text);

  async function become(username: string) {
    await page?.context().close();
    page = await browser.newPage({
      viewport: { width: 1280, height: 800 },
      timezoneId: "UTC",
      reducedMotion: "reduce",
    });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => error.stack.includes("/asset-link/") && complaints.push(error.stack));
    page.on("console", (line) => line.text().includes("Content Security") && complaints.push(line.text()));
    await page.clock.install();
    await useToken((await server.signIn(username)).token);
  }

  const useToken = (value: string) =>
    page.context().addCookies([{ name: "_token", value, domain: "127.0.0.1", path: "/" }]);

  async function open(dagId: string) {
    // A scheduler's note counts for a minute.
    await shop.db.query(`UPDATE asset_link_scheduler SET noted_at = CURRENT_TIMESTAMP`);
    const address = `${server.url}/dags/${dagId}`;
    // Where the UI is loaded already, its own router is seconds quicker.
    if (!page.url().includes("/dags/")) await page.goto(address);
    else
      await page.evaluate((url) => {
        history.pushState(history.state, "", url);
        dispatchEvent(new PopStateEvent("popstate"));
      }, address);
    await page.locator("iframe").waitFor({ state: "detached" });
    await page.locator(`a[href$="/dags/${dagId}/plugin/asset-link"]`).click();
    await tab().locator("#events").waitFor();
  }

  async function look(state: string) {
    const directory = process.env.ASSET_LINK_TEST_SCREENSHOTS;
    const views = [
      ["dark", 800],
      ["light", 1280],
    ] as const;
    for (const [colorScheme, width] of directory ? views : []) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      await tab()
        .locator(colorScheme === "dark" ? "html.dark" : "html:not(.dark)")
        .waitFor();
      await page.screenshot({
        path: join(directory, `${version}-${state}-${colorScheme}.png`),
        animations: "disabled",
      });
    }
  }

  async function press(button: string, willHappen: string, hasHappened: string, note?: string) {
    await click("button", button);
    await shows("#outcome", willHappen);
    if (note) await tab().getByLabel("Note").fill(note);
    await look(`dialog-${button.split(" ")[0]}`);
    await tab().locator("#confirm").dblclick();
    await shows("#outcome", hasHappened);
    await click("button", "Close");
  }

  beforeAll(async () => {
    shop = await deployShop(version);
    // Airflow's own polling would take most of the test's time.
    const env = { ...(await AUTH_MANAGERS[auth](shop)), AIRFLOW__API__AUTO_REFRESH_INTERVAL: "3600" };
    if (engine !== "sqlite") {
      relay = await startRelay(shop.url);
      const direct = shop.airflow.env.AIRFLOW__DATABASE__SQL_ALCHEMY_CONN;
      env.AIRFLOW__DATABASE__SQL_ALCHEMY_CONN = direct.replace(
        `:${new URL(shop.url).port}/`,
        `:${new URL(relay.url).port}/`,
      );
    }
    server = await serveUsers(shop, env, prefix);
    browser = await chromium.launch({
      executablePath: findProgram("chromium"),
      args: [
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    await become("admin");
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(async () => {
    await browser?.close();
    await shop?.remove();
    relay?.stop();
  });

  test("a failed event is found and withdrawn, the other is replayed, and the withdrawal is undone", async () => {
    await open("invoices");
    await shows("h1.failed", /^2 events have failed.$/);
    const runId = await shop.db.value("SELECT run_id FROM dag_run WHERE state = 'failed'");
    expect(await tab().getByRole("link", { name: runId }).first().getAttribute("href")).toBe(
      `${prefix}/dags/invoices/runs/${encodeURIComponent(runId)}`,
    );
    await look("failed");

    await tab().getByRole("searchbox").fill(" 0412.CSV ");
    await click("button", "Search");
    await expect.poll(idsShown, PATIENT).toEqual([29]);
    await press("Withdraw all that match", "1 event will be withdrawn.", "1 event was withdrawn.", HOSTILE);
    await shows("#events", "No failed events match.");

    await page.goBack();
    await expect.poll(idsShown, PATIENT).toEqual([30]);
    await tab().getByLabel("Choose event 30").check();
    await press("Replay 1 chosen", "1 event will be queued again.", "1 event was queued again.");
    await shop.operator.settle();
    expect([29, 30].map((id) => shop.operator.timesConsumed("invoices", id))).toEqual([1, 2]);

    await click("link", "Dismissed (1)");
    await shows("#events", `Note: ${HOSTILE}`);
    await press("Undo all", "1 event will be put back.", "1 event was put back.");
    await shows("#fates", "Failed (1)");
    expect(await shop.db.column("SELECT owner FROM log WHERE event LIKE 'asset_link%'")).toHaveLength(3);
  });

  test("it follows the switch, and delivers what came during a pause", async () => {
    await shop.operator.pause("load_orders");
    await shop.operator.restart({});
    await shop.operator.createRuns();
    const event = await shop.operator.emit("orders");
    await open("load_orders");
    await shows("h1", /^This Dag is paused.$/);
    expect([await idsShown(), await buttons()]).toEqual([[event], ["Deliver all", "Withdraw all"]]);
    expect(await textOf("main")).not.toMatch(/airflow[ -]/);
    await look("paused");

    await page.locator('[data-scope="switch"][data-part="control"]').first().click();
    await refreshesTo("h1", /^(?!This Dag is paused)/);
    await press("Deliver all", "1 event will be queued.", "1 event was queued.");
    await shop.operator.settle();
    expect(shop.operator.timesConsumed("load_orders", event)).toBe(1);
    await refreshesTo("h1", /^This Dag is waiting for an event on orders.$/);
    await refreshesTo("#events", /No (paused|waiting) events./);
  });

  test("a backlog has one count, its oldest event can be reached, and Reload keeps the place", async () => {
    const first = await shop.operator.emit("clicks", { producer: "producer", map_index: 3 });
    await shop.operator.createRuns();
    const extras = Array.from({ length: 620 }, (_, row) => ({
      row,
      path: `s3://${"long/".repeat(100)}end-${row}`,
    }));
    await shop.operator.act("emit_burst", { asset: "clicks", extras });
    await open("sessions");
    await shows("#fates", /Waiting \(620\)\s+Running \(1\)/);
    await shows(".assets", /\s620\s/);
    await shows("#summary", "as its max_active_runs allows, which is 1.");
    await shows(
      "dl",
      /Runs on\s+s3:.*Timetable\s+Asset or 0 0 29 2 \*, next at \d{4}-02-29.*up to 10000 events/s,
    );

    await tab().locator(".events summary").first().click();
    await shows(".events pre", "/end-619");
    await look("backlog");
    for (const width of [800, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      expect(
        await tab()
          .locator("html")
          .evaluate((html) => html.scrollWidth - html.clientWidth),
      ).toBe(0);
    }

    for (let older = 1; older < 25; older++) {
      // A real click takes a second, for Airflow's page to stand still.
      await tab().locator("#events footer a").last().dispatchEvent("click");
      await tab()
        .locator(`input[value="${first + 620 - 25 * older}"]`)
        .waitFor({ state: "attached" });
    }
    await page.reload();
    await expect.poll(async () => (await idsShown()).at(-1), PATIENT).toBe(first + 1);

    await click("link", "Running (1)");
    await click("link", "producer.emit [3]");
    await page.waitForURL(`${server.url}/dags/producer/runs/a_run/tasks/emit/mapped/3`);
    await page.goBack();
    await expect.poll(idsShown, PATIENT).toEqual([first]);
  });

  test("it has the UI's time zone and theme, shows payloads as text, and says that some events are hidden", async () => {
    await shop.operator.emit("orders", { producer: "old_producer" });
    await shop.operator.act("delete_dag", { dag_id: "old_producer" });
    await open("daily_report");
    await shows("h1", /^This Dag is waiting for an event on refunds.$/);
    await shows("dl", "orders and refunds");
    expect((await textOf("#summary")).includes("Some events are hidden")).toBe(version >= "3.3.2");
    await shows(".events", HOSTILE);
    expect(await tab().locator("html").innerHTML()).not.toContain("hunter2");
    await look("hidden");

    await page.evaluate(() => localStorage.setItem("timezone", '"Asia/Kolkata"'));
    const time = tab()
      .locator(".events tr", { has: tab().getByLabel("Choose event 28") })
      .locator("time");
    const inIndia = new Date(Date.parse(await time.getAttribute("datetime")) + 330 * 60_000)
      .toISOString()
      .slice(0, 19);
    await expect.poll(() => time.innerText(), PATIENT).toBe(inIndia.replace("T", " "));
    for (const name of ["since", "until"])
      await tab()
        .locator(`[name=${name}]`)
        .evaluate((input: HTMLInputElement, value) => (input.value = value), inIndia);
    await tab().getByRole("searchbox").fill("onerror");
    await click("button", "Search");
    await expect.poll(idsShown, PATIENT).toEqual([28]);

    await page.emulateMedia({ colorScheme: "dark" });
    await tab().locator("html.dark").waitFor();
  });

  test.runIf(version >= "3.2")(
    "a partition says what it lacks, and gets no button that would be refused",
    async () => {
      const emit = (asset: string, partition_key: string) =>
        shop.operator.emit(asset, { partition_key, producer: "producer" });
      for (const asset of ["pa", "pb"]) await emit(asset, "2026-03-01");
      await shop.operator.createRuns();
      await shop.operator.act("end_runs", { failing: ["by_day"] });
      await emit("pb", "2026-03-02");
      await open("by_day");
      await shows("#summary", "Partition 2026-03-02 is waiting for an event on pa.");
      await shows("#events", /open its run and clear it.*key 2026-03-01/s);
      expect(await buttons()).toEqual(["Withdraw all"]);
      await look("partition");
      await click("link", "Waiting (1)");
      await shows("#events", "key 2026-03-02");
      expect(await buttons()).toEqual([]);
    },
  );

  test.runIf(engine !== "sqlite")("it says that the database is down, and comes back by itself", async () => {
    await open("invoices");
    relay.cut();
    await refreshesTo("#summary", /database.*keeps trying/);
    await page.frames()[1].evaluate(() => void setTimeout(() => location.reload()));
    await tab().locator("#events").waitFor({ state: "detached" });
    await shows("#summary", /database.*keeps trying/);
    await look("down");
    relay.mend();
    await refreshesTo("main", /1 event has failed.*orders-0412/s);
  });

  test("a banner gives the cause when the plugin is not at work", async () => {
    await open("invoices");
    expect(await tab().locator(".banner").count()).toBe(0);
    await shop.db.query("UPDATE asset_link_scheduler SET noted_at = '2026-01-01 00:00:00.000000'");
    await refreshesTo("#summary", "No scheduler has used the plugin for over a minute.");
    await uninstall(shop.url);
    await refreshesTo("#summary", "The plugin's routines are missing");
    await refreshesTo("#events", "Replay needs the plugin's routines.");
    await look("uninstalled");
    await migrate(shop.url);
    await refreshesTo("#summary", "No scheduler has used the plugin yet.");
    await shop.operator.restart({});
    await shop.operator.createRuns();
  });

  test("each user gets the buttons that they may use, and a refusal is a sentence", async () => {
    await shop.operator.emit("orders");
    await shop.operator.createRuns();
    await shop.operator.act("end_runs", { failing: ["invoices"] });
    for (const [username, offered] of Object.entries({ viewer: [], user: ["Replay all"] })) {
      await become(username);
      await open("invoices");
      await shows("#events", "You lack the right to use Withdraw.");
      expect(await buttons()).toEqual(offered);
    }

    if (auth === "FAB") {
      // Its own Viewer and User lack "can read on Plugins", without which Airflow's UI shows no plugin's tab.
      await become("plain_viewer");
      const refused = page.waitForResponse((answer) => answer.url().includes("/api/v2/plugins"));
      await page.goto(`${server.url}/dags/invoices`);
      expect((await refused).status()).toBe(403);
    }

    const { token, tab: visit } = await server.signIn("viewer");
    expect(await visit("no_such_dag")).toMatchObject({
      status: 404,
      text: expect.stringContaining("<p class"),
    });
    const refusals = { [expired(token)]: "Your session has ended.", nonsense: "You may not see this." };
    for (const [value, sentence] of Object.entries(refusals)) {
      await page.goto(`${server.url}/asset-link/api/openapi.json`);
      await page.evaluate((stored) => localStorage.setItem("token", stored), value);
      await useToken(value);
      await page.goto(`${server.url}/asset-link/dags/invoices`);
      expect(await page.getByRole("alert").innerText()).toContain(sentence);
    }
  });
}

for (const version of releases)
  for (const setting of SETTINGS)
    describe.runIf(version >= "3.1" && isChosen(version, setting.usual))(
      `Airflow ${version}, ${setting.auth} auth, at ${setting.prefix}/`,
      () => testTab(version, setting),
    );
