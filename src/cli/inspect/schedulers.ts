// The flags that say how the schedulers link, which the database does not show.
import { type Command, Option } from "commander";
import { DEFAULT_TIMEOUT_SECONDS, SCHEDULER_RULES, type SurveyOptions } from "../../inspect/survey.js";
import { DEFAULT_LOOKBACK_SECONDS } from "../../link/choose-rule.js";
import { wholeNumber } from "../options.js";

export function withSchedulersRule(command: Command): Command {
  const rule = "how the schedulers link before 3.4 (default: $AIRFLOW__ASSET_LINK__RULE, else stock)";
  const lookback = `their lookback under unconsumed (default: $AIRFLOW__ASSET_LINK__LOOKBACK_SECONDS, else ${DEFAULT_LOOKBACK_SECONDS})`;
  return command
    .addOption(new Option("--rule <rule>", rule).choices(SCHEDULER_RULES))
    .option("--lookback-seconds <n>", lookback, wholeNumber);
}

export function withTimeout(command: Command): Command {
  return command.option(
    "--timeout <seconds>",
    "for each statement; 0 is none",
    Number,
    DEFAULT_TIMEOUT_SECONDS,
  );
}

/** As the plugin reads it. */
function pluginOption(command: Command, name: string, valid: RegExp): string | undefined {
  const variable = `AIRFLOW__ASSET_LINK__${name}`;
  const value = process.env[variable]?.trim().toLowerCase() || undefined;
  if (value !== undefined && !valid.test(value)) command.error(`${variable} cannot be "${value}"`);
  return value;
}

/** Call it after `databaseUrl`, which settles the schema. */
export function surveyOptions(command: Command): SurveyOptions {
  const flags = command.opts<SurveyOptions & { timeout?: number }>();
  const pluginLinks = (pluginOption(command, "MODE", /./) ?? "on") === "on";
  const pluginsRule = (): SurveyOptions["rule"] =>
    pluginLinks && pluginOption(command, "RULE", /^(stock|unconsumed)$/) === "unconsumed"
      ? "unconsumed"
      : "stock";
  return {
    schema: flags.schema,
    rule: flags.rule ?? pluginsRule(),
    lookbackSeconds:
      flags.lookbackSeconds ??
      Number(pluginOption(command, "LOOKBACK_SECONDS", /^\d+$/) ?? DEFAULT_LOOKBACK_SECONDS),
    timeoutSeconds: flags.timeout,
  };
}
