"""Describes the tables of each database URL given, as SQLAlchemy reflects them. Airflow is not imported."""

import json
import re
import sys
from pathlib import Path

from sqlalchemy import create_engine, inspect
from sqlalchemy.types import NullType


def describe_column(column, dialect):
    # SQLAlchemy cannot name a type that it does not know, such as UUID on SQLite.
    known = not isinstance(column["type"], NullType)
    # The collation implies the character set, which MySQL names only for some columns.
    name = re.sub(r" CHARACTER SET \w+(?= COLLATE)", "", column["type"].compile(dialect)) if known else None
    return {"type": name, "nullable": column["nullable"]}


def describe_index(index, foreign_keys):
    # MySQL makes an index for a foreign key, and names it after the key or its column.
    implied = any(index["name"] in (key["name"], *key["constrained_columns"]) for key in foreign_keys)
    options = index.get("dialect_options", {})
    return {
        "name": None if implied else index["name"],
        "columns": index["column_names"],
        "where": [str(value) for option, value in options.items() if option.endswith("_where")],
    }


def describe_table(inspector, table):
    foreign_keys = inspector.get_foreign_keys(table)
    indexes = inspector.get_indexes(table)
    unique = inspector.get_unique_constraints(table) + [index for index in indexes if index["unique"]]
    return {
        "columns": {
            column["name"]: describe_column(column, inspector.dialect)
            for column in inspector.get_columns(table)
        },
        "primaryKey": inspector.get_pk_constraint(table)["constrained_columns"],
        "uniqueKeys": [{"columns": key} for key in sorted({tuple(key["column_names"]) for key in unique})],
        "foreignKeys": [
            {
                "columns": key["constrained_columns"],
                "parent": key["referred_table"],
                "parentColumns": key["referred_columns"],
                "onDelete": key["options"].get("ondelete"),
            }
            for key in foreign_keys
        ],
        "indexes": [describe_index(index, foreign_keys) for index in indexes if not index["unique"]],
    }


def describe_database(url):
    inspector = inspect(create_engine(url))
    return {table: describe_table(inspector, table) for table in inspector.get_table_names()}


result_path, *urls = sys.argv[1:]
Path(result_path).write_text(json.dumps([describe_database(url) for url in urls]))
