// The results as Markdown tables, with each target marked where it is missed.
export const ENGINE_NAMES = { sqlite: "SQLite", postgres: "PostgreSQL", mysql: "MySQL" };

export const figure = (value) =>
  value === null
    ? "not measured"
    : value.toLocaleString(
        "en",
        value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: value < 1 ? 2 : 3 },
      );

const against = (value, limit) => (value > limit ? `**${figure(value)}** (missed)` : figure(value));
const megabytes = (value) => (value === null ? figure(value) : value.toFixed(value < 10 ? 2 : 0));

function section(title: string, header: string[], rows: string[][]) {
  if (rows.length === 0) return [];
  const table = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return [`## ${title}`, table.join("\n")];
}

function limitOf(name: string, rival: string, engine: string) {
  if (rival === "window") return 3;
  if (rival === "floor") return name.startsWith("10 ") ? Infinity : /direct|alias/.test(name) ? 1.25 : 1.5;
  const tighter = {
    "10 events, direct": { sqlite: 0.02, postgres: 0.1, mysql: 1 },
    "10 events, alias": { sqlite: 0.05, postgres: 0.25 },
  };
  return tighter[name]?.[engine] ?? 1.5;
}

/** One row for each case and engine. Each cell is "without statistics / with". */
function historyRows(history, wanted, rivals: string[]) {
  const firsts = history.filter((row) => !row.statistics && wanted(row.name));
  const order = [...new Set(firsts.map((row) => row.name))];
  return firsts
    .toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name))
    .map(({ name, engine }) => {
      const pair = history
        .filter((row) => row.name === name && row.engine === engine)
        .map((row) => row.milliseconds);
      const cell = (rival, show) => (rival in pair[0] ? pair.map(show).join(" / ") : "");
      return [
        name.replace("history, ", ""),
        ENGINE_NAMES[engine],
        cell("ours", (times) => figure(times.ours)),
        ...rivals.flatMap((rival) => [
          cell(rival, (times) => figure(times[rival])),
          cell(rival, (times) => against(times.ours / times[rival], limitOf(name, rival, engine))),
        ]),
      ];
    });
}

function describeState(shape) {
  const kind = [
    shape.route,
    shape.catchup && "catchup",
    !shape.batched && "unbatched",
    shape.rule === "stock" && "`rule = stock`",
    shape.cap && "capped",
    shape.recent && "all in the last hour",
    shape.aliasedAssets > 1 && `of ${figure(shape.aliasedAssets)} assets`,
    shape.gauges && "gauges on",
    shape.first && "just installed",
  ];
  return [
    `${shape.release}, ${ENGINE_NAMES[shape.engine]}`,
    kind.filter(Boolean).join(", "),
    shape.history ? `${figure(shape.history)} in runs of ${figure(shape.eventsPerRun)}` : "0",
    `${shape.ready} of ${shape.consumers}`,
    ...[shape.backlog, shape.unrelated].map(figure),
    shape.statistics,
  ];
}

