// Settings, where they take Airflow's own driver, and what we do if that differs.
// Server "named" has a certificate for localhost. "numbered" has one for 127.0.0.1, and on PostgreSQL only reads.
// In a setting, <name> stands for a value of the test's; see drivers.test.ts.

const CONN = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN";
const OLDER = "AIRFLOW__CORE__SQL_ALCHEMY_CONN";

/** `files` holds the text of each file that a setting names as <files>/name. */
interface Case {
  env: Record<string, string>;
  files?: Record<string, string>;
  airflow: string;
  /** The words of our refusal. */
  refused?: string;
}

const url = (text: string, airflow: string, { env = {}, ...rest }: Partial<Case> = {}): Case => ({
  env: { [CONN]: text, ...env },
  airflow,
  ...rest,
});

const NAMED = "postgresql+psycopg2://<login>@127.0.0.1:<named>";
const CONNECT_ARGS = { AIRFLOW__DATABASE__SQL_ALCHEMY_CONNECT_ARGS: "__main__.DEMANDS_TLS" };

const FINDING_THE_URL: Case[] = [
  {
    env: { [`${CONN}_CMD`]: `printf %s ${NAMED}/main`, DATABASE_URL: `${NAMED}/other` },
    airflow: "named main tls",
  },
  { env: { [`${CONN}_CMD`]: `sh -c 'printf "%s" $0/ma\\in' "${NAMED}"` }, airflow: "named main tls" },
  { env: { [`${CONN}_CMD`]: `printf %s ${NAMED}/$NAME`, NAME: "main" }, airflow: "fails" },
  { env: { [`${CONN}_CMD`]: "false", DATABASE_URL: `${NAMED}/other` }, airflow: "fails", refused: "_CMD" },
  url(`${NAMED}/main`, "named main tls", { env: { [`${CONN}_CMD`]: `printf %s ${NAMED}/other` } }),
  url("${SERVER}/$NAME", "named main tls", { env: { SERVER: NAMED, NAME: "${INNER}", INNER: "main" } }),
  url(`${NAMED}/main?application_name=$NOT_SET`, "named main tls"),
  { env: { [OLDER]: `${NAMED}/main`, DATABASE_URL: `${NAMED}/other` }, airflow: "named main tls" },
  {
    env: { [OLDER]: `${NAMED}/other`, [`${CONN}_CMD`]: `printf %s ${NAMED}/main` },
    airflow: "named main tls",
  },
  {
    env: {
      [`${CONN}_SECRET`]: `${NAMED}/main`,
      [OLDER]: `${NAMED}/other`,
      AIRFLOW__SECRETS__BACKEND: "__main__.EchoingSecrets",
    },
    airflow: "named main tls",
    refused: "_SECRET.*airflow config get-value",
  },
  {
    env: { DATABASE_URL: `${NAMED}/other` },
    files: { "airflow.cfg": `[database]\nsql_alchemy_conn = ${NAMED}/main` },
    airflow: "named main tls",
    refused: "airflow.cfg.*airflow config get-value",
  },
  url(`${NAMED}/main`, "named main tls", {
    files: { "airflow.cfg": `[database]\nsql_alchemy_conn = ${NAMED}/other\n# sql_alchemy_connect_args = x` },
  }),
  url(`${NAMED}/main`, "fails", { env: CONNECT_ARGS, refused: "sql_alchemy_connect_args" }),
  url(`${NAMED}/main`, "fails", {
    files: { "airflow.cfg": "[database]\nsql_alchemy_connect_args = __main__.DEMANDS_TLS" },
    refused: "sql_alchemy_connect_args",
  }),
  url(
    "postgresql+psycopg2://<login>@localhost:<named>/main?sslmode=verify-full&sslrootcert=<named_ca>",
    "named main tls",
    {
      env: CONNECT_ARGS,
    },
  ),
];

