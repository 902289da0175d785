// Tests that start real schedulers are slow, so each runs everywhere only at full size.
import { test } from "vitest";
import type { Engine } from "../support/connection.js";
import { engine } from "../support/context.js";
import { fullSize, releases } from "./selection.js";

/** Declares a test for each release. `usual` pairs releases with the engine that runs them by default. */
export function slowTest(
  name: string,
  { usual = {} as Record<string, Engine>, applies = (_version: string) => true },
  body: (version: string) => Promise<void>,
) {
  for (const version of releases) {
    const chosen = fullSize || usual[version] === engine;
    test.runIf(chosen && applies(version))(`Airflow ${version}: ${name}`, () => body(version));
  }
}
