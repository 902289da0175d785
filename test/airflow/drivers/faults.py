"""Makes the real asset manager and scheduler lose events, for the Dags in dags/faults.py."""

from airflow.assets.manager import asset_manager
from airflow.sdk import Asset
from airflow.utils.session import create_session
from harness import Scheduler, answer, serialize_dags
from sqlalchemy import event


def register(session, name, **options):
    asset = Asset(name=name, uri=f"test://assets/{name}")
    return asset_manager.register_asset_change(asset=asset, session=session, **options).id


def emit(name, **options):
    with create_session(scoped=False) as session:
        return register(session, name, **options)


def schedule():
    with create_session(scoped=False) as session:
        Scheduler().create_runs(session)


def emit_and_be_overtaken(name):
    """Stall a producer whose event has its timestamp, while a second producer and the scheduler go on.

    It stalls before the write, not before the commit, because SQLite has one writer at a time.
    """
    overtaking = []

    def stall(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO asset_event"):
            overtaking.append(emit(name))
            schedule()

    with create_session(scoped=False) as session:
        event.listen(session.connection(), "before_cursor_execute", stall)
        return register(session, name), *overtaking


def main():
    serialize_dags()
    burst = [emit("burst") for _ in range(3)]
    referenced = emit("referenced")
    schedule()

    late, overtaking = emit_and_be_overtaken("late")
    schedule()

    for _ in range(2):
        for name in ("steady", "left", "right"):
            emit(name)
        emit("aliased", source_alias_names=["alias"])
        schedule()
    # Events that still wait in the queue are not lost.
    emit("left")
    emit("steady")

    answer({"burst": burst, "referenced": referenced, "late": late, "overtaking": overtaking})


main()
