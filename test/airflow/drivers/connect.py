"""For each environment on standard input, connects by Airflow's own settings and driver, and says where to."""

import json
import multiprocessing
import os
import sys

from airflow.configuration import conf
from airflow.secrets.base_secrets import BaseSecretsBackend
from sqlalchemy import create_engine

DEMANDS_TLS = {"sslmode": "verify-full"}


class EchoingSecrets(BaseSecretsBackend):
    def get_config(self, key):
        return key


def connect(environment, queries):
    os.environ.update(environment)
    conf.read(environment["AIRFLOW_CONFIG"])
    arguments = conf.getimport("database", "sql_alchemy_connect_args", fallback=None) or {}
    try:
        engine = create_engine(conf.get("database", "sql_alchemy_conn"), connect_args=arguments)
        with engine.connect() as connection:
            return [connection.exec_driver_sql(query).scalar() for query in queries]
    except Exception as error:  # noqa: BLE001 Each driver has its own.
        return str(error)


environments, queries = json.load(sys.stdin)
# Only what a case sets may name a database.
del os.environ["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"]
# A process for each, so that no case leaves a setting to the next.
with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    outcomes = pool.starmap(connect, [(environment, queries) for environment in environments], chunksize=1)
print(json.dumps(outcomes))
