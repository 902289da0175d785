// The tab inside Airflow's own UI. ASSET_LINK_TEST_SCREENSHOTS names a directory for a picture of each state.
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findProgram } from "../../support/programs.js";
import { startApiServer } from "../support/api-server.js";
import { slowTest } from "../support/combinations.js";
import { deployShop, HOSTILE } from "../support/shop.js";

const HEADLINES = {
  load_orders: "This Dag is waiting for an event on orders.",
  producer: "This Dag is not scheduled on assets.",
  invoices: "This Dag is held back. The Dag is paused",
  daily_report: "This Dag is waiting for an event on refunds.",
};

slowTest(
  "the tab says what each Dag does, in both themes",
  { usual: { "3.3.2": "postgres" }, applies: (version) => version >= "3.1" },
  async (version) => {
    const deployment = await deployShop(version);
    onTestFinished(deployment.remove);
    await deployment.operator.pause("invoices");
    const server = await startApiServer(deployment, { plugin: true });
    const browser = await chromium.launch({
      executablePath: findProgram("chromium"),
      args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 1500, height: 900 } });
    const [tab, loaded] = [page.frameLocator("iframe"), new Set<string>()];
    page.on(
      "request",
      (request) => request.frame() !== page.mainFrame() && loaded.add(new URL(request.url()).pathname),
    );

    // The first visit signs in.
    await page.goto(server.url);
    await page.getByRole("link", { name: "Dags" }).first().waitFor();
    for (const [dag, headline] of Object.entries(HEADLINES)) {
      await deployment.operator.createRuns();
      await page.goto(`${server.url}/dags/${dag}`);
      await page.getByRole("link", { name: "Asset events" }).click();
      expect(await tab.locator("h1").innerText()).toContain(headline);
      for (const colorScheme of ["dark", "light"] as const) {
        await page.emulateMedia({ colorScheme });
        await tab.locator(colorScheme === "dark" ? "html.dark" : "html:not(.dark)").waitFor();
        const directory = process.env.ASSET_LINK_TEST_SCREENSHOTS;
        if (directory)
          await page.screenshot({
            path: join(directory, `${version}-${dag}-${colorScheme}.png`),
            animations: "disabled",
          });
      }
    }
    expect([...loaded]).toEqual(Object.keys(HEADLINES).map((dag) => `/asset-link/dags/${dag}`));

    expect(await tab.locator("table").last().innerText()).toContain(HOSTILE);
    await tab.getByRole("button", { name: "Copy" }).click();
    await tab.getByRole("button", { name: "Copied" }).waitFor();
    await tab.getByRole("link", { name: "producer.emit" }).first().click();
    await page.waitForURL("**/dags/producer/runs/a_run/tasks/emit");
  },
);
