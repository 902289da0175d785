// The Airflow provider as pip gets it: from a wheel, from a source archive, and from git.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { uv } from "../airflow/support/releases.js";
import { projectRoot } from "../support/programs.js";
import { scratch, snapshot } from "./snapshot.js";

const { version } = JSON.parse(readFileSync(join(projectRoot, "package.json"), "utf8"));

function built(kind: "--wheel" | "--sdist") {
  const directory = scratch();
  uv("build", kind, "--no-create-gitignore", "--out-dir", directory, join(projectRoot, "clients/airflow"));
  return join(directory, readdirSync(directory)[0]);
}

function contentsOf(folder: string) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

const SOURCES = {
  "a wheel": async () => built("--wheel"),
  "a source archive": async () => built("--sdist"),
  "a git URL": async () => `git+file://${await snapshot()}#subdirectory=clients/airflow`,
};

test.each(Object.keys(SOURCES))(
  "from %s, it has the npm package's version, and brings the SQL and no other package",
  { timeout: 300_000 },
  async (source) => {
    const target = scratch();
    uv("pip", "install", "--target", target, await SOURCES[source]());

    expect(readdirSync(target).filter((name) => !name.startsWith("."))).toEqual([
      "airflow_asset_link",
      `airflow_asset_link-${version}.dist-info`,
      "bin",
    ]);
    expect(readdirSync(join(target, "bin"))).toEqual(["airflow-asset-link"]);
    for (const folder of ["migrations", "sql"]) {
      expect(contentsOf(join(target, "airflow_asset_link", basename(folder)))).toEqual(
        contentsOf(join(projectRoot, folder)),
      );
    }
  },
);
