import { defineConfig } from "vitest/config";
import { engineProjects } from "../support/projects.js";

export default defineConfig({
  test: {
    fileParallelism: false,
    projects: engineProjects(() => ({
      include: ["test/clients/*.test.ts"],
      testTimeout: 600_000,
      hookTimeout: 120_000,
    })),
  },
});
