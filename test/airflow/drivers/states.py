"""Seeded random database states: small, and crowded in time so that the bounds are hit often."""

from collections import defaultdict
from datetime import datetime, timedelta, timezone
from random import Random

from harness import RELEASE, TABLES
from sqlalchemy import insert, update

MICROSECOND = timedelta(microseconds=1)
HOUR = timedelta(hours=1)
ON_THE_HOUR = datetime(2025, 11, 2, 6, tzinfo=timezone.utc)
INSTANTS = [ON_THE_HOUR - HOUR, *(ON_THE_HOUR + n * MICROSECOND for n in range(-2, 3)), ON_THE_HOUR + HOUR]

RUN_TYPES = ["asset_triggered"] * 4 + ["manual", "scheduled", "backfill"]
RUN_STATES = ["success", "failed", "running", "queued"]
# Out of reach of the sequence that numbers the scheduler's runs on PostgreSQL.
FIRST_RUN_ID = 1_000_000
# asset_event has no foreign key to asset, nor the partition log to asset_event.
DELETED_ASSET_ID = 999
DELETED_EVENT_ID = 999


class State:
    """`rows` holds the rows to insert by table, parents first."""

    def __init__(self, catalog, seed):
        self._catalog = catalog
        self._random = Random(seed)
        self.rows = defaultdict(list)
        self.subscribed_at = {}
        self.consumers = self._choose_consumers()
        self._add_events()
        for consumer in self.consumers:
            self.subscribed_at[consumer.dag_id] = [self._instant() for _ in consumer.assets]
            self._add_earlier_runs(consumer)
        for consumer in self.consumers:
            if consumer.partitioned:
                self._add_partitions(consumer)
            elif RELEASE >= (3, 4):
                self._queue_events(consumer)
            else:
                self._queue_assets(consumer)

    def load(self, session):
        for name, rows in self.rows.items():
            table = TABLES[name]
            # Some columns exist only in later releases.
            rows = [{column: row[column] for column in row if column in table.c} for row in rows]
            session.execute(insert(table), rows)
        references = TABLES["dag_schedule_asset_reference"]
        for consumer in self.consumers:
            for asset_id, instant in zip(consumer.assets, self.subscribed_at[consumer.dag_id]):
                session.execute(
                    update(references)
                    .filter_by(dag_id=consumer.dag_id, asset_id=asset_id)
                    .values(created_at=instant)
                )
            if consumer.gated:
                due = ("", "_create_after", "_data_interval_start", "_data_interval_end")
                session.execute(
                    update(TABLES["dag"])
                    .filter_by(dag_id=consumer.dag_id)
                    .values({f"next_dagrun{suffix}": ON_THE_HOUR for suffix in due})
                )

    def where(self, table, **wanted):
        return [row for row in self.rows.get(table, []) if wanted.items() <= row.items()]

    def _add(self, table, **row):
        self.rows[table].append(row)
        return row

    def _instant(self):
        return self._random.choice(INSTANTS)

    def _chance(self, probability):
        return self._random.random() < probability

    def _some(self, items, probability):
        return [item for item in items if self._chance(probability)]

    def _choose_consumers(self):
        everyone = self._catalog.consumers.values()
        chosen = {consumer.dag_id.lower() for consumer in self._random.sample(list(everyone), 2)}
        # Dags that differ only in case come together, so that each is a decoy for the other.
        return [consumer for consumer in everyone if consumer.dag_id.lower() in chosen]

    def _add_events(self):
        assets = self._catalog.assets
        resolved = set()
        for event_id in range(1, self._random.randint(4, 30)):
            asset_id = self._random.choice([*assets, *assets[:2], DELETED_ASSET_ID])
            self._add(
                "asset_event",
                id=event_id,
                asset_id=asset_id,
                extra={},
                timestamp=self._instant(),
                partition_key="key" if self._chance(0.2) else None,
            )
            for alias_id in self._some(self._catalog.aliases, 0.3):
                self._add("asset_alias_asset_event", alias_id=alias_id, event_id=event_id)
                if asset_id != DELETED_ASSET_ID and (alias_id, asset_id) not in resolved:
                    resolved.add((alias_id, asset_id))
                    self._add("asset_alias_asset", alias_id=alias_id, asset_id=asset_id)

    def _add_run(self, consumer, **columns):
        run_id = FIRST_RUN_ID + len(self.where("dag_run"))
        return self._add(
            "dag_run",
            id=run_id,
            dag_id=consumer.dag_id,
            run_id=f"earlier_{run_id}",
            run_after=self._instant(),
            state=self._random.choice(RUN_STATES),
            **columns,
        )

    def _add_earlier_runs(self, consumer):
        for _ in range(self._random.choice([0, 0, 1, 2, 3])):
            run = self._add_run(
                consumer,
                run_type=self._random.choice(RUN_TYPES),
                partition_key="key" if self._chance(0.2) else None,
            )
            for event in self._some(self.rows["asset_event"], 0.15):
                self._add("dagrun_asset_event", dag_run_id=run["id"], event_id=event["id"])

    def _events_of_existing_assets(self):
        return [event for event in self.rows["asset_event"] if event["asset_id"] != DELETED_ASSET_ID]

    def _queue_assets(self, consumer):
        latest = self._random.randrange(len(INSTANTS))
        for asset_id in self._some(self._catalog.assets, 0.8):
            self._add(
                "asset_dag_run_queue",
                target_dag_id=consumer.dag_id,
                asset_id=asset_id,
                created_at=self._random.choice(INSTANTS[max(latest - 1, 0) : latest + 2]),
            )

    def _queue_events(self, consumer):
        for event in self._some(self._events_of_existing_assets(), self._random.choice([0.2, 0.6])):
            self._add(
                "asset_dag_run_queue",
                target_dag_id=consumer.dag_id,
                asset_id=event["asset_id"],
                asset_event_id=event["id"],
                created_at=self._instant(),
            )

    def _add_partitions(self, consumer):
        runs = self.where("dag_run", dag_id=consumer.dag_id)
        for key in ("monday", "tuesday"):
            fired_for = runs[0]["id"] if runs and self._chance(0.3) else None
            partition = self._add(
                "asset_partition_dag_run",
                id=len(self.where("asset_partition_dag_run")) + 1,
                target_dag_id=consumer.dag_id,
                partition_key=key,
                pending_partition_key=None if fired_for else key,
                created_dag_run_id=fired_for,
                rollup_fingerprint=consumer.rollup_fingerprint,
            )
            logged = self._some(self._events_of_existing_assets(), 0.4)
            logged += self._some(logged, 0.2)
            logged += self._some([{"id": DELETED_EVENT_ID, "asset_id": consumer.assets[0]}], 0.4)
            for event in logged:
                self._add(
                    "partitioned_asset_key_log",
                    asset_partition_dag_run_id=partition["id"],
                    asset_id=event["asset_id"],
                    asset_event_id=event["id"],
                    source_partition_key=key,
                    target_dag_id=consumer.dag_id,
                    target_partition_key=key,
                )
