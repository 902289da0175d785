import { ENGINES } from "./connection.js";
import { mysqlBin, postgresBin } from "./programs.js";

function canGetServer(engine) {
  if (engine === "sqlite" || process.env[`ASSET_LINK_TEST_${engine.toUpperCase()}_URL`]) return true;
  try {
    return Boolean({ postgres: postgresBin, mysql: mysqlBin }[engine]());
  } catch (error) {
    if (process.env.CI) throw error;
    const warning = `\n${"!".repeat(80)}\n!! SKIPPED every ${engine} test: ${error.message}\n${"!".repeat(80)}`;
    console.error(warning);
    process.once("exit", () => console.error(warning));
    return false;
  }
}

/** One vitest project for each engine. */
export function engineProjects(optionsFor) {
  return ENGINES.filter(canGetServer).map((engine) => ({
    test: {
      ...optionsFor(engine),
      name: engine,
      provide: { engine },
      globalSetup: "test/support/global-setup.ts",
    },
  }));
}
