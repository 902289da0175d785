// The other end of instruments/api_probe.py.
import type { ApiServer } from "./api-server.js";
import { inOneOrder } from "./varied-events.js";

export const probe = async (server: ApiServer, path: string) =>
  (await fetch(`${server.url}/probe/${path}`, { method: "POST" })).json();

/** Resolves to what the client got, and what that took of the server. */
export async function observe(server: ApiServer, request: () => Promise<Response>) {
  const logged = server.log().length;
  await probe(server, "take");
  const response = await request();
  const text = await response.text();
  const body = response.headers.get("content-type")?.includes("json") && text ? JSON.parse(text) : {};
  inOneOrder(body.dag_run?.consumed_asset_events ?? []);
  for (const event of body.asset_events ?? [])
    event.created_dagruns.sort((a, b) => a.run_id.localeCompare(b.run_id));
  const answer = {
    status: response.status,
    body,
    // JavaScript would round these.
    longNumbers: text.match(/(?<=:\s?)12345678901234567890/g)?.length,
    headers: ["content-type", "airflow-api-version"].map((name) => response.headers.get(name)),
    renewsToken: response.headers.has("refreshed-api-token"),
  };
  const log = () => server.log().slice(logged);
  return {
    answer,
    encoding: response.headers.get("content-encoding"),
    ...(await probe(server, "take")),
    log,
  };
}