function libpqCases(driver: string): Case[] {
  const named = `postgresql+${driver}://<login>@127.0.0.1:<named>/main`;
  const hostless = `postgresql+${driver}://<login>@/main`;
  const hosts = `${hostless}?host=127.0.0.1:<closed>&host=127.0.0.1:<numbered>&host=127.0.0.1:<named>`;
  const service = (lines: string) => ({
    env: { PGSERVICEFILE: "<files>/services" },
    files: {
      services: `[other]\ndbname=other\n\n[airflow]\n# ours\nhost=127.0.0.1\nport=<named>\n${lines}\n`,
    },
  });
  return [
    url(hosts, "numbered main tls"),
    url(`${hosts}&target_session_attrs=read-write`, "named main tls"),
    url(hosts, "named main tls", { env: { PGTARGETSESSIONATTRS: "read-write" } }),
    url(`${hosts}&target_session_attrs=prefer-standby`, "numbered main tls"),
    url(`${hosts}&target_session_attrs=standby`, "fails"),
    url(
      `${hostless}?host=127.0.0.1,127.0.0.1&port=<named>,<numbered>&target_session_attrs=read-only`,
      "numbered main tls",
    ),
    url(`${hostless}?host=127.0.0.1:<named>`, "named main tls"),
    url(hostless, "named main plain", { env: { PGHOST: "<sockets>", PGPORT: "<named>" } }),
    url(`${hostless}?host=<sockets>&port=<named>&sslmode=`, "named main plain"),
    url(
      `${hostless}?host=localhost&hostaddr=127.0.0.1&port=<named>&sslmode=verify-full&sslrootcert=<named_ca>`,
      "named main tls",
    ),
    url(
      `${hostless}?host=localhost&hostaddr=127.0.0.1&port=<numbered>&sslmode=verify-full&sslrootcert=<numbered_ca>`,
      "fails",
    ),
    url(`postgresql+${driver}://<login>@127.0.0.1:<too_high>/main`, "fails", { refused: "port" }),
    url(`${named}?gssencmode=disable`, "named main tls"),
    url(`${named}?gssencmode=require`, "fails", { refused: "gssencmode" }),
    url(`${named}?channel_binding=prefer`, "named main tls"),
    url(`${named}?channel_binding=require`, "named main tls", { refused: "channel_binding" }),
    url(`${named}?sslmode=disable`, "fails", {
      env: { PGCHANNELBINDING: "require" },
      refused: "PGCHANNELBINDING",
    }),
    url(`${named}?channel_binding=disable`, "named main tls", { env: { PGCHANNELBINDING: "require" } }),
    url(`${hostless}?host=localhost:<named>&sslmode=verify-full&sslrootcert=<named_ca>`, "named main tls", {
      env: { PGCHANNELBINDING: "require" },
    }),
    url(named, "fails", { env: { PGREQUIREAUTH: "md5" }, refused: "PGREQUIREAUTH" }),
    url(named, "fails", { env: { PGSSLMODE: "verify-full", PGSSLROOTCERT: "<named_ca>" } }),
    url(`${named}?sslmode=require&ssl_min_protocol_version=TLSv1.3`, "fails"),
    url(`${named}?sslmode=require&ssl_min_protocol_version=TLSv1.2`, "named main tls"),
    url(`${hostless}?service=airflow`, "named main plain", service("sslmode=disable")),
    url(`${hostless}?service=airflow`, "fails", service("sslmode=verify-full\nsslrootcert=<named_ca>")),
    url(`${hostless}?service=airflow&sslmode=require`, "named main tls", service("sslmode=disable")),
    url(`${hostless}?service=absent`, "fails", { ...service(""), refused: "service absent" }),
  ];
}

const PYMYSQL = "mysql+pymysql://<login>@";
const MYSQLDB = "mysql+mysqldb://<login>@";
const OPTION_FILE = { "my.cnf": "[client]\nssl-ca=<numbered_ca>\n" };

export const CASES: Record<string, Case[]> = {
  postgres: [...FINDING_THE_URL, ...libpqCases("psycopg2"), ...libpqCases("psycopg")],
  mysql: [
    url(`${PYMYSQL}localhost:<named>/main?ssl_ca=<named_ca>`, "named main tls"),
    url(`${PYMYSQL}127.0.0.1:<named>/main?ssl_ca=<named_ca>`, "fails"),
    url(`${PYMYSQL}127.0.0.1:<numbered>/main?ssl_ca=<numbered_ca>`, "numbered main tls"),
    url(`${PYMYSQL}localhost:<numbered>/main?ssl_ca=<numbered_ca>`, "fails"),
    url(`${PYMYSQL}127.0.0.1:<named>/main?ssl_ca=<named_ca>&ssl_check_hostname=false`, "named main tls"),
    url(`${PYMYSQL}localhost:<named>/main?ssl_ca=<numbered_ca>&ssl_check_hostname=false`, "fails"),
    url(`${PYMYSQL}127.0.0.1:<named>/main?ssl_disabled=true`, "named main plain"),
    url(`${PYMYSQL}localhost:<named>/main?read_default_file=<files>/my.cnf`, "fails", {
      files: OPTION_FILE,
      refused: "read_default_file",
    }),
    url(
      `${PYMYSQL}localhost:<named>/main?read_default_file=<files>/my.cnf&ssl_ca=<named_ca>`,
      "named main tls",
      {
        files: OPTION_FILE,
      },
    ),
    url(`${PYMYSQL}127.0.0.1:<too_high>/main`, "fails", { refused: "port" }),
    url(`${MYSQLDB}127.0.0.1:<numbered>/main?ssl_ca=<numbered_ca>`, "numbered main tls"),
    url(`${MYSQLDB}127.0.0.1:<numbered>/main?ssl_ca=<named_ca>&ssl_mode=VERIFY_IDENTITY`, "fails"),
    // MYSQL_UNIX_PORT is the socket of "named", and MYSQL_TCP_PORT the port of "numbered".
    url(`${MYSQLDB}/main`, "named main plain"),
    url(`${MYSQLDB}localhost:<numbered>/main`, "named main plain"),
    url(`${MYSQLDB}127.0.0.1/main?ssl_ca=<numbered_ca>`, "numbered main tls"),
  ],
};
