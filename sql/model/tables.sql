-- Our tables, in each engine's types. docs/reference/database.md says what their rows mean.

-- name: all(name, text, list, time, end, index_by_state, index_by_end)
-- How far the sweep has come. It has one row, whose lock lets one transaction at a time sweep or move a mark.
CREATE TABLE IF NOT EXISTS asset_link_progress (
  id INTEGER NOT NULL PRIMARY KEY CHECK (id = 1),
  swept_id BIGINT NOT NULL,
  swept_id_at {{time}} NULL, -- That event's timestamp, by which we see that its id has been given out again.
  swept_at {{time}} NULL, -- No mark has moved past this time.
  gaps_below BIGINT NOT NULL, -- Where there are many gaps, the older ones take turns.
  checked_run_id BIGINT NULL, -- No run up to this one is missing from the marks.
  pruned_below BIGINT NOT NULL -- Always 0.
){{end}}

-- Ids up to swept_id that had no event yet. A producer may still commit them.
CREATE TABLE IF NOT EXISTS asset_link_gap (
  first_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  watched_until {{time}} NOT NULL, -- At least, by the database's clock.
  PRIMARY KEY (first_id, last_id)
){{end}}

-- A Dag has had its events from `since` up to its mark, but for the exceptions.
CREATE TABLE IF NOT EXISTS asset_link_mark (
  dag_id {{name}} NOT NULL PRIMARY KEY,
  since {{time}} NOT NULL,
  event_at {{time}} NOT NULL, -- The mark, among the events of its assets, which Airflow indexes by time.
  event_id BIGINT NOT NULL,
  alias_event_id BIGINT NOT NULL, -- The mark, among the events of its aliases, which Airflow indexes by id.
  shared_up_to BIGINT NOT NULL DEFAULT 0, -- The highest id of an event that Airflow itself has linked.
  dag_run_id BIGINT NOT NULL, -- The last run that the mark covers.
  run_id {{name}} NOT NULL,
  run_after {{time}} NOT NULL,
  linked_at {{time}} NOT NULL,
  asset_ids {{list}} NULL, -- Its assets then, as a JSON array.
  withdrawn_at {{time}} NULL -- When a dismissal last took queue rows.
){{end}}

-- The events that the mark does not tell about. sql/model/mark.sql lists the states.
CREATE TABLE IF NOT EXISTS asset_link_exception (
  dag_id {{name}} NOT NULL,
  event_at {{time}} NOT NULL,
  event_id BIGINT NOT NULL,
  state VARCHAR(16) NOT NULL,
  dag_run_id BIGINT NULL,
  again_at {{time}} NULL, -- When an operator asked for it once more.
  was_queued BOOLEAN NULL, -- Of a dismissed event: whether an undo must queue it.
  PRIMARY KEY (dag_id, event_at, event_id){{index_by_state}}
){{end}}

-- What the mark passed in one move after a pause on Airflow 3.4, which queues nothing meanwhile. No run has had these events,
-- but for the exceptions. They are those of its assets between two times, and those of the Dag's aliases between two ids.
CREATE TABLE IF NOT EXISTS asset_link_pause (
  dag_id {{name}} NOT NULL,
  after_at {{time}} NOT NULL,
  last_at {{time}} NOT NULL,
  after_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  asset_ids {{list}} NOT NULL,
  PRIMARY KEY (dag_id, after_at)
){{end}}

-- On Airflow 3.4, the ids of the events that came while the Dag was paused. last_id is the highest integer until the pause ends.
-- The row with an empty dag_id has the ids that came while no scheduler was watching.
CREATE TABLE IF NOT EXISTS asset_link_seen_pause (
  dag_id {{name}} NOT NULL,
  first_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  PRIMARY KEY (dag_id, first_id){{index_by_end}}
){{end}}

-- Events whose queue row a run or an upgrade took, until a scheduler gives it back.
CREATE TABLE IF NOT EXISTS asset_link_unqueued (
  dag_id {{name}} NOT NULL,
  event_id BIGINT NOT NULL,
  PRIMARY KEY (dag_id, event_id)
){{end}}

-- The events of each run that has failed, since its links go when it is deleted.
CREATE TABLE IF NOT EXISTS asset_link_failed_run (
  dag_id {{name}} NOT NULL,
  run_id {{name}} NOT NULL,
  dag_run_id BIGINT NOT NULL,
  failed_at {{time}} NOT NULL,
  last_event_id BIGINT NULL,
  event_ids {{list}} NOT NULL,
  PRIMARY KEY (dag_id, run_id)
){{end}}

-- Which rules the schedulers use, and when they last did.
CREATE TABLE IF NOT EXISTS asset_link_scheduler (
  rule VARCHAR(16) NOT NULL PRIMARY KEY,
  noted_at {{time}} NOT NULL
){{end}}

CREATE TABLE IF NOT EXISTS asset_link_dismissal (
  dag_id {{name}} NOT NULL,
  event_at {{time}} NOT NULL,
  event_id BIGINT NOT NULL,
  dismissed_at {{time}} NOT NULL,
  note {{text}},
  PRIMARY KEY (dag_id, event_at, event_id)
){{end}}

-- name: names()
'asset_link_dismissal', 'asset_link_exception', 'asset_link_failed_run', 'asset_link_gap', 'asset_link_mark',
'asset_link_pause', 'asset_link_progress', 'asset_link_scheduler', 'asset_link_seen_pause', 'asset_link_unqueued'

-- name: count()
10
