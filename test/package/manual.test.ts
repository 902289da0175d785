// Error messages and pages send the reader to other pages, which must be there.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { projectRoot } from "../support/programs.js";

const read = (path: string) => readFileSync(join(projectRoot, path), "utf8");
const filesIn = (folder: string, kind: RegExp) =>
  readdirSync(join(projectRoot, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => kind.test(file))
    .map((file) => join(folder, file));

function leadsNowhere(link: string) {
  const [path, anchor] = link.split("#");
  if (!existsSync(join(projectRoot, path))) return true;
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  return (
    Boolean(anchor) &&
    !read(path)
      .match(/(?<=^#+ ).*/gm)
      .map(anchorOf)
      .includes(anchor)
  );
}

test.each(["README.md", "CHANGELOG.md", ...filesIn("docs", /\.md$/)])(
  "every link in %s leads somewhere",
  (page) => {
    const links = read(page).match(/(?<=\]\()[^:)]+(?=\))/g) ?? [];
    const resolved = links.map((link) => (link.startsWith("#") ? page + link : join(dirname(page), link)));
    expect(resolved.filter(leadsNowhere)).toEqual([]);
  },
);

test("every page that the source names is there", () => {
  const sources = [...filesIn("src", /\.ts$/), ...filesIn("clients/airflow/src", /\.py$/)];
  const named = sources.flatMap((source) => read(source).match(/docs\/[\w/-]+\.md(#[\w-]+)?/g) ?? []);
  expect(named).toContain("docs/reference/grants.md");
  expect(named.filter(leadsNowhere)).toEqual([]);
});
