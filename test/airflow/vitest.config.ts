import { defineConfig } from "vitest/config";
import { engineProjects } from "../support/projects.js";

export default defineConfig({
  test: {
    // On two cores. Many of these tests wait for the clock, or for a process to end.
    maxWorkers: 3,
    projects: engineProjects(() => ({
      include: ["test/airflow/**/*.test.ts"],
      testTimeout: 900_000,
      hookTimeout: 900_000,
    })),
  },
});
