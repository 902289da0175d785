import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { output, projectRoot } from "../support/programs.js";

export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), "asset-link-consumer-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

/** A repository of today's files, committed or not. Packing there leaves alone the dist that other tests run. */
export async function snapshot() {
  const cwd = scratch();
  for (const path of [
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "README.md",
    "src",
    "sql",
    "migrations",
    "docs",
    "clients/airflow",
    ".gitignore",
  ]) {
    cpSync(join(projectRoot, path), join(cwd, path), { recursive: true });
  }
  await output("git", ["init", "--quiet"], { cwd });
  await output("git", ["add", "."], { cwd });
  await output(
    "git",
    ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--quiet", "-m", "Snapshot"],
    { cwd },
  );
  return cwd;
}
