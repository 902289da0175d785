// Bars for time and memory, before and after, at the largest size up to 50,000 events.
import { ENGINE_NAMES, figure } from "./report.js";

const SIDES = [
  { side: "before", colour: "#9aa3ad" },
  { side: "after", colour: "#1f6feb" },
];

function panel(rows, left: number, title: string, key: string, unit: string) {
  const longest = Math.max(...rows.flatMap((row) => SIDES.map(({ side }) => row[side][key])));
  const bars = rows.flatMap((row, index) =>
    SIDES.map(({ side, colour }, place) => {
      const [value, top] = [row[side][key], 70 + index * 52 + place * 20];
      const width = Math.max(1, Math.round((value / longest) * 200));
      return `<rect x="${left}" y="${top}" width="${width}" height="17" fill="${colour}"/>
<text x="${left + width + 6}" y="${top + 13}">${figure(Number(value.toFixed(2)))} ${unit} ${side}</text>`;
    }),
  );
  return [`<text x="${left}" y="58" font-weight="bold">${title}</text>`, ...bars].join("\n");
}

export function drawChart(linking) {
  const events = Math.max(0, ...linking.map((row) => row.events).filter((count) => count <= 50_000));
  const rows = linking.filter((row) => row.events === events);
  const names = rows.map(
    (row, index) => `<text x="16" y="${93 + index * 52}">${ENGINE_NAMES[row.engine]}</text>`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="${80 + rows.length * 52}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="16" y="26" font-size="15" font-weight="bold">Linking ${figure(events)} events to a run. Before: ${rows[0]?.against ?? "not run"}</text>
${names.join("\n")}
${panel(rows, 110, "Time", "seconds", "s")}
${panel(rows, 430, "Client memory added (RSS)", "rssMb", "MB")}
</svg>
`;
}
