-- For `asset-link demo`: just enough of Airflow 3.1, on SQLite, with one run that is owed 50,000 events.
CREATE TABLE dag_run (id INTEGER PRIMARY KEY, dag_id TEXT, run_id TEXT, run_type TEXT, run_after TEXT);
CREATE TABLE asset_event (id INTEGER PRIMARY KEY, asset_id INTEGER, extra JSON, timestamp TEXT);
CREATE TABLE asset_alias_asset_event (alias_id INTEGER, event_id INTEGER, PRIMARY KEY (alias_id, event_id));
CREATE TABLE asset_dag_run_queue (asset_id INTEGER, target_dag_id TEXT, created_at TEXT);
CREATE TABLE dag_schedule_asset_reference (asset_id INTEGER, dag_id TEXT, created_at TEXT);
CREATE TABLE dag_schedule_asset_alias_reference (alias_id INTEGER, dag_id TEXT, created_at TEXT);
CREATE TABLE dagrun_asset_event (
  dag_run_id INTEGER REFERENCES dag_run,
  event_id INTEGER REFERENCES asset_event,
  PRIMARY KEY (dag_run_id, event_id)
);
CREATE INDEX idx_asset_id_timestamp ON asset_event (asset_id, timestamp);
CREATE INDEX idx_dagrun_asset_events_dag_run_id ON dagrun_asset_event (dag_run_id);
CREATE INDEX idx_dagrun_asset_events_event_id ON dagrun_asset_event (event_id);

INSERT INTO dag_schedule_asset_reference VALUES (1, 'consumer', '2026-01-01 00:00:00.000000');
INSERT INTO dag_run VALUES (1, 'consumer', 'demo', 'asset_triggered', '2026-01-02 00:00:00.000000');
INSERT INTO asset_event
WITH RECURSIVE series (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series WHERE n < 50000)
SELECT n, 1, json_object('p', hex(zeroblob(252))), datetime('2026-01-01', n || ' seconds') || '.000000'
FROM series;
