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
    shape.rule !== "stock" && shape.rule,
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

function stepSections(steps) {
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

function largeRunSections(rows) {
  const of = (kind) => rows.filter((row) => row.kind === kind);
  const release = `Airflow ${rows[0]?.airflow}`;
  const growth = (side, limit = Infinity) =>
    side.growthMb === undefined ? "" : against(Math.round(side.growthMb), limit);
  const outcome = ({ seconds, watchedSeconds, tasks }) =>
    seconds
      ? `${figure(seconds)} s`
      : `Not within ${figure(watchedSeconds)} s; tasks: ${[...new Set<string>(tasks)].join(", ")}`;
  return [
    ...section(
      `From a burst of 50,000 events to the Dag callback, with three tasks: ${release} on PostgreSQL`,
      ["", "Time", "Scheduler's peak MB", "API server's peak MB", "A task's peak MB"],
      of("journey").flatMap(({ stock, plugin }) =>
        Object.entries<typeof stock>({ Stock: stock, Plugin: plugin }).map(([name, side]) => [
          name,
          outcome(side),
          ...[side.schedulerMb, side.apiServerMb, side.workerMb || null].map(megabytes),
        ]),
      ),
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
      `Other loads of a run's 50,000 events: ${release} on PostgreSQL`,
      [
        "Load",
        "Stock s",
        "Batches alone s",
        "Plugin s",
        "Stock grows MB",
        "Batches alone MB",
        "Plugin grows MB",
      ],
      of("other").map(({ name, stock, batchesAlone, plugin }) => [
        name,
        ...[stock, batchesAlone, plugin].map((side) => (side ? figure(side.seconds) : "")),
        ...[stock, batchesAlone, plugin].map((side) => growth(side ?? {})),
      ]),
    ),
  ];
}

export function writeReport({
  machine,
  versions,
  oldEvents,
  scheduler,
  step,
  largeRuns = [],
  linking,
  payload,
  history,
  inspection,
  fanout = [],
}) {
  const engines = Object.entries<string>(versions).map(
    ([engine, version]) => `${ENGINE_NAMES[engine]} ${version}`,
  );
  const old = figure(oldEvents);
  const parts = [
    "# Benchmark results",
    `Written by \`npm run bench\` on ${machine}, with ${engines.join(", ")}.`,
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
    ...stepSections(step),
    ...largeRunSections(largeRuns),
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
  ];
  return `${parts.join("\n\n")}\n`;
}
