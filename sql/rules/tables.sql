-- The tables of the record, in each engine's types. docs/database.md says what their rows mean.

-- name: all(name, text, time, ids, end)
CREATE TABLE IF NOT EXISTS asset_link_run (
  dag_id {{name}} NOT NULL,
  made_at {{time}} NOT NULL,
  run_id {{name}} NOT NULL,
  dag_run_id BIGINT NOT NULL,
  -- From this time on, no run of the Dag was seen to be missing from the record.
  complete_since {{time}} NOT NULL,
  event_count INTEGER NOT NULL,
  first_event_at {{time}} NULL,
  last_event_at {{time}} NULL,
  event_ids {{ids}},
  PRIMARY KEY (dag_id, made_at, run_id)
){{end}}

CREATE TABLE IF NOT EXISTS asset_link_stretch (
  dag_id {{name}} NOT NULL,
  asset_id BIGINT NOT NULL,
  times INTEGER NOT NULL,
  by_alias BOOLEAN NOT NULL,
  first_at {{time}} NOT NULL,
  first_id BIGINT NOT NULL,
  last_at {{time}} NOT NULL,
  last_id BIGINT NOT NULL,
  generation BIGINT NOT NULL,
  PRIMARY KEY (dag_id, last_at, last_id, asset_id, times, by_alias, generation)
){{end}}

CREATE TABLE IF NOT EXISTS asset_link_dismissal (
  dag_id {{name}} NOT NULL,
  event_at {{time}} NOT NULL,
  event_id BIGINT NOT NULL,
  dismissed_at {{time}} NOT NULL,
  note {{text}},
  PRIMARY KEY (dag_id, event_at, event_id)
){{end}}
