"""Audits by a URL. A forecast asks one question for each Dag, which psycopg 3 would prepare on the server."""

import json
import sys
from pathlib import Path

import psycopg2
from airflow_asset_link.api import audit


def prepared_on_each_backend():
    """Transactions that overlap each get a backend, and the pooler then hands those out by turns."""
    cursors = [psycopg2.connect(sys.argv[2]).cursor() for _ in range(3)]
    for cursor in cursors:
        cursor.execute("SELECT name FROM pg_prepared_statements")
    names = [name for cursor in cursors for (name,) in cursor]
    for cursor in cursors:
        cursor.connection.commit()
    return names


prepared_on_each_backend()
place = sys.argv[2].partition("://")[2]
answers = {
    driver: [
        audit(url=f"postgresql+{driver}://{place}", before_clean="1d")["findings"],
        prepared_on_each_backend(),
    ]
    for driver in ("psycopg2", "psycopg")
}
Path(sys.argv[1]).write_text(json.dumps(answers))
