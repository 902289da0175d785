// Days drawn by seed, for tests that play them on a real scheduler.
import fc from "fast-check";

export const SEED = Number(process.env.ASSET_LINK_TEST_SEED ?? 1);

/** One kind of step, for `fc.oneof`. */
export const weighted = (weight: number, what: string, details = {}) => ({
  weight,
  arbitrary: fc.record({ what: fc.constant(what), ...details }),
});
