import { defineConfig } from "vitest/config";
import { engineProjects } from "./test/support/projects.js";

const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    // On two cores. Many of these tests wait for a lock or the clock.
    maxWorkers: 3,
    projects: [
      { test: { ...timeouts, name: "package", include: ["test/package/**/*.test.ts"] } },
      ...engineProjects((engine) => ({
        ...timeouts,
        include: ["test/matrix/**/*.test.ts"],
        exclude: engine === "sqlite" ? ["test/matrix/tls.test.ts"] : [],
      })),
    ],
  },
});
