"""Names the hard cases that a state held for a run, so that the test can prove it met them."""

from states import DELETED_ASSET_ID, DELETED_EVENT_ID, MICROSECOND


class Surroundings:
    """A state's rows as one new run of one Dag sees them. Sets hold event ids."""

    def __init__(self, state, consumer, run_after):
        self._state = state
        self._consumer = consumer
        self._run_after = run_after
        self._timestamps = {event["id"]: event["timestamp"] for event in state.where("asset_event")}
        self._direct = self._events_of(consumer.assets)
        self._aliased = {
            row["event_id"]
            for row in state.where("asset_alias_asset_event")
            if row["alias_id"] in consumer.aliases
        }
        self._orphans = self._events_of([DELETED_ASSET_ID])
        self._scheduled = self._direct | self._aliased
        self._earlier_runs = [
            run for run in state.where("dag_run", dag_id=consumer.dag_id) if run["run_after"] < run_after
        ]
        self._previous = max(
            (run["run_after"] for run in self._earlier_runs if run["run_type"] == "asset_triggered"),
            default=None,
        )
        self._window = {
            event_id
            for event_id, timestamp in self._timestamps.items()
            if timestamp <= run_after and (self._previous is None or timestamp > self._previous)
        }

    def alias_only_events_in_window(self):
        return sorted(self._window & self._aliased - self._direct)

    def window_situations(self):
        previous, catchup = self._previous, self._consumer.catchup
        subscribed = min(self._state.subscribed_at[self._consumer.dag_id], default=None)
        backlog = self._window & self._scheduled & self._until(subscribed)
        return self._routes(self._window) | _holding(
            {
                "an event at run_after": self._scheduled_at(self._run_after),
                "an event a microsecond after run_after": self._scheduled_at(self._run_after, MICROSECOND),
                "an event at the previous run_after": self._scheduled_at(previous),
                "an event a microsecond after the previous run_after": self._scheduled_at(
                    previous, MICROSECOND
                ),
                "a first run with a backlog, catchup on": not previous and catchup and backlog,
                "a first run with a backlog, catchup off": not previous and not catchup and backlog,
                "a first run with an event at the subscription, catchup off": not previous
                and not catchup
                and self._window & self._scheduled_at(subscribed),
                "a first run of a Dag with only aliases, catchup off": not previous
                and not catchup
                and not subscribed
                and self._window & self._aliased,
                "a later run with events from before the subscription": previous and backlog,
                "an earlier run that is not asset-triggered": any(
                    not previous or run["run_after"] > previous for run in self._earlier_runs
                ),
                "an event that an earlier run consumed": self._window & self._scheduled & self._consumed(),
                "an alias event of a deleted asset": self._window & self._aliased & self._orphans,
                "an empty window": not self._window & self._scheduled,
            }
        )

    def queue_situations(self):
        consumer, consumed = self._consumer, self._consumed()
        queue = self._state.where("asset_dag_run_queue", target_dag_id=consumer.dag_id)
        queued = {row["asset_event_id"] for row in queue}
        fresh = queued - consumed
        backlog = self._scheduled - queued - consumed
        taken_by_others = {row["event_id"] for row in self._state.where("dagrun_asset_event")} - consumed
        late = fresh - self._until(self._run_after)
        return self._routes(fresh) | _holding(
            {
                "a first run": not self._state.where("dag_run", dag_id=consumer.dag_id),
                "a stale queue row": queued & consumed,
                "a queued event that another Dag consumed": fresh & taken_by_others,
                "a queued event that is not on the schedule": fresh - self._scheduled,
                "a backlog, catchup off": not consumer.catchup and backlog,
                "a backlog, catchup on": consumer.catchup and backlog,
                "a backlog through an alias, catchup on": consumer.catchup and backlog - self._direct,
                "a backlog of a deleted asset, catchup on": consumer.catchup and backlog & self._orphans,
                "a backlog later than the queue, catchup on": consumer.catchup
                and backlog - self._until(max(self._timestamps[event_id] for event_id in fresh)),
                "a queued event a microsecond before run_after": fresh
                & self._at(self._run_after - MICROSECOND),
                "a tie for the latest event": len(fresh & self._at(self._run_after)) > 1,
                "a gated run with events after its run_after, catchup off": consumer.gated
                and not consumer.catchup
                and late,
                "a gated run with events after its run_after, catchup on": consumer.gated
                and consumer.catchup
                and late,
            }
        )

    def partition_situations(self, partition_id):
        log = self._state.where("partitioned_asset_key_log")
        own = [row["asset_event_id"] for row in log if row["asset_partition_dag_run_id"] == partition_id]
        others = {row["asset_event_id"] for row in log if row["asset_partition_dag_run_id"] != partition_id}
        return _holding(
            {
                "a repeated log row": len(own) > len(set(own)),
                "a dangling log row": DELETED_EVENT_ID in own,
                "an event shared with another partition": others & set(own) - {DELETED_EVENT_ID},
                "an event of another partition only": others - set(own) - {DELETED_EVENT_ID},
                "a logged event that an earlier run consumed": set(own) & self._consumed(),
            }
        )

    def _routes(self, events):
        consumer = self._consumer
        resolved = [
            row["asset_id"]
            for row in self._state.where("asset_alias_asset")
            if row["alias_id"] in consumer.aliases
        ]
        namesakes = [
            other
            for other in self._state.consumers
            if other is not consumer and other.dag_id.lower() == consumer.dag_id.lower()
        ]
        return _holding(
            {
                "an event through an alias only": events & self._aliased - self._direct,
                "an event both direct and through an alias": events & self._aliased & self._direct,
                "an event of an alias's asset, not through it": events
                & self._events_of(resolved) - self._scheduled,
                "an event of a name reference": events & self._events_of(consumer.assets_by_name),
                "an event of a URI reference": events & self._events_of(consumer.assets_by_uri),
                "a Dag that differs only in case, with runs and events": any(
                    self._state.where("dag_run", dag_id=other.dag_id)
                    and events & self._events_of(other.assets) - self._scheduled
                    for other in namesakes
                ),
            }
        )

    def _consumed(self):
        runs = {run["id"] for run in self._state.where("dag_run", dag_id=self._consumer.dag_id)}
        return {
            row["event_id"] for row in self._state.where("dagrun_asset_event") if row["dag_run_id"] in runs
        }

    def _events_of(self, assets):
        return {event["id"] for event in self._state.where("asset_event") if event["asset_id"] in assets}

    def _at(self, instant):
        return {event["id"] for event in self._state.where("asset_event", timestamp=instant)}

    def _scheduled_at(self, instant, offset=0 * MICROSECOND):
        return self._scheduled & self._at(instant + offset) if instant else set()

    def _until(self, instant):
        return {
            event_id for event_id, timestamp in self._timestamps.items() if instant and timestamp <= instant
        }


def _holding(conditions):
    return {name: bool(evidence) for name, evidence in conditions.items()}
