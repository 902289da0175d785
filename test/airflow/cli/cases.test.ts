// The matrix's cases once more, with the Airflow command beside the Node one.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { split } from "shlex";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { installScript, migrate, status } from "../../../src/index.js";
import { createAccount, PLAIN_PASSWORD } from "../../support/accounts.js";
import { pipeIntoClient } from "../../support/client-programs.js";
import { engine, serverUrl } from "../../support/context.js";
import { freshAirflow, useAirflow } from "../../support/fixture.js";
import { compareWith, comparisons, withoutAges } from "../../support/inspection.js";
import { cli, projectRoot } from "../../support/programs.js";
import { hasHistory, installReleased, RELEASED } from "../../support/released.js";
import { freePort } from "../../support/servers.js";
import { addSlowTriggers, slowDown } from "../../support/slow-writes.js";
import { DAG, numbered } from "../../support/state.js";
import { twoSchemas } from "../../support/two-schemas.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deployEmpty, here, providePlugin } from "../support/deployment.js";
import { fullSize, releases } from "../support/selection.js";

/** The cases bring their own tables. A release brings its Python, SQLAlchemy and drivers. */
const USUAL = { "3.0.6": "sqlite", "3.4.0": "postgres" } as const;

/** The two commands run the same SQL, so by default the servers take only the cases in which a session matters. */
const takesAll = fullSize || engine === "sqlite";
const CASES = [
  "timeouts",
  "selection",
  ...(takesAll
    ? [
        "audit",
        "evidence",
        "explain",
        "explain-dag",
        "requeue",
        "dismiss",
        "before-clean",
        "former",
        "replay",
        "advice",
      ]
    : []),
];

const DRIVERS = {
  postgres: ["postgresql+psycopg2", "postgresql+psycopg"],
  mysql: ["mysql+pymysql", "mysql+mysqldb"],
};

for (const version of releases)
  describe.runIf(isChosen(version, USUAL))(`on Airflow ${version}`, () => declare(version));