function stepSections(steps, capped) {
  const table = (title, rows) =>
    section(
      title,
      [
        "Airflow",
        "Dag",
        "Consumed events",
        "Dags ready",
        "New events",
        "Unrelated events",
        "Statistics",
        "Stock ms",
        "Plugin ms",
        "Plugin ÷ stock",
      ],
      rows.map((row) => [
        ...describeState(row),
        ...[row.stockMs, row.pluginMs].map(figure),
        against(row.pluginMs / row.stockMs, 1.1 + 10 / row.stockMs),
      ]),
    );
  const isDrawn = (row) => row.name.startsWith("seed");
  const byName = (a, b) => a.name.localeCompare(b.name, "en", { numeric: true });
  const unbatched = steps.filter((row) => row.name.startsWith("unbatched"));
  return [
    ...table("The scheduler's step, in chosen states", steps.filter((row) => !isDrawn(row)).toSorted(byName)),
    ...table(
      `The scheduler's step, in states drawn by ${steps.find(isDrawn)?.name.split(",")[0]}`,
      steps.filter(isDrawn).toSorted(byName),
    ),
    ...section(
      "A step that makes a run of 1,000 events under a cap",
      ["Airflow", "Route", "Behind 2,000 ms", "Behind 1,000,000 ms", "Times as long"],
      capped
        .filter((long) => long.backlog > 2000)
        .map((long) => {
          const isItsPair = (row) => ["engine", "release", "route"].every((key) => row[key] === long[key]);
          const short = capped.find((row) => row.backlog === 2000 && isItsPair(row));
          return [
            `${long.release}, ${ENGINE_NAMES[long.engine]}`,
            long.route,
            ...[short.pluginMs, long.pluginMs].map(figure),
            against(long.pluginMs / short.pluginMs, 2),
          ];
        }),
    ),
    ...section(
      "An unbatched step with the plugin, behind 50,000 queued events against behind 100",
      ["Engine", "Catchup", "Times as long", "More heap MB"],
      unbatched
        .filter((long) => long.backlog > 100)
        .map((long) => {
          const short = unbatched.find(
            (row) => row.backlog === 100 && row.engine === long.engine && row.catchup === long.catchup,
          );
          const more = Math.max(0, long.pluginHeapMb - short.pluginHeapMb);
          return [
            ENGINE_NAMES[long.engine],
            long.catchup ? "Yes" : "No",
            against(long.pluginMs / short.pluginMs, 3),
            against(more, 25),
          ];
        }),
    ),
  ];
}

function loopSection(rows) {
  return section(
    "The scheduler's whole loop, once a second for a minute",
    [
      "State",
      "Airflow",
      "Runs made",
      "Stock ms a loop",
      "Plugin ms a loop",
      "Plugin ÷ stock",
      "Slowest loop, stock / plugin ms",
    ],
    rows
      .toSorted((a, b) => a.name.localeCompare(b.name, "en"))
      .map(({ name, release, engine, runs, stock, plugin }) => [
        name,
        `${release}, ${ENGINE_NAMES[engine]}`,
        ...[runs, stock.meanMs, plugin.meanMs].map(figure),
        against(plugin.meanMs / stock.meanMs, Math.max(1.1, runs ? 0 : 1 + 1 / stock.meanMs)),
        `${figure(stock.slowestMs)} / ${figure(plugin.slowestMs)}`,
      ]),
  );
}

const TIMES_AS_FAST = {
  "A Dag callback": 15,
  "A task's inlet_events": 20,
  "The REST API's upstream events": 8,
};

function largeRunSections(rows) {
  const of = (kind) => rows.filter((row) => row.kind === kind);
  const release = `Airflow ${rows[0]?.airflow}`;
  const growth = (side, limit = Infinity) =>
    side.growthMb === undefined ? "" : against(Math.round(side.growthMb), limit);
  return [
    ...section(
      `From a burst to the last Dag callback, with three tasks: ${release} on PostgreSQL`,
      [
        "",
        "Events",
        "Events that arrived",
        "Runs",
        "Seconds",
        "Scheduler's peak MB",
        "API server's peak MB",
        "A task's peak MB",
      ],
      of("journey").map(({ name, events, seen, runs, seconds, peakMb }) => [
        name,
        ...[events, seen.callback?.events ?? 0, runs].map(figure),
        seconds === null ? "did not end" : figure(seconds),
        ...[peakMb.scheduler, peakMb.apiServer, peakMb.task].map(megabytes),
      ]),
    ),
    ...section(
      `One task's report of the events that it has emitted: stock ${release} on PostgreSQL. A worker waits 5 s`,
      ["Events", "Seconds"],
      of("producer").map(({ events, seconds }) => [events, seconds].map(figure)),
    ),
    ...section(
      `A task's start: the API server of ${release}`,
      ["Engine", "Events", "Stock ms", "Plugin ms", "Plugin ÷ stock", "Stock grows MB", "Plugin grows MB"],
      of("start").map(({ engine, events, stock, plugin }) => [
        ENGINE_NAMES[engine],
        ...[events, stock.seconds * 1000, plugin.seconds * 1000].map(figure),
        against(plugin.seconds / stock.seconds, events > 10 ? 1 / 20 : 1.1 + 0.01 / stock.seconds),
        growth(stock),
        growth(plugin, 100),
      ]),
    ),
    ...section(
      `Other loads of events: ${release}`,
      [
        "Load",
        "Engine",
        "Events",
        "Stock ms",
        "Plugin ms",
        "Plugin ÷ stock",
        "Stock grows MB",
        "Plugin grows MB",
      ],
      of("other")
        .toSorted((a, b) => a.name.localeCompare(b.name) || a.events - b.events)
        .map(({ name, engine, events, stock, plugin }) => [
          name,
          ENGINE_NAMES[engine],
          ...[events, stock.seconds * 1000, plugin.seconds * 1000].map(figure),
          against(plugin.seconds / stock.seconds, events > 10 ? 1 / (TIMES_AS_FAST[name] ?? 1) : 1.1),
          growth(stock),
          growth(plugin),
        ]),
    ),
  ];
}

