// Airflow's PostgreSQL drivers are libpq, so a setting comes from where libpq would take it:
// the URL, then the service that it names, then a PG... variable.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { badUrl, portIn, readNamedFile, refuseOtherSecurityOptions } from "../../url.js";
import type { DatabaseUrl, UrlOptions } from "../dialect.js";

export type Settings = UrlOptions;

export interface Server {
  /** A name, an address or a socket's directory. A certificate must match it. */
  host: string;
  /** Where to connect. */
  address: string;
  port: number;
}

/** Each setting that we know, and its variable. */
const VARIABLES: Record<string, string | null> = {
  service: "PGSERVICE",
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  user: "PGUSER",
  password: "PGPASSWORD",
  dbname: "PGDATABASE",
  options: "PGOPTIONS",
  connect_timeout: "PGCONNECT_TIMEOUT",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslpassword: "PGSSLPASSWORD",
  sslcrl: "PGSSLCRL",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslcompression: null,
  sslsni: null,
  channel_binding: "PGCHANNELBINDING",
  gssencmode: "PGGSSENCMODE",
  require_auth: "PGREQUIREAUTH",
  requirepeer: "PGREQUIREPEER",
  requiressl: "PGREQUIRESSL",
  sslcertmode: "PGSSLCERTMODE",
  sslcrldir: "PGSSLCRLDIR",
};

/** Checks that our driver cannot make, and the values that ask for none. */
const BEYOND_THE_DRIVER: Record<string, string[]> = {
  channel_binding: ["disable", "prefer"],
  gssencmode: ["disable", "prefer"],
  require_auth: [],
  requirepeer: [],
  requiressl: ["0"],
  sslcertmode: ["allow"],
  sslcrldir: [],
};

// Where libpq looks depends on its build. These are the wheels' on PyPI.
const SOCKET_DIRECTORY = process.platform === "linux" ? "/var/run/postgresql" : "/tmp";
const SYSTEM_DIRECTORY = "/etc/postgresql-common";

type Entry = [name: string, value: string | undefined];

function readService(service: string): Entry[] {
  const { PGSERVICEFILE, PGSYSCONFDIR } = process.env;
  const files = [
    PGSERVICEFILE || join(homedir(), ".pg_service.conf"),
    join(PGSYSCONFDIR || SYSTEM_DIRECTORY, "pg_service.conf"),
  ];
  const sections = files
    .filter(existsSync)
    .flatMap((file) => readNamedFile("service", file).split(/^\s*\[/m));
  const section = sections.find((text) => text.startsWith(`${service}]`));
  if (!section) throw badUrl(`needs the service ${service}, which is in neither ${files.join(" nor ")}`);
  return [...section.matchAll(/^\s*(\w+)=(.*)/gm)].map(([, name = "", value]) => [name, value?.trimEnd()]);
}

/** SQLAlchemy turns `host=a:1&host=b:2` into libpq's two lists. */
function splitPorts(hosts = ""): Entry[] {
  const pairs = hosts.split(",").map((host) => /^([^:]*):(\d*)$/.exec(host)?.slice(1) ?? [host, ""]);
  return ["host", "port"].map((name, column) => {
    const values = pairs.map((pair) => pair[column]);
    return [name, values.some(Boolean) ? values.join() : undefined];
  });
}

export function settingsOf({ host, port, user, password, database, options }: DatabaseUrl): Settings {
  const service = options.get("service") ?? process.env.PGSERVICE;
  const weakestFirst: Entry[] = [
    ...Object.entries(VARIABLES).map(([name, variable]): Entry => [name, process.env[variable ?? ""]]),
    ...(service ? readService(service) : []),
    ...Object.entries({ host, port: port?.toString(), user, password, dbname: database }),
    ...options,
    ...splitPorts(options.get("host")),
  ];
  const settings = new Map(weakestFirst.filter((entry): entry is [string, string] => Boolean(entry[1])));

  refuseOtherSecurityOptions(settings, Object.keys(VARIABLES));
  for (const [name, harmless] of Object.entries(BEYOND_THE_DRIVER)) {
    const value = settings.get(name);
    if (value === undefined || harmless.includes(value)) continue;
    const isInherited = !options.has(name);
    // Both prove who the server is, and the URL has the last word on how.
    if (isInherited && name === "channel_binding" && options.get("sslmode") === "verify-full") continue;
    const source = isInherited ? ` (from ${VARIABLES[name]} or a service file)` : "";
    throw badUrl(
      `has ${name}=${value}${source}, which cannot be honoured; docs/reference/node-command.md says what can`,
    );
  }
  return settings;
}

/** In the order to try them. */
export function serversOf(settings: Settings): Server[] {
  const listed = (name: string): string[] => settings.get(name)?.split(",") ?? [];
  const [hosts, addresses, ports] = [listed("host"), listed("hostaddr"), listed("port")];
  const count = Math.max(hosts.length, addresses.length, 1);
  if (ports.length > 1 && ports.length !== count) throw badUrl("needs one port, or one for each host");

  return Array.from({ length: count }).flatMap((_, index) => {
    const port = portIn((ports[index] ?? ports[0]) || "5432");
    const named = hosts[index] || addresses[index];
    // Another build of libpq may keep the socket elsewhere, and then the same server is on localhost.
    const candidates = named ? [named] : [SOCKET_DIRECTORY, "localhost"];
    return candidates.map((host) => ({ host, address: addresses[index] || host, port }));
  });
}

export function choiceOf<Choice extends string>(
  settings: Settings,
  name: string,
  choices: readonly Choice[],
): Choice | undefined {
  const value = settings.get(name) as Choice | undefined;
  if (value === undefined || choices.includes(value)) return value;
  throw badUrl(`needs one of ${choices.join(", ")} for ${name}`);
}
