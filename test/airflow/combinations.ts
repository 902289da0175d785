// Tests that start real schedulers are slow, so each runs everywhere only at full size.
import { test } from "vitest";
import type { Engine } from "../support/connection.js";
import { engine } from "../support/context.js";
import { fullSize, releases } from "./selection.js";

/** `usual` pairs releases with the engine that runs them by default. */
export function isChosen(version: string, usual: Record<string, Engine>) {
  return fullSize || usual[version] === engine;
}

/** Declares a test for each release. */
export function slowTest(
  name: string,
  { usual = {} as Record<string, Engine>, applies = (_version: string) => true },
  body: (version: string) => Promise<void>,
) {
  for (const version of releases) {
    test.runIf(isChosen(version, usual) && applies(version))(`Airflow ${version}: ${name}`, () =>
      body(version),
    );
  }
}
