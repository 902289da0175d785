// Tests on real releases are slow, so each runs everywhere only at full size.
import { describe, test } from "vitest";
import type { Engine } from "../../support/connection.js";
import { engine } from "../../support/context.js";
import { fullSize, releases } from "./selection.js";

type Engines = Engine | readonly Engine[];

export const SERVERS = ["postgres", "mysql"] as const;

/** `usual` pairs releases with the engines that run them by default. */
export function isChosen(version: string, usual: Record<string, Engines> = {}) {
  return isChosenEngine(usual[version]);
}

/** Whether a test that by default runs on the engine `usual` runs on this one. With none, it runs only at full size. */
export function isChosenEngine(usual?: Engines) {
  return fullSize || [usual].flat().includes(engine);
}

/** By default a release that is named here takes one engine, and any other takes them all. */
const USUAL_ENGINE = { "3.0.6": "sqlite", "3.1.8": "mysql", "3.3.2": "postgres", "3.4.0": "postgres" };

/** Declares a suite for each release. */
export function describeReleases(body: (version: string) => void, applies = (_version: string) => true) {
  for (const version of releases) {
    const isWanted = isChosenEngine(USUAL_ENGINE[version] ?? engine) && applies(version);
    describe.runIf(isWanted)(`Airflow ${version}`, () => body(version));
  }
}

/** Declares a test for each release. */
export function slowTest(
  name: string,
  { usual = {} as Record<string, Engines>, applies = (_version: string) => true },
  body: (version: string) => Promise<void>,
) {
  for (const version of releases) {
    test.runIf(isChosen(version, usual) && applies(version))(`Airflow ${version}: ${name}`, () =>
      body(version),
    );
  }
}
