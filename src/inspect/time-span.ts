// Reads the ends of a span of time. They stay text, because a Date would lose their microseconds.
import { refusal } from "../errors.js";

/** A Date; ISO 8601 text, which is UTC unless it has a zone; or an age such as `24h`. */
export type Time = Date | string;

/** Which end of its day a bare date means. */
type End = "start" | "end";

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/;
const AGE = /^(\d+) ?([SMHDW])$/;
const SECONDS_IN: Record<string, number> = { S: 1, M: 60, H: 3600, D: 86_400, W: 604_800 };

function parse(time: Time, end: End): [date: Date, microseconds?: string] {
  if (time instanceof Date) return [time];
  const text = String(time).trim().toUpperCase();
  const [, count, unit = ""] = AGE.exec(text) ?? [];
  if (count) return [new Date(Date.now() - Number(count) * 1000 * (SECONDS_IN[unit] ?? 0))];

  const [, day = "", minute, second = "00", fraction = "", zone = "Z"] = ISO.exec(text) ?? [];
  // Date takes 30 February for a day in March.
  if (new Date(day).toJSON()?.slice(0, 10) !== day) return [new Date(Number.NaN)];
  if (!minute) return end === "start" ? [new Date(day)] : [new Date(`${day}T23:59:59Z`), "999999"];
  const offset = zone.replace("UTC", "Z").replace(/^[+-]\d\d$/, "$&:00");
  return [new Date(`${day}T${minute}:${second}${offset}`), fraction.padEnd(6, "0").slice(0, 6)];
}

/** In the form that all three engines compare with their timestamps. */
export function utcText(name: string, time: Time, end: End): string {
  const [date, microseconds] = parse(time, end);
  if (!(date.getUTCFullYear() >= 1 && date.getUTCFullYear() <= 9999)) throw refusal("not_a_time", { name });
  const iso = date.toISOString();
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)}.${microseconds ?? `${iso.slice(20, 23)}000`}`;
}