function drainSection(drains) {
  const processes = {
    Scheduler: "scheduler",
    "API server": "apiServer",
    "Dag processor": "dagProcessor",
    Supervisor: "supervisor",
    Task: "task",
    Callback: "callback",
  };
  const limitOn = (process: string, dagId: string) =>
    ["scheduler", "apiServer"].includes(process) ? 30 : dagId === "serial" ? 150 : Infinity;
  return section(
    "A burst with no option set: each process's peak in MB above that of a run of ten events",
    [
      "Dag",
      "Airflow",
      "Events",
      "Runs",
      "Seconds",
      "Reached tasks",
      "Reached callbacks",
      "Repeats",
      ...Object.keys(processes),
    ],
    drains.map(
      ({
        name,
        dagId,
        airflow,
        engine,
        events,
        runs,
        seconds,
        seen: { read, callback },
        peakMb,
        smallPeakMb,
      }) => [
        name,
        `${airflow}, ${ENGINE_NAMES[engine]}`,
        ...[events, runs, seconds, read.events, callback.events, read.repeats + callback.repeats].map(figure),
        ...Object.values(processes).map((each) =>
          against(Math.round(peakMb[each] - smallPeakMb[each]), limitOn(each, dagId)),
        ),
      ],
    ),
  );
}

function requeueSection(writes) {
  const replayOf = ({ engine, name, statistics }) =>
    writes.find(
      (row) =>
        row.engine === engine &&
        row.statistics === statistics &&
        row.name === name.replace(" on", " --again on"),
    );
  return section(
    "Requeueing 10,000 events, against replaying them",
    ["Engine", "Command", "Statistics", "Requeue ms", "Replay ms", "Requeue ÷ replay"],
    writes
      .filter((row) => row.name.startsWith("requeue on") && replayOf(row))
      .map((row) => {
        const [requeue, replay] = [row, replayOf(row)].map(({ milliseconds }) => milliseconds.many);
        return [
          ENGINE_NAMES[row.engine],
          row.name,
          row.statistics ? "Yes" : "No",
          figure(requeue),
          figure(replay),
          against(requeue / replay, 2),
        ];
      }),
  );
}

function producingSections(rows) {
  const [aliases, crowds] = ["alias", "crowd"].map((kind) => rows.filter((row) => row.kind === kind));
  return [
    ...section(
      `One event through an alias, behind 100,000 earlier ones and behind none: the API server of Airflow ${aliases[0]?.airflow}`,
      ["Engine", "", "Behind none ms", "Behind 100,000 ms", "Ratio", "Grows MB"],
      aliases.flatMap(({ engine, stock, plugin }) =>
        [stock, plugin].map(({ behindNoneMs, behindAllMs, growthMb }, isPlugin) => [
          ENGINE_NAMES[engine],
          isPlugin ? "Plugin" : "Stock",
          ...[behindNoneMs, behindAllMs].map(figure),
          against(behindAllMs / behindNoneMs, isPlugin ? 1.2 : Infinity),
          figure(Math.round(growthMb)),
        ]),
      ),
    ),
    ...section(
      "300 producer tasks that finish together, beside a scheduler, on MySQL",
      [
        "Airflow",
        "At once",
        "Plugin in",
        "Tasks that failed",
        "Events written, of 540",
        "Deadlocks",
        "Reports sent again",
      ],
      crowds.flatMap(({ airflow, atOnce, stock, schedulerAlone, plugin }) =>
        Object.entries({ Neither: stock, Scheduler: schedulerAlone, "Scheduler and API server": plugin }).map(
          ([where, side]) => [
            airflow,
            figure(atOnce),
            where,
            against(side.failed, side === plugin ? 0 : Infinity),
            ...[side.events, side.deadlocks, side.askedAgain].map(figure),
          ],
        ),
      ),
    ),
  ];
}

