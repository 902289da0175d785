import { obtainServer, startPgBouncer } from "./servers.js";

export default async function provideServer(project) {
  const server = await obtainServer(project.name);
  const pooled = project.name === "postgres" && process.env.ASSET_LINK_TEST_PGBOUNCER;
  const pooler = pooled ? await startPgBouncer(server.url) : undefined;
  project.provide("serverUrl", pooler?.url ?? server.url);
  return async () => {
    await pooler?.stop();
    await server.stop();
  };
}