function declare(version: string) {
  let deployment: Deployment;
  let send: (args: string[], env?: object) => Promise<{ status: number; stdout: string; stderr: string }>;

  beforeAll(async () => {
    deployment = await deployEmpty(version, serverUrl, "dags/single.py");
    providePlugin(deployment);
    // The Node command assumes no plugin.
    const settings = { plugin: true, options: { mode: "off" } };
    const { child, log } = deployment.start("python", [here("drivers/serve.py")], settings);
    const answers = createInterface(child.stdio[3] as Readable)[Symbol.asyncIterator]();
    // SQLAlchemy 1.4 has no psycopg 3.
    const drivers = DRIVERS[engine]?.slice(0, engine === "postgres" && version < "3.1" ? 1 : 2);
    let calls = 0;
    send = async (args, env = {}) => {
      const driver = drivers?.[calls++ % drivers.length];
      const named = args.map((arg) => arg.replace(/^--url=(postgres\w*|mysql):/, `--url=${driver}:`));
      child.stdin.write(`${JSON.stringify([named, env])}\n`);
      const { value } = await answers.next();
      if (!value) throw new Error(log().slice(-8000));
      return JSON.parse(value);
    };
    compareWith(send);
  });
  afterAll(() => deployment?.remove());

  for (const cases of CASES) {
    describe(cases, async () => {
      let before: number;
      beforeAll(() => void (before = comparisons));
      afterAll(() => expect(comparisons).toBeGreaterThan(before));
      await import(`${here(`../matrix/${cases}.test.ts`)}?on=${version.replaceAll(".", "-")}`);
    });
  }

  // The Node driver cannot do this.
  test.runIf(engine === "sqlite")("the timeout interrupts a statement that would never end", async () => {
    const airflow = await freshAirflow("3.4");
    await airflow.load({ references: [{ asset: 1 }], events: numbered(1) });
    await addSlowTriggers(airflow);
    await slowDown(airflow, 1e15);
    const { stdout } = await send([
      "dismiss",
      `--dag=${DAG}`,
      "--event=1",
      "--timeout=0.3",
      "--json",
      `--url=${airflow.url}`,
    ]);
    expect(JSON.parse(stdout)).toMatchObject({ error: { code: "AL010" } });
  });

  /** Returns what both printed. */
  async function expectAlike(url: string, line: string | string[], env = {}) {
    const args = [...(Array.isArray(line) ? line : line.split(" ")), `--url=${url}`];
    const [node, python] = await Promise.all([
      cli(args, env),
      send(args, { AIRFLOW__ASSET_LINK__MODE: "on", ...env }),
    ]);
    expect(withoutAges(python), args.join(" ")).toEqual(withoutAges(node));
    return node;
  }

  describe("the two commands print the same", () => {
    const airflow = useAirflow("3.3");
    const STATE = {
      references: [{ asset: 1 }, { alias: 1 }, { name: 2 }],
      events: [...numbered(1, 2, 3), { id: 4, extra: '{"é": 9007199254740993}' }, { id: 5, key: "k" }],
      runs: [
        { id: 1, at: 2, events: [2] },
        { id: 2, at: 3, created: 4.5, name: "\u001b[2J\u202eé" },
      ],
    };

    const FROM_EACH_ENGINE = [
      ["audit --dag c*,other --skip-dag oth*", 3],
      ["explain --dag consumer --json", 0],
      ["events --dag consumer --unlinked --extra --json", 0],
      ["requeue --dag consumer --uncertain --dry-run", 3],
    ];
    const LAYOUTS = [
      ["explain 2 3", 0],
      ["explain --dag consumer --run-id run-1 --no-include-backlog 2 --json", 0],
      ["explain --dag consumer", 0],
      ["events --dag consumer --unlinked --extra", 0],
      ["events 2 --json", 0],
      ["events 404", 1],
      ["requeue --all --uncertain --json", 2],
      ["status", 0],
      ["explain consumer -o json", 0],
      ["explain CONSUMER", 1],
      ["requeue --dag-id consumer --event 1-3 --dry-run", 3],
      ["audit -d consumer --kind SKIPPED --since 520W", 3],
    ];

    test.each([...FROM_EACH_ENGINE, ...(takesAll ? LAYOUTS : [])] as [string, number][])(
      "for %s",
      async (line, status) => {
        await airflow.load(STATE);
        expect((await expectAlike(airflow.url, line)).status).toBe(status);
      },
    );

    test("for a requeue that writes, under the rule that the plugin is given", async () => {
      const args = ["requeue", "--all", "--json", `--url=${airflow.url}`];
      const env = { AIRFLOW__ASSET_LINK__MODE: "on", AIRFLOW__ASSET_LINK__RULE: "unconsumed" };
      await airflow.load(STATE);
      const node = await cli(args, env);
      await airflow.load(STATE);
      expect(await send(args, env)).toEqual(node);
      expect(JSON.parse(node.stdout).dags).toMatchObject([{ dag_id: DAG, requeued: [1, 3] }]);
      expect((await expectAlike(airflow.url, "explain 2 1", env)).stdout).toContain(
        "unconsumed (catchup false",
      );
    });

    test.runIf(hasHistory).each(RELEASED)(
      "after each of the three installers has upgraded %s",
      async (release) => {
        const installers = [
          (url: string) => cli(["migrate", `--url=${url}`]),
          (url: string) => send(["migrate", `--url=${url}`]),
          (url: string) => pipeIntoClient(url, installScript(engine)),
        ];
        for (const install of installers) {
          const { url } = await freshAirflow("3.3", { install: false });
          await installReleased(url, release);
          expect(await install(url)).toMatchObject({ status: 0 });
          expect((await status(url)).ok).toBe(true);
        }
      },
    );

    test.runIf(takesAll)("every command in the README and the guide runs as it is written", async () => {
      const pages = ["README.md", ...readdirSync(join(projectRoot, "docs")).map((page) => `docs/${page}`)];
      const text = pages
        .filter((page) => page.endsWith(".md"))
        .map((page) => readFileSync(join(projectRoot, page), "utf8"));
      const commands = text.join("").match(/(?<=^ *airflow asset-link ).*?(?= +#|$)/gm);
      expect(commands).toContain("status");
      for (const command of commands) {
        await airflow.load(STATE);
        const { status, stderr } = await send([...split(command), `--url=${airflow.url}`]);
        expect([command, [0, 3].includes(status), stderr]).toEqual([command, true, ""]);
        await migrate(airflow.url);
      }
    });

    test("for the script, an install and its removal", async () => {
      const script = ["sql", `--dialect=${engine}`, ...(engine === "sqlite" ? [] : ['--schema=a"b`c'])];
      expect(await send(script)).toEqual(await cli(script));
      const { url } = await freshAirflow("3.3", { install: false });
      const both = (run) => async (line: string) => run([...line.split(" "), `--url=${url}`]);
      const printed = [[], []];
      for (const [side, run] of [both(cli), both(send)].entries())
        for (const line of ["migrate", "migrate", "status", "uninstall --dry-run", "uninstall", "uninstall"])
          printed[side].push(await run(line));
      expect(printed[1]).toEqual(printed[0]);
      expect(printed[1][2].stdout).toContain("Installed and ready");
    });

    test.runIf(engine !== "sqlite")(
      "for the URI of an Airflow connection, with its extras nested",
      async () => {
        await airflow.load(STATE);
        const extras = encodeURIComponent(
          JSON.stringify({ connect_timeout: 5, ...(engine === "mysql" && { ssl: {} }) }),
        );
        const uri = `${airflow.url.replace(/^postgresql/, "postgres")}?__extra__=${extras}`;
        expect((await send(["audit", "--url", uri])).status).toBe(3);
      },
    );

    test.runIf(hasHistory)("for an install that is old, damaged and out of the account's reach", async () => {
      const auditor = engine === "sqlite" ? undefined : await createAccount(PLAIN_PASSWORD);
      const old = await freshAirflow("3.4", { install: false });
      await installReleased(old.url);
      await old.db.query("UPDATE alembic_version SET version_num = 'feedface'");
      await old.db.query(
        auditor ? "DROP PROCEDURE asset_link_queue" : "DELETE FROM asset_link_statement WHERE step = 1",
      );
      await auditor?.grant(old, "read");
      for (const url of [old.url, auditor?.urlFor(old) ?? []].flat())
        expect((await expectAlike(url, "status --json")).status).toBe(3);
    });

    test.runIf(engine !== "sqlite")("in a schema that is not the connection's own", async () => {
      const { decoy, schema } = await twoSchemas();
      const listed = await expectAlike(decoy.url, ["events", "--dag", DAG, "--unlinked", "--schema", schema]);
      expect(listed.stdout).toMatch(/\n2\t/);
      expect((await expectAlike(decoy.url, "audit --schema nowhere")).stderr).toContain("AL003");
    });
  });

  test("on 3.0 an alias event is the plugin's to deliver, once it has its routines", async () => {
    const airflow = await freshAirflow("3.0", { install: false });
    await airflow.add({ references: [{ alias: 1 }], events: [{ id: 1, aliases: [1] }] });
    const args = ["requeue", "--dag", DAG, "--uncertain", "--dry-run", `--url=${airflow.url}`];
    const said = async (mode: string) =>
      (await send(args, { AIRFLOW__ASSET_LINK__MODE: mode, AIRFLOW__ASSET_LINK__RULE: "stock" })).stdout;
    expect(await said("on")).toContain("alias_ignored");
    await migrate(airflow.url);
    expect(await said("shadow")).toContain("alias_ignored");
    expect(await said("on")).toContain("its next run would get 1 event");
  });

  test.each([
    [["requeue", "--all", "--timeout", ""], "number of seconds"],
    [["requeue", "--dag", "a", "--dag", "b"], "only one"],
    [["requeue", "--dag", "a", "--event", "1,x"], "whole number"],
    [["audit", "--cert"], "unrecognized"],
    [["audit", "--ulr=postgresql://airflow:hunter2@db/airflow"], "unrecognized"],
    [["audit", "--url", "postgresql://airflow:hunter2@hunter2@db/airflow"], "%40"],
    [["audit", "--url", "airflow:hunter2@db"], "SQLAlchemy's"],
    [["audit", "--url", ""], "SQLAlchemy's"],
    [["explain", "1"], "give the run and the event"],
    [["link", "1"], "invalid choice"],
    [["explain", "a\0b"], "AL002"],
    [["explain", "--dag", "\udcff"], "AL002"],
    [["migrate", "--url", "sqlite:///\udcff"], "AL002"],
    [["uninstall", "--schema", "\udcff"], "AL002"],
    [["sql", "--dialect", "postgres", "--schema", "\udcff"], "AL002"],
    [["events", "9".repeat(5000)], "AL002"],
    [["dismiss", "-d", "a", "--event", "9".repeat(5000)], "AL002"],
    [[], "required"],
  ])("%j is wrong usage, said in one line with no password", async (args, complaint) => {
    const { status, stdout, stderr } = await send(args);
    expect([status, stdout, stderr]).toEqual([
      2,
      "",
      expect.stringMatching(`^asset-link: .*${complaint}.*\n$`),
    ]);
    expect(stderr).not.toContain("hunter2");
  });

  test("a wrong mode of the plugin's, and a database that is not there, are named", async () => {
    expect(await send(["audit"], { AIRFLOW__ASSET_LINK__MODE: "1h" })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("[asset_link] mode is '1h'"),
    });
    const host = `127.0.0.1:${await freePort()}`;
    const url =
      engine === "sqlite"
        ? `${deployment.url}.typo`
        : Object.assign(new URL(serverUrl), { host, password: "hunter2" }).href;
    const { status, stderr } = await send(["status", `--url=${url}`]);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^asset-link: AL008: cannot connect to .*\n$/),
    ]);
    expect(stderr).not.toContain("hunter2");
  });
}
