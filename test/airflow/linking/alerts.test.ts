// The shipped alert rules, judged by Prometheus's own promtool.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { engine } from "../../support/context.js";
import { output } from "../../support/programs.js";
import { promtool, shipped } from "../support/exporters.js";

type Series = Record<string, string>;

// A sample each minute. The rules are judged at minute 40.
const steady = (value: number) => `${value}+0x40`;
const turning = (before: number | "_", after: number, minute = 20) =>
  `${`${before} `.repeat(minute)}${after}+0x${40 - minute}`;

const HEALTHY: Series = {
  active: steady(1),
  api_server_active: steady(1),
  standing_aside_linking: steady(0),
  standing_aside_callbacks: steady(0),
  wrong_options: steady(0),
  rule: steady(1),
  'events_waiting{dag_id="a"}': steady(3),
  'oldest_waiting_seconds{dag_id="a"}': steady(20),
};

const CASES: [what: string, changed: Series, firing: string[]][] = [
  ["all is well", {}, []],
  ["the plugin is gone", { active: "1 1" }, ["Absent"]],
  ["a routine is missing", { active: turning(1, 0) }, ["Inactive"]],
  ["it was, for a minute", { active: "1+0x37 0 1 1" }, []],
  ["the API server lacks its routine", { api_server_active: turning(1, 0) }, ["ApiServerInactive"]],
  [
    "two features stand aside",
    { standing_aside_linking: steady(1), standing_aside_callbacks: steady(2) },
    ["StandingAside feature=linking", "StandingAside feature=callbacks"],
  ],
  ["an option is wrong", { wrong_options: turning(0, 2) }, ["WrongOption"]],
  ["the setting is lost", { rule: turning(1, 0) }, ["RuleLost"]],
  ["it was never set", { rule: steady(0) }, []],
  ["Airflow became 3.4", { rule: turning(1, 2) }, []],
  [
    "an event grows old",
    { 'oldest_waiting_seconds{dag_id="b"}': "3000+60x40" },
    ["EventsWaitTooLong dag_id=b"],
  ],
  ["its Dag has drained", { 'oldest_waiting_seconds{dag_id="b"}': turning(9000, 0, 39) }, []],
  ["a backlog stays", { 'events_waiting{dag_id="b"}': steady(50_000) }, ["Backlog dag_id=b"]],
  ...["Failed", "Lost", "Paused"].map((fate): (typeof CASES)[number] => [
    `events are ${fate}`,
    {
      [`events_${fate.toLowerCase()}{dag_id="b"}`]: turning(0, 2),
      'dag_switched_off{dag_id="b"}': steady(0),
    },
    [`Events${fate} dag_id=b`],
  ]),
  [
    "a Dag is paused for good",
    Object.fromEntries([
      ['dag_switched_off{dag_id="b"}', steady(1)],
      ...["events_waiting", "oldest_waiting_seconds", "events_failed", "events_lost", "events_paused"].map(
        (name) => [`${name}{dag_id="b"}`, steady(20_003)],
      ),
    ]),
    [],
  ],
  [
    "stranded, by OpenTelemetry",
    { 'events_stranded_total{dag_id="b"}': turning("_", 9, 35) },
    ["EventsStranded dag_id=b"],
  ],
  ...["", "_total"].flatMap((suffix): typeof CASES => [
    [`first stranded${suffix}`, { [`events_stranded${suffix}`]: turning("_", 4999, 35) }, ["EventsStranded"]],
    [`stranded again${suffix}`, { [`events_stranded${suffix}`]: turning(2, 4, 35) }, ["EventsStranded"]],
    [`stranded long ago${suffix}`, { [`events_stranded${suffix}`]: turning("_", 2, 5) }, []],
    [`one failure${suffix}`, { [`failures${suffix}`]: turning(1, 2, 38) }, []],
    [`failures${suffix}`, { [`failures${suffix}`]: "0+2x40" }, ["Failing"]],
    [`fallbacks${suffix}`, { [`fallbacks${suffix}`]: "0+60x40" }, ["FallingBack"]],
  ]),
];

/** From "Backlog dag_id=b". */
const labelsOf = (alert: string) =>
  `{${`alertname=AssetLink${alert}`.replace(/=(\w+)/g, '="$1"').replace(" ", ",")}}`;

test.runIf(engine === "sqlite")("each alert fires for its own trouble, and for no other", async () => {
  const directory = mkdtempSync(join(tmpdir(), "asset-link-alerts-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const tests = CASES.map(([name, changed, firing]) => ({
    name,
    interval: "1m",
    input_series: Object.entries({ ...HEALTHY, ...changed }).map(([series, values]) => ({
      series: `airflow_asset_link_${series}`,
      values,
    })),
    promql_expr_test: [
      {
        expr: 'count by (alertname, dag_id, feature) (ALERTS{alertstate="firing"})',
        eval_time: "40m",
        exp_samples: firing.map((alert) => ({ labels: labelsOf(alert), value: 1 })),
      },
    ],
  }));
  const file = join(directory, "tests.yml");
  writeFileSync(file, JSON.stringify({ rule_files: [shipped("alerts.yml")], tests }));
  expect(await output(await promtool(), ["test", "rules", file])).toContain("SUCCESS");

  const fired = new Set(CASES.flatMap(([, , firing]) => firing.map((alert) => alert.split(" ")[0])));
  expect(fired).toEqual(
    new Set(readFileSync(shipped("alerts.yml"), "utf8").match(/(?<=alert: AssetLink)\w+/g)),
  );
});
