// A vitest reporter that fails the run if some file had no test to run on any engine.
import type { Reporter, TestModule } from "vitest/node";

export default class EveryFile implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    const hasRun = (module: TestModule) =>
      [...module.children.allTests()].some((test) => test.result().state !== "skipped");
    const idle = new Set(modules.map(({ relativeModuleId }) => relativeModuleId));
    for (const module of modules.filter(hasRun)) idle.delete(module.relativeModuleId);
    if (idle.size === 0) return;
    console.error(
      `No test ran in these files; give each a usual release and engine:\n${[...idle].join("\n")}`,
    );
    process.exitCode = 1;
  }
}
