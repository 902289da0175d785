// What main.ts was asked to run.
export const releases = (process.env.ASSET_LINK_TEST_RELEASES ?? "3.1.8").split(",");
export const fullSize = Boolean(process.env.ASSET_LINK_TEST_FULL);
