// Drivers would round 1.5 or take "no" for true, and the routines could not tell.
import { AssetLinkError, ErrorCode } from "../errors.js";

export type Id = number | bigint;

export function requireInteger(name: string, value: Id): Id {
  const fits = typeof value === "bigint" ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
  if (!fits) throw new AssetLinkError(ErrorCode.BadArgument, `${name} must be a 64-bit integer`);
  return value;
}

export function requireBoolean(name: string, value: boolean): boolean {
  if (typeof value !== "boolean")
    throw new AssetLinkError(ErrorCode.BadArgument, `${name} must be true or false`);
  return value;
}

export function requireBetween(name: string, value: number, least: number, most: number): number {
  if (!(value >= least && value <= most)) {
    throw new AssetLinkError(ErrorCode.BadArgument, `${name} must be from ${least} to ${most}`);
  }
  return value;
}