export function writeReport({
  setups,
  oldEvents,
  scheduler,
  step,
  largeRuns = [],
  cappedStep = [],
  loop = [],
  drains = [],
  producing = [],
  linking,
  payload,
  history,
  inspection,
  fanout = [],
  explainDag = [],
  listing = [],
  page = [],
  recovery = [],
  writes = [],
}) {
  const suitesBySetup = new Map<string, string[]>();
  type Setup = { machine: string; version: string; versions: object };
  for (const [suite, { machine, version, versions }] of Object.entries<Setup>(setups)) {
    const engines = Object.entries(versions).map(([engine, version]) => `${ENGINE_NAMES[engine]} ${version}`);
    const setup = `version ${version}, on ${machine}, with ${engines.join(", ")}`;
    suitesBySetup.set(setup, [...(suitesBySetup.get(setup) ?? []), `\`${suite}\``]);
  }
  const old = figure(oldEvents);
  const parts = [
    "# Benchmark results",
    "Written by `npm run bench`.",
    [...suitesBySetup].map(([setup, suites]) => `- ${suites.join(", ")}: ${setup}.`).join("\n"),
    ...section(
      `A real scheduler ${scheduler[0]?.airflow}, stock and with the plugin: 50,000 events, run created on both sides`,
      [
        "Engine",
        "Stock s",
        "Plugin s",
        "Speed-up",
        "Stock peak RSS MB",
        "Plugin peak RSS MB",
        "Plugin, 10 events, MB",
      ],
      scheduler.map(({ engine, stock, plugin, tenEvents }) => [
        ENGINE_NAMES[engine],
        ...[stock.seconds, plugin.seconds, stock.seconds / plugin.seconds].map(figure),
        ...[stock, plugin, tenEvents].map((side) => megabytes(side.peakRssMb)),
      ]),
    ),
    ...stepSections(step, cappedStep),
    ...loopSection(loop),
    ...largeRunSections(largeRuns),
    ...drainSection(drains),
    ...requeueSection(writes),
    ...producingSections(producing),
    ...section(
      `Linking alone. Before: ${linking[0]?.against}. After: the wrapper, which leaves out creating the run`,
      [
        "Engine",
        "Events",
        "Before s",
        "After s",
        "Speed-up",
        "Heap before MB",
        "Heap after MB",
        "RSS before MB",
        "RSS after MB",
      ],
      linking.map(({ engine, events, before, after }) => [
        ENGINE_NAMES[engine],
        ...[events, before.seconds, after.seconds, before.seconds / after.seconds].map(figure),
        ...[before.heapMb, after.heapMb, before.rssMb, after.rssMb].map(megabytes),
      ]),
    ),
    ...section(
      "Payload size: the wrapper linking 10,000 events",
      ["Engine", "Payload bytes", "Heap MB", "RSS MB"],
      payload.map((row) => [
        ENGINE_NAMES[row.engine],
        figure(row.payloadBytes),
        megabytes(row.heapMb),
        megabytes(row.rssMb),
      ]),
    ),
    ...section(
      `Behind ${old} old events, without / with planner statistics`,
      ["Case", "Engine", "Ours ms", "Plain ms", "Ours ÷ plain", "Floor ms", "Ours ÷ floor"],
      historyRows(history, (name) => !name.startsWith("history"), ["plain", "floor"]),
    ),
    ...section(
      `A 10-event link behind ${old} old events and behind a tenth of that, without / with planner statistics`,
      ["Rule", "Engine", "Whole ms", "Tenth ms", "Whole ÷ tenth", "Window ms", "Whole ÷ window"],
      historyRows(history, (name) => name.startsWith("history"), ["tenth", "window"]),
    ),
    ...section(
      `\`audit\` over ${old} events and ${figure(oldEvents / 1000)} Dags, and \`events\` into a pipe`,
      [
        "Engine",
        "Audit s",
        "A tenth s",
        "Ratio",
        ...(inspection[0]?.listings ?? []).map(({ events }) => `Peak RSS MB, ${figure(events)} rows`),
      ],
      inspection.map(({ engine, auditMs, listings }) => [
        ENGINE_NAMES[engine],
        figure(auditMs.whole / 1000),
        figure(auditMs.tenth / 1000),
        against(auditMs.whole / auditMs.tenth, 12),
        ...listings.map((listing) => megabytes(listing.peakRssMb)),
      ]),
    ),
    ...section(
      "`audit` over the same 200,000 links, by consumers of one asset",
      ["Engine", "2 consumers s", "200 consumers s", "Ratio"],
      fanout.map(({ engine, auditMs: { few, many } }) => [
        ENGINE_NAMES[engine],
        figure(few / 1000),
        figure(many / 1000),
        against(many / few, 2),
      ]),
    ),
    ...section(
      `\`explain --dag\` behind 1,000 events and behind ${old}`,
      ["Engine", "Airflow", "Statistics", "Short history ms", "Long history ms", "Ratio"],
      explainDag.map(({ engine, name, statistics, milliseconds: { short, long } }) => [
        ENGINE_NAMES[engine],
        name,
        statistics ? "with" : "without",
        figure(short),
        figure(long),
        against(long / short, 2),
      ]),
    ),
    ...section(
      `\`events --dag\` with 1,000 events and with ${old}`,
      ["Engine", "Airflow and listing", "Short ms", "Long ms", "Ratio"],
      listing.map(({ engine, name, target, milliseconds: { short, long } }) => [
        ENGINE_NAMES[engine],
        name,
        figure(short),
        figure(long),
        against(long / short, target),
      ]),
    ),
    ...section(
      `A Dag's tab behind 1,000 events and behind ${old}, and a task's start while twenty tabs refresh`,
      [
        "Engine",
        "Airflow",
        "All delivered, ms",
        "Ratio",
        "All waiting, ms",
        "Ratio",
        "Start alone ms, median / worst",
        "Beside the readers",
      ],
      page.map(({ engine, name, shortMs, longMs, alone, besideReaders }) => [
        ENGINE_NAMES[engine],
        name,
        ...["delivered", "waiting"].flatMap((fate) => [
          `${figure(shortMs[fate])} / ${figure(longMs[fate])}`,
          against(longMs[fate] / shortMs[fate], 2),
        ]),
        ...[alone, besideReaders].map(({ median, worst }) => `${figure(median)} / ${figure(worst)}`),
      ]),
    ),
    ...section(
      "Among failed events, one is found and withdrawn and the rest are replayed, over HTTP: seconds",
      [
        "Engine",
        "Airflow",
        "Events",
        "The tab",
        "Search",
        "Its requests",
        "Withdraw",
        "Dry run",
        "Replay",
        "The tab again",
        "API server's growth, MB",
      ],
      recovery.map(({ engine, name, events, seconds, requests, growthMb }) => [
        ENGINE_NAMES[engine],
        name,
        ...[
          events,
          seconds.open,
          seconds.find,
          requests,
          seconds.withdraw,
          seconds.foresee,
          seconds.replay,
          seconds.reopen,
        ].map(figure),
        against(growthMb, 50),
      ]),
    ),
    ...section(
      "The commands that write, for some events and for ten times as many",
      ["Command", "Engine", "Statistics", "Events", "Their ms", "Ten times as many ms", "Ratio"],
      writes.map(({ engine, name, statistics, events, milliseconds: { few, many } }) => [
        name,
        ENGINE_NAMES[engine],
        statistics ? "with" : "without",
        ...[events, few, many].map(figure),
        against(many / few, 12),
      ]),
    ),
  ];
  return `${parts.join("\n\n")}\n`;
}
