import { defineConfig } from "vitest/config";
import { engineProjects } from "../support/projects.js";

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: engineProjects(() => ({
      include: ["test/airflow/**/*.test.ts"],
      testTimeout: 900_000,
      hookTimeout: 900_000,
    })),
  },
});
