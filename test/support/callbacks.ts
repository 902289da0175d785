// A waiting callback whose request has a placeholder for its events.
import type { Connection } from "./connection.js";

export const PLACEHOLDER = "0123456789abcdef";

export const callbacksOf = (shape: string) =>
  shape >= "3.2"
    ? { routine: "fill_callback", table: "callback", column: "data", id: "f".repeat(32) }
    : { routine: "fill_callback_request", table: "callback_request", column: "callback_data", id: 1 };

export function insertOfCallback(shape: string) {
  const { table, column, id } = callbacksOf(shape);
  return `INSERT INTO ${table} (id, ${column}) VALUES ('${id}', '{"request": "[${PLACEHOLDER}]"}')`;
}

export const addCallback = (db: Connection, shape: string) => db.query(insertOfCallback(shape));
