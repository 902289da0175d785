import { setTimeout } from "node:timers/promises";

/** Polls until `check` returns something truthy, and returns that. */
export async function waitFor(what: string, check, seconds = 60, pauseMs = 20) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Gave up after ${seconds} s of waiting for ${what}`);
    await setTimeout(pauseMs);
  }
}
