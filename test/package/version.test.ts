// pip leaves an installed package alone if the new one has the same version.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectRoot } from "../support/programs.js";

const read = (path: string) => readFileSync(join(projectRoot, path), "utf8");

test("these are this version's migrations; if not, raise the version and add it to versions.json", () => {
  const { version } = JSON.parse(read("package.json"));
  const shipped = createHash("sha256").update(read("migrations/SHA256SUMS")).digest("hex");
  expect(JSON.parse(read("test/package/versions.json"))[version]).toBe(shipped);
});
