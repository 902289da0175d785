// Real Airflow releases, installed from PyPI with uv and cached.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { cacheDirectory, condaBin, findProgram, output, projectRoot } from "../../support/programs.js";

/** Dependencies are held at what PyPI offered on `asOf`, just after the release. */
export const RELEASES = {
  // On the oldest Python that the plugin claims.
  "3.0.6": { asOf: "2025-08-31", python: "3.9" },
  "3.1.8": { asOf: "2026-03-13" },
  "3.2.2": { asOf: "2026-05-31" },
  "3.3.0": { asOf: "2026-07-08" },
  "3.3.2": { asOf: "2026-09-19" },
  "3.4.0": { asOf: "2026-11-08" },
  // The Task SDK that it asks for is not on PyPI.
  "3.4.1": { asOf: "2026-12-13", override: "apache-airflow-task-sdk==1.4.0" },
};

/** Releases that only one test installs. */
const OTHER_RELEASES = {
  "3.0.0": { asOf: "2025-04-24" },
  "3.0.4": { asOf: "2025-08-10" },
  "3.1.0": { asOf: "2025-09-27" },
  "3.2.0": { asOf: "2026-04-09" },
};

/** Of each minor release. */
export const FIRST_AND_LAST_PATCHES = [...Object.keys(RELEASES), "3.0.0", "3.1.0", "3.2.0"].sort();

/** conda-forge's builds are optimized, and start Airflow a third sooner. One has Debian 12's SQLite, and one the newest. */
const PYTHONS = { "3.9": ["python=3.9"], "3.11": ["python=3.11", "libsqlite=3.40"] };

const DRIVERS = ["psycopg2-binary", "psycopg[binary]", "asyncpg", "mysqlclient", "pymysql", "aiomysql"];

/** A release that is not listed is newer than these, and takes today's dependencies. */
const settingsOf = (version: string) => ({
  python: "3.11",
  ...(RELEASES[version] ?? OTHER_RELEASES[version]),
});
const environmentOf = (version: string) =>
  cacheDirectory("airflow", `${version}-${settingsOf(version).python}`);

export const shapeOf = (version: string) => version.split(".").slice(0, 2).join(".");

/** The installed `airflow` directory. */
export function packageOf(version: string) {
  return join(environmentOf(version), `lib/python${settingsOf(version).python}/site-packages/airflow`);
}

/** Before 3.4, Airflow imports mysqlclient whatever the URL names, and PyPI has no Linux wheel of it. */
function mysqlclientBuildFlags() {
  const prefix = dirname(condaBin("mariadb-connector-c", ["mariadb-connector-c"]));
  return {
    MYSQLCLIENT_CFLAGS: `-I${prefix}/include/mariadb`,
    MYSQLCLIENT_LDFLAGS: `-L${prefix}/lib/mariadb -lmariadb -Wl,-rpath,${prefix}/lib/mariadb:${prefix}/lib`,
  };
}

const uvProgram = () => findProgram("uv") ?? join(condaBin("uv", ["uv"]), "uv");

export function uv(...args: string[]) {
  execFileSync(uvProgram(), ["--quiet", "--native-tls", ...args], {
    stdio: ["ignore", "inherit", "inherit"],
  });
}

export function installPlugin(target: string, checkout = projectRoot) {
  uv("pip", "install", "--reinstall", "--target", target, join(checkout, "clients/airflow"));
}

/** 3.4.1 imports one name that Task SDK 1.4.0 lacks. Only the triggerer calls it, and only teams need it. */
function completeOlderSdk(version: string) {
  const module = join(packageOf(version), "sdk/execution_time/context.py");
  // Written anew, because uv links the file to its cache, which 3.4.0 shares.
  const source = readFileSync(module, "utf8");
  rmSync(module);
  writeFileSync(module, `${source}\nset_current_team_name = lambda name: None\n`);
}

const marker = (version: string) => join(environmentOf(version), "installed");

export function isInstalled(version: string) {
  return existsSync(marker(version));
}

/** Returns the bin directory of the release's virtual environment. */
export function installRelease(version: string) {
  const environment = environmentOf(version);
  if (!isInstalled(version)) {
    console.error(`Installing Airflow ${version} into ${environment}`);
    Object.assign(process.env, mysqlclientBuildFlags());
    const release = settingsOf(version);
    const python = join(condaBin(`python-${release.python}`, PYTHONS[release.python]), "python");
    uv("venv", "--clear", "--python", python, environment);
    // Providers ask for the apache-airflow metapackage, which holds no code and can lag behind the core.
    const overrides = join(environment, "overrides.txt");
    writeFileSync(overrides, `apache-airflow; python_version < '0'\n${release.override ?? ""}`);
    const pins = [
      ...(release.asOf ? ["--exclude-newer", release.asOf] : []),
      ...(version >= "3.4" ? ["--override", overrides] : []),
    ];
    uv(
      "pip",
      "install",
      "--python",
      environment,
      ...pins,
      `apache-airflow-core==${version}`,
      "gunicorn",
      "statsd",
      ...DRIVERS,
    );
    if (version === "3.4.1") completeOlderSdk(version);
    writeFileSync(marker(version), "");
  }
  return join(environment, "bin");
}

/** A directory for PYTHONPATH that adds a provider. In the release's own environment it would change every test. */
export function installProvider(version: string, provider: string) {
  const environment = environmentOf(version);
  const target = join(environment, "providers", provider);
  if (!existsSync(join(target, "installed"))) {
    const pins = [
      "--exclude-newer",
      settingsOf(version).asOf,
      "--override",
      join(environment, "overrides.txt"),
    ];
    const install = ["pip", "install", "--python", environment];
    const wanted = [`apache-airflow-core==${version}`, `apache-airflow-providers-${provider}`];
    const plan = spawnSync(uvProgram(), ["--native-tls", ...install, "--dry-run", ...pins, ...wanted], {
      encoding: "utf8",
    });
    if (plan.status !== 0) throw new Error(plan.stderr);
    uv(...install, "--no-deps", "--target", target, ...plan.stderr.match(/(?<=^ \+ )\S+/gm));
    writeFileSync(join(target, "installed"), "");
  }
  return target;
}

export function sqlalchemyUrl(url: string) {
  return url.replace(/^postgres(ql)?:/, "postgresql+psycopg2:").replace(/^mysql:/, "mysql+pymysql:");
}

/** A release pointed at a database, with a home directory of its own. */
export function airflowOn(version: string, url: string) {
  const bin = installRelease(version);
  const home = mkdtempSync(join(tmpdir(), "asset-link-airflow-"));
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    AIRFLOW_HOME: home,
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: sqlalchemyUrl(url),
    AIRFLOW__CORE__LOAD_EXAMPLES: "False",
    // Without cached bytecode, Airflow takes three times as long to start.
    PYTHONDONTWRITEBYTECODE: "",
    PYTHONPYCACHEPREFIX: cacheDirectory("bytecode"),
  };
  const program =
    (name: string) =>
    (args: string[], options: { env?: object; input?: string } = {}) =>
      output(join(bin, name), args, { ...options, env: { ...env, ...options.env } });
  return {
    version,
    bin,
    home,
    env,
    cli: program("airflow"),
    python: program("python"),
    remove: () => rmSync(home, { recursive: true, force: true }),
  };
}
