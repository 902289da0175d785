"""Gives each random state to the real scheduler, then to our routines, and reports what both did.

Argument: how many states to report. A state in which the scheduler creates no run does not count.
"""

from datetime import timezone
from itertools import islice

from airflow.utils.session import create_session
from catalog import read_catalog
from harness import ARGUMENTS, RELEASE, TABLES, Scheduler, answer, serialize_dags
from routines import call
from situations import Surroundings
from sqlalchemy import insert, select
from states import State

RUNS, LINKS, QUEUE = TABLES["dag_run"], TABLES["dagrun_asset_event"], TABLES["asset_dag_run_queue"]


def read_queue(session):
    key = QUEUE.c.asset_event_id if RELEASE >= (3, 4) else QUEUE.c.asset_id
    return sorted(map(list, session.execute(select(QUEUE.c.target_dag_id, key))))


def read_links(session):
    return sorted(map(list, session.execute(select(LINKS.c.dag_run_id, LINKS.c.event_id))))


def as_text(session, instant):
    """Write a timestamp as asset_link_queue_run_after does."""
    offset = "" if session.bind.dialect.name == "sqlite" else "+00:00"
    return f"{instant.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S.%f}{offset}"


def read_new_runs(session, state):
    """Return the rows of the runs that the scheduler created, each with the partition that it fired."""
    earlier = [run["id"] for run in state.where("dag_run")]
    runs = session.execute(select(RUNS).where(RUNS.c.id.not_in(earlier)).order_by(RUNS.c.id)).all()
    partitions = {}
    if RELEASE >= (3, 2):
        rows = session.execute(select(TABLES["asset_partition_dag_run"]))
        partitions = {row.created_dag_run_id: row.id for row in rows}
    return [(run, partitions.get(run.id)) for run in runs]


def link_run(session, state, consumer, run, partition_id):
    """Create the scheduler's run again, with no links, and call the routine that fits it."""
    surroundings = Surroundings(state, consumer, run.run_after)
    report = {"id": run.id, "dagId": run.dag_id, "runType": run.run_type}
    if partition_id:
        rule, arguments = "partition", {"partition_run_id": partition_id}
        report["situations"] = surroundings.partition_situations(partition_id)
    elif RELEASE >= (3, 4):
        rule, arguments = "queue", {"catchup": consumer.catchup}
        report["situations"] = surroundings.queue_situations()
        report["runAfter"] = as_text(session, run.run_after)
        report["latest"] = call(session, "asset_link_queue_run_after", dag_id=run.dag_id, **arguments)
    else:
        rule, arguments = "window", {"include_backlog": RELEASE < (3, 3, 1) or consumer.catchup}
        report["situations"] = surroundings.window_situations()
        report["aliasOnlyEvents"] = surroundings.alias_only_events_in_window()
    session.execute(insert(RUNS).values(dict(run._mapping)))
    counts = call(session, f"asset_link_{rule}", dag_run_id=run.id, **arguments)
    return report | {"rule": rule, "linked": counts["linked"], "consumed": counts["consumed"]}


def compare(session, scheduler, catalog, seed):
    state = State(catalog, seed)

    state.load(session)
    queue_before = read_queue(session)
    scheduler.create_runs(session)
    new_runs = read_new_runs(session, state)
    stock = {"links": read_links(session), "queue": read_queue(session)}
    session.close()
    if not new_runs:
        return None

    state.load(session)
    runs = [link_run(session, state, catalog.consumers[run.dag_id], run, fired) for run, fired in new_runs]
    ours = {"links": read_links(session), "queue": read_queue(session)}
    session.close()

    return {
        "seed": seed,
        "rows": state.rows | {"subscribed_at": state.subscribed_at},
        "timestamps": {e["id"]: as_text(session, e["timestamp"]) for e in state.where("asset_event")},
        "queueBefore": queue_before,
        "runs": runs,
        "stock": stock,
        "ours": ours,
    }


def main(wanted):
    serialize_dags()
    scheduler = Scheduler()
    with create_session() as session:
        catalog = read_catalog(session)
        # Bounded, so that a scheduler that never creates a run fails the test instead of hanging it.
        outcomes = (compare(session, scheduler, catalog, seed) for seed in range(2 * wanted))
        answer(list(islice(filter(None, outcomes), wanted)))


main(int(ARGUMENTS[0]))
