// Runs the very files that the docs link to. Needs uv or micromamba, Go, Java and Maven.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sqlalchemyUrl, uv } from "../airflow/support/releases.js";
import { pipeIntoClient } from "../support/client-programs.js";
import { engine } from "../support/context.js";
import { useAirflow } from "../support/fixture.js";
import { cacheDirectory, output, projectRoot, run } from "../support/programs.js";
import { numbered } from "../support/state.js";

const airflow = useAirflow("3.1");
const example = (path: string) => join(projectRoot, "clients", path);
const JDBC_DRIVERS = {
  postgres: "org.postgresql:postgresql:42.7.15",
  mysql: "com.mysql:mysql-connector-j:9.4.0",
};

/** Each prepares what its example needs, and returns a function that runs it. */
const EXAMPLES = {
  async Python(url: string) {
    const environment = cacheDirectory("python-example");
    uv("venv", "--allow-existing", "--python", "3.11", environment);
    uv("pip", "install", "--python", environment, "sqlalchemy>=2,<3", "psycopg2-binary", "pymysql[rsa]");
    return (id) => run(join(environment, "bin/python"), [example("python/link.py"), sqlalchemyUrl(url), id]);
  },

  async "the engine's own client"(url: string) {
    const script = readFileSync(example(engine === "postgres" ? "psql/link.sql" : "mysql/link.sql"), "utf8");
    return (id) =>
      pipeIntoClient(
        url,
        script,
        engine === "postgres" ? ["-v", `run=${id}`] : [`--init-command=SET @run = ${id}`],
      );
  },

  async Go(url: string) {
    const { username, password, host, pathname } = new URL(url);
    const target =
      engine === "postgres" ? ["pgx", url] : ["mysql", `${username}:${password}@tcp(${host})${pathname}`];
    return (id) => run("go", ["run", ".", ...target, id], { cwd: example("go") });
  },

  async Java(url: string) {
    const { protocol, username, password, host, pathname } = new URL(url);
    const copy = ["-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"];
    await output("mvn", [
      ...copy,
      `-Dartifact=${JDBC_DRIVERS[engine]}`,
      `-DoutputDirectory=${cacheDirectory("jdbc")}`,
    ]);
    const jdbc = `jdbc:${protocol}//${host}${pathname}?user=${username}&password=${password}`;
    return (id) => run("java", ["-cp", cacheDirectory("jdbc", "*"), example("java/Link.java"), jdbc, id]);
  },
};

test.each(engine === "sqlite" ? ["Python"] : Object.keys(EXAMPLES))(
  "%s links, repeats safely and shows a refusal",
  async (name) => {
    await airflow.load({ references: [{ asset: 1 }], events: numbered(1, 2, 3), runs: [{ id: 7, at: 2 }] });
    const link = await EXAMPLES[name](airflow.url);
    const numbers = ({ stdout, stderr }) => stdout.match(/\d+/g)?.slice(0, 2) ?? stderr;
    expect(numbers(await link("7"))).toEqual(["2", "2"]);
    expect(await airflow.links(7)).toEqual([1, 2]);
    expect(numbers(await link("7"))).toEqual(["0", "2"]);
    const refused = await link("404");
    expect([refused.status === 0, refused.stderr]).toEqual([
      false,
      expect.stringContaining("AL001: no Dag run has id 404"),
    ]);
  },
);
