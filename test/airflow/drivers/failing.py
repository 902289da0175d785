"""The operator, with a database that fails once, at a chosen one of the requests that the plugin makes of it."""

import re
import select
import socket
import sys
import time
from contextlib import closing
from unittest.mock import patch

from airflow import settings
from operating import Operator
from sqlalchemy import event
from sqlalchemy.engine import Engine
from stepper import main

engine = settings.engine
IS_MYSQL = engine.dialect.name == "mysql"
# Each as PostgreSQL's SQLSTATE and MySQL's number.
ERRORS = {"deadlocked": ("40P01", 1213), "blocked": ("55P03", 1205), "timed out": ("57014", 3024)}
SCHEDULERS_OWN = ("airflow.jobs.scheduler_job_runner", "airflow.models.dag")
WAITS = "SELECT @@innodb_lock_wait_timeout, @@lock_wait_timeout"
if not IS_MYSQL:
    WAITS = "SELECT current_setting('lock_timeout'), current_setting('statement_timeout')"


def plugins_part_of_the_stack() -> list[str]:
    """Empty where Airflow makes the request itself, or the plugin only hands it on."""
    functions, frame = [], sys._getframe()
    while frame := frame.f_back:
        module = frame.f_globals.get("__name__", "")
        if module in SCHEDULERS_OWN:
            break
        if module.startswith("airflow_asset_link.") and not module.endswith(".hooks"):
            functions.append(f"{module.rpartition('.')[2]}.{frame.f_code.co_name}")
    return functions


def ask(connection, statement: str):
    with closing(connection.cursor()) as cursor:
        cursor.execute(statement)
        return cursor.fetchone() if cursor.description else None


class Failing(Operator):
    def __init__(self) -> None:
        super().__init__()
        self.requests: list[str] = []
        self.faults: dict[str, str] = {}
        self.refusals = 0
        self.seconds_waited = 0.0
        self.killer = Engine(engine.pool.recreate(), engine.dialect, engine.url).raw_connection()
        self.usual_waits = list(ask(self.killer, WAITS))
        self.killer.rollback()
        # A port that is ours, and on which nothing listens.
        self.closed_port = socket.socket()
        self.closed_port.bind(("127.0.0.1", 0))
        event.listen(engine, "do_connect", self.refuse_if_due)

        for name in ("do_execute", "do_execute_no_params", "do_executemany"):
            self.watch(name, lambda cursor, statement, *_: (statement, cursor.connection))
        self.watch("do_commit", lambda connection: ("COMMIT", connection))
        self.watch("do_rollback", lambda connection: ("ROLLBACK", connection))
        self.check_out, engine.raw_connection = engine.raw_connection, self.connect

    def watch(self, method: str, describe) -> None:
        original = getattr(engine.dialect, method)

        def watched(*arguments):
            text, connection = describe(*arguments)
            if fault := self.fault_for(text):
                self.inflict(fault, connection)
            began = time.monotonic()
            try:
                return original(*arguments)
            finally:
                seconds = time.monotonic() - began
                self.seconds_waited += seconds if seconds > 0.9 else 0

        setattr(engine.dialect, method, watched)

    def fault_for(self, text: str):
        """A request is known by its text and by who makes it."""
        # Before it links, the plugin has Airflow send what it has pending.
        if not (functions := plugins_part_of_the_stack()) or functions[0] == "linker.linking":
            return None
        words = re.sub(r"(?<=IN )\(.*?\)+|asset_link:[\w-]+", "", " ".join(text.split()))
        request = f"{words[:90]} <- {' '.join(functions)}"
        self.requests.append(request)
        return self.faults.pop(request, None)

    def connect(self, *arguments, **named):
        fault = self.fault_for("CONNECT")
        if fault == "refused":
            engine.pool.dispose()
            self.refusals = 1
        connection = self.check_out(*arguments, **named)
        if fault == "killed":
            self.inflict(fault, connection)
        return connection

    def refuse_if_due(self, dialect, _record, arguments, named):
        if self.refusals:
            self.refusals -= 1
            return dialect.connect(*arguments, **{**named, "port": self.closed_port.getsockname()[1]})
        return None

    def inflict(self, fault: str, connection) -> None:
        """The server itself raises each error. To be refused is to be killed first, as in a restart."""
        if fault in ERRORS:
            sqlstate, number = ERRORS[fault]
            if not IS_MYSQL:
                ask(connection, f"DO $$ BEGIN RAISE '{fault}' USING ERRCODE = '{sqlstate}'; END $$")
            if fault == "deadlocked":
                ask(connection, "ROLLBACK")
            ask(connection, f"SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = {number}, MESSAGE_TEXT = '{fault}'")
        if IS_MYSQL:
            ask(self.killer, f"KILL {connection.thread_id()}")
        else:
            ask(self.killer, f"SELECT pg_terminate_backend({connection.get_backend_pid()})")
        self.killer.rollback()
        # The server's last words are left for the driver to find.
        select.select([connection._sock if IS_MYSQL else connection.fileno()], [], [], 30)
        if fault == "refused":
            engine.pool.dispose()
            self.refusals = 1

    def loops(self, count: int, faults: dict[str, str] = ()) -> dict:
        """Whole passes. Also gives the limits that Airflow's connection is left with."""
        self.requests, self.faults, self.seconds_waited = [], dict(faults), 0
        # Airflow would pause between its own tries.
        with patch("tenacity.nap.time"):
            for _ in range(count):
                self.work()
        self.refusals = 0
        with closing(self.check_out()) as connection:
            keeps_its_limits = list(ask(connection, WAITS)) == self.usual_waits
        return {
            "requests": self.requests,
            "unreached": list(self.faults),
            "keepsItsLimits": keeps_its_limits,
            "secondsWaited": self.seconds_waited,
        }


if __name__ == "__main__":
    main(Failing())
