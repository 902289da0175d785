"""Prepares each [name, statement] on standard input, and prints the names of those that SQLite finds too large."""

import json
import sqlite3
import sys
from collections import defaultdict

database = sqlite3.connect(sys.argv[1])
# SQLite's default. conda-forge builds it with ten times as much.
database.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, 1000)
refused = []
for name, sql in json.load(sys.stdin):
    try:
        database.execute(sql if "CREATE TEMP" in sql else f"EXPLAIN QUERY PLAN {sql}", defaultdict(int))
    except sqlite3.OperationalError as error:
        # Others come later, such as for a column of another release.
        if "too deep" in str(error) or "too large" in str(error):
            refused.append(name)
print(json.dumps(list(dict.fromkeys(refused))))
