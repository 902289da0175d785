"""Audits by a URL. A forecast asks one question for each Dag, which psycopg 3 would prepare on the server."""

import json
import sys
from pathlib import Path

from airflow_asset_link.api import audit
from sqlalchemy import event
from sqlalchemy.engine import Engine

prepared = []


@event.listens_for(Engine, "before_cursor_execute")
def look_before_each_check(_connection, cursor, statement, *_):
    if statement.startswith("WITH"):
        cursor.execute("SELECT name FROM pg_prepared_statements")
        prepared.append(cursor.fetchall())


place = sys.argv[2].partition("://")[2]
answers = {
    driver: [audit(url=f"postgresql+{driver}://{place}", before_clean="1d")["findings"], prepared.pop()]
    for driver in sys.argv[3:]
}
Path(sys.argv[1]).write_text(json.dumps(answers))
