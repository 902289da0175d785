// The engine that this vitest project tests.
import { inject } from "vitest";
import type { Engine } from "./connection.js";

declare module "vitest" {
  interface ProvidedContext {
    engine: Engine;
    serverUrl: string;
  }
}

export const engine = inject("engine");
export const serverUrl = inject("serverUrl");
