"""Links a run by the window rule: python link.py URL RUN. Needs SQLAlchemy 2 and the URL's driver."""

import sys

from sqlalchemy import Connection, RowMapping, create_engine, text


def call_procedure(connection: Connection, arguments: dict[str, int]) -> RowMapping:
    connection.execution_options(isolation_level="READ COMMITTED")
    call = text("CALL asset_link_window(:dag_run_id, :include_backlog)")
    return connection.execute(call, arguments).mappings().one()


def run_stored_statements(connection: Connection, arguments: dict[str, int]) -> RowMapping:
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    stored = "SELECT sql FROM asset_link_statement WHERE routine = 'asset_link_window' ORDER BY step"
    result = None
    for sql in connection.exec_driver_sql(stored).scalars().all():
        step = connection.exec_driver_sql(sql, arguments)
        row = step.mappings().first() if step.returns_rows else None
        if row is None:
            continue
        if row.get("error_code"):
            raise RuntimeError(row["error_message"])
        if "linked" in row:
            result = row
        if row.get("done"):
            break
    if result is None:
        raise RuntimeError("asset_link_window is not installed")
    return result


with create_engine(sys.argv[1]).connect() as connection:
    link = run_stored_statements if connection.dialect.name == "sqlite" else call_procedure
    counts = link(connection, {"dag_run_id": int(sys.argv[2]), "include_backlog": True})
    connection.commit()
print(f"linked {counts['linked']}, consumed {counts['consumed']}")
