-- Made from sql/model/tables.sql by "npm run migrations". Never edit it.

SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true) AS search_path
FROM pg_class
WHERE oid = to_regclass('dagrun_asset_event');

-- How far the sweep has come. It has one row, whose lock lets one transaction at a time sweep or move a mark.
CREATE TABLE IF NOT EXISTS asset_link_progress (
  id INTEGER NOT NULL PRIMARY KEY CHECK (id = 1),
  swept_id BIGINT NOT NULL,
  swept_id_at TIMESTAMPTZ NULL, -- That event's timestamp, by which we see that its id has been given out again.
  swept_at TIMESTAMPTZ NULL, -- No mark has moved past this time.
  gaps_below BIGINT NOT NULL, -- Where there are many gaps, the older ones take turns.
  checked_run_id BIGINT NULL, -- No run up to this one is missing from the marks.
  pruned_below BIGINT NOT NULL -- Always 0.
);

-- Ids up to swept_id that had no event yet. A producer may still commit them.
CREATE TABLE IF NOT EXISTS asset_link_gap (
  first_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  watched_until TIMESTAMPTZ NOT NULL, -- At least, by the database's clock.
  PRIMARY KEY (first_id, last_id)
);

-- A Dag has had its events from `since` up to its mark, but for the exceptions.
CREATE TABLE IF NOT EXISTS asset_link_mark (
  dag_id VARCHAR(250) NOT NULL PRIMARY KEY,
  since TIMESTAMPTZ NOT NULL,
  event_at TIMESTAMPTZ NOT NULL, -- The mark, among the events of its assets, which Airflow indexes by time.
  event_id BIGINT NOT NULL,
  alias_event_id BIGINT NOT NULL, -- The mark, among the events of its aliases, which Airflow indexes by id.
  shared_up_to BIGINT NOT NULL DEFAULT 0, -- The highest id of an event that Airflow itself has linked.
  dag_run_id BIGINT NOT NULL, -- The last run that the mark covers.
  run_id VARCHAR(250) NOT NULL,
  run_after TIMESTAMPTZ NOT NULL,
  linked_at TIMESTAMPTZ NOT NULL,
  asset_ids TEXT NULL, -- Its assets then, as a JSON array.
  withdrawn_at TIMESTAMPTZ NULL -- When a dismissal last took queue rows.
);

-- The events that the mark does not tell about. sql/model/mark.sql lists the states.
CREATE TABLE IF NOT EXISTS asset_link_exception (
  dag_id VARCHAR(250) NOT NULL,
  event_at TIMESTAMPTZ NOT NULL,
  event_id BIGINT NOT NULL,
  state VARCHAR(16) NOT NULL,
  dag_run_id BIGINT NULL,
  again_at TIMESTAMPTZ NULL, -- When an operator asked for it once more.
  was_queued BOOLEAN NULL, -- Of a dismissed event: whether an undo must queue it.
  PRIMARY KEY (dag_id, event_at, event_id)
);

-- What the mark passed in one move after a pause on Airflow 3.4, which queues nothing meanwhile. No run has had these events,
-- but for the exceptions. They are those of its assets between two times, and those of the Dag's aliases between two ids.
CREATE TABLE IF NOT EXISTS asset_link_pause (
  dag_id VARCHAR(250) NOT NULL,
  after_at TIMESTAMPTZ NOT NULL,
  last_at TIMESTAMPTZ NOT NULL,
  after_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  asset_ids TEXT NOT NULL,
  PRIMARY KEY (dag_id, after_at)
);

-- On Airflow 3.4, the ids of the events that came while the Dag was paused. last_id is the highest integer until the pause ends.
-- The row with an empty dag_id has the ids that came while no scheduler was watching.
CREATE TABLE IF NOT EXISTS asset_link_seen_pause (
  dag_id VARCHAR(250) NOT NULL,
  first_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  PRIMARY KEY (dag_id, first_id)
);

-- Events whose queue row a run or an upgrade took, until a scheduler gives it back.
CREATE TABLE IF NOT EXISTS asset_link_unqueued (
  dag_id VARCHAR(250) NOT NULL,
  event_id BIGINT NOT NULL,
  PRIMARY KEY (dag_id, event_id)
);

-- The events of each run that has failed, since its links go when it is deleted.
CREATE TABLE IF NOT EXISTS asset_link_failed_run (
  dag_id VARCHAR(250) NOT NULL,
  run_id VARCHAR(250) NOT NULL,
  dag_run_id BIGINT NOT NULL,
  failed_at TIMESTAMPTZ NOT NULL,
  last_event_id BIGINT NULL,
  event_ids TEXT NOT NULL,
  PRIMARY KEY (dag_id, run_id)
);

-- Which rules the schedulers use, and when they last did.
CREATE TABLE IF NOT EXISTS asset_link_scheduler (
  rule VARCHAR(16) NOT NULL PRIMARY KEY,
  noted_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE IF NOT EXISTS asset_link_dismissal (
  dag_id VARCHAR(250) NOT NULL,
  event_at TIMESTAMPTZ NOT NULL,
  event_id BIGINT NOT NULL,
  dismissed_at TIMESTAMPTZ NOT NULL,
  note TEXT,
  PRIMARY KEY (dag_id, event_at, event_id)
);

-- Partial, or a plan made while the table was tiny could use it to look for one event.
CREATE INDEX IF NOT EXISTS asset_link_exception_by_state ON asset_link_exception (state, dag_id, event_at, event_id)
WHERE state IN ('owed', 'delivered');

CREATE INDEX IF NOT EXISTS asset_link_seen_pause_by_end ON asset_link_seen_pause (last_id);
