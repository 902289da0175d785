import { say } from "./catalogue.js";

export const ErrorCode = {
  NotFound: "AL001",
  BadArgument: "AL002",
  SchemaDoesNotFit: "AL003",
  RunDoesNotFit: "AL004",
  TransactionDoesNotFit: "AL005",
  NewerVersionInstalled: "AL006",
  NotInstalled: "AL007",
  CannotConnect: "AL008",
  MissingRight: "AL009",
  TimedOut: "AL010",
} as const;

export type ErrorCode = (typeof ErrorCode)[keyof typeof ErrorCode];

/** AL001 to AL005 are the routines' codes; the rest are the wrapper's. `cause` is the driver's error, if any. */
export class AssetLinkError extends Error {
  override readonly name = "AssetLinkError";
  readonly code: ErrorCode;
  /** Where `requeue` of all Dags stopped halfway: those whose events it had requeued. */
  declare readonly done?: string[];

  constructor(code: ErrorCode, message: string, cause?: unknown) {
    super(message.startsWith(code) ? message : `${code}: ${message}`, cause ? { cause } : {});
    this.code = code;
  }
}

export interface DriverError extends Error {
  code?: string;
  errno?: number;
  sqlState?: string;
}

export function isErrorCode(code: unknown): code is ErrorCode {
  return Object.values<unknown>(ErrorCode).includes(code);
}

/** One of the catalogue's errors, each of which starts with its code. */
export function refusal(name: string, values: object = {}, cause?: unknown): AssetLinkError {
  const message = say("errors", name, values);
  return new AssetLinkError(message.slice(0, 5) as ErrorCode, message, cause);
}

export function cannotConnect(place: string, cause: DriverError, remedy: string): AssetLinkError {
  // Node's error for a host with several addresses has a code and no message.
  const reason = cause.message || cause.code;
  return new AssetLinkError(
    ErrorCode.CannotConnect,
    `cannot connect to ${place}: ${reason}; ${remedy}`,
    cause,
  );
}

export function installerBusy(cause?: unknown): AssetLinkError {
  const message = "gave up waiting for another installer's lock; try again when it has finished";
  return new AssetLinkError(ErrorCode.TimedOut, message, cause);
}
