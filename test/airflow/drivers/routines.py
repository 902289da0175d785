"""Calls our routines on Airflow's own connection, so with its driver and its SQLite library."""

from sqlalchemy import text


def call(session, routine, **arguments):
    """Return the routine's row. Give the arguments in the routine's order."""
    if session.bind.dialect.name == "sqlite":
        return _run_stored_statements(session, routine, arguments)
    placeholders = ", ".join(f":{name}" for name in arguments)
    return dict(session.execute(text(f"CALL {routine}({placeholders})"), arguments).mappings().one())


def _run_stored_statements(session, routine, arguments):
    connection = session.connection()
    steps = connection.exec_driver_sql(
        "SELECT sql FROM asset_link_statement WHERE routine = ? ORDER BY step", (routine,)
    )
    result = None
    for sql in steps.scalars().all():
        cursor = connection.exec_driver_sql(sql, arguments)
        row = dict(cursor.mappings().one_or_none() or {}) if cursor.returns_rows else {}
        if row.get("error_code"):
            raise RuntimeError(row["error_message"])
        if "linked" in row or "run_after" in row:
            result = row
        if row.get("done") == 1:
            break
    if result is None:
        raise RuntimeError(f"{routine} returned no result")
    return result
