// The shape of sql/, which keeps it readable.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sectionsOf } from "../../src/db/template.js";
import { ENGINES } from "../support/connection.js";
import { projectRoot } from "../support/programs.js";

const files = readdirSync(join(projectRoot, "sql"), { recursive: true, encoding: "utf8" })
  .filter((path) => /\/.*\.sql$/.test(path))
  .map((path) => path.slice(0, -".sql".length));
const layerOf = (file: string) =>
  ENGINES.some((name) => file.startsWith(name)) ? "engine" : file.split("/")[0];
const fileOf = (section: string) => section.split(".")[0];

/** Every section, with those that its tags call. An engine's section stands for that of each engine. */
const sections = new Map(
  files.flatMap((file) =>
    [...sectionsOf("postgres", file)].map(([name, { body }]) => [
      `${file}.${name}`,
      { body, calls: [] as string[] },
    ]),
  ),
);
for (const [name, section] of sections) {
  const folders = layerOf(name) === "engine" ? [name.split("/")[0]] : ENGINES;
  section.calls = (section.body.replace(/^ *--.*/gm, "").match(/(?<=\{\{|=)[\w/.]+(?=\()/g) ?? [])
    .flatMap((called) => {
      if (!called.includes(".")) return [`${fileOf(name)}.${called}`];
      return called.includes("/") ? [called] : folders.map((folder) => `${folder}/${called}`);
    })
    .filter((called) => sections.has(called));
}

const usedBy = (file: string) =>
  new Set([...sections].flatMap(([name, { calls }]) => (fileOf(name) === file ? calls.map(fileOf) : [])));

test("no file uses itself by way of others", () => {
  const cleared = new Set<string>();
  const visit = (file: string, path: string[]) => {
    expect(path, `${[...path, file].join(" > ")} is a circle`).not.toContain(file);
    if (!cleared.has(file)) for (const used of usedBy(file)) if (used !== file) visit(used, [...path, file]);
    cleared.add(file);
  };
  for (const file of files) visit(file, []);
  expect(usedBy("model/owed")).toContain("model/mark");
});

test("a layer uses only the model and the engines' files, and a routine's own sections are its alone", () => {
  const strays = files.flatMap((file) =>
    [...usedBy(file)]
      .filter((used) => used !== file && !["model", "engine"].includes(layerOf(used)))
      .filter((used) => layerOf(used) !== "inspect" || layerOf(file) !== "inspect")
      .map((used) => `${file} uses ${used}`),
  );
  expect(strays).toEqual([]);
});

test("each file of sql/routines starts with its one procedure, and no other file has any", () => {
  for (const file of files.filter((each) => layerOf(each) !== "engine")) {
    const isProcedure = [...sectionsOf("postgres", file).values()].map(({ body }) =>
      /^(INLINE )?PROCEDURE/m.test(body),
    );
    expect(isProcedure, file).toEqual(
      isProcedure.map((_, place) => place === 0 && layerOf(file) === "routines"),
    );
  }
});

test("a section names no variable that it has not declared", () => {
  const undeclared = [...sections].flatMap(([name, { body }]) => {
    const code = body.replace(/--.*/g, "");
    if (/^(INLINE )?PROCEDURE/m.test(code)) return [];
    const declared = (code.match(/DECLARE\s[^;]*;/g) ?? []).join();
    return (code.match(/\b[vp]_[a-z]\w*/g) ?? [])
      .filter((word) => !declared.includes(word))
      .map((word) => `${name}: ${word}`);
  });
  expect(undeclared).toEqual([]);
});

test("the default rule can be read in six shared files, at most five levels deep", () => {
  const read = new Set<string>();
  const depthOf = (name: string) => {
    read.add(fileOf(name));
    return (
      1 +
      Math.max(
        0,
        ...sections
          .get(name)
          .calls.filter((each) => layerOf(each) !== "engine")
          .map(depthOf),
      )
    );
  };
  expect(depthOf("routines/link/unconsumed.asset_link_unconsumed")).toBeLessThanOrEqual(5);
  expect(read).toContain("model/owed");
  expect(read.size).toBeLessThanOrEqual(6);
});
