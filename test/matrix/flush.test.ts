import { expect, onTestFinished, test } from "vitest";
import { callAndCommit } from "../support/callers.js";
import { engine } from "../support/context.js";
import { openAirflow } from "../support/fixture.js";
import { startServer } from "../support/servers.js";

test.runIf(engine === "mysql")("the server outlives a capped call after FLUSH TABLES", async () => {
  const server = await startServer(engine);
  onTestFinished(server.stop);
  const { db, add } = await openAirflow("3.3", { server: server.url });
  await add({ references: [{ asset: 1 }], runs: [{ id: 1, at: 1 }] });
  const call = () => callAndCommit(db, "capped", 1, 10, false, true, 3600);
  const before = await call();
  await db.query("FLUSH TABLES");
  expect(await call()).toEqual(before);
  await db.close();
});
