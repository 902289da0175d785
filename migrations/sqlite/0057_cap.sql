-- Made from sql/routines/read/cap.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_cap';

-- Says how many events one run of a Dag may take, by its tag or else by max_events, or why it has no cap.
-- Writes nothing and locks nothing.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_cap', 1,
'SELECT ''AL002'' AS error_code, ''AL002: dag_id must be text'' AS error_message WHERE :dag_id IS NULL'),

('asset_link_cap', 2,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be an integer'' AS error_message WHERE (:max_events = CAST(:max_events AS INTEGER)) IS NOT TRUE'),

('asset_link_cap', 3,
'SELECT ''AL002'' AS error_code, ''AL002: max_events must be from 0 to 2147483647'' AS error_message WHERE CAST(:max_events AS INTEGER) NOT BETWEEN 0 AND 2147483647'),

('asset_link_cap', 4,
'SELECT
  CASE WHEN exemption IS NULL THEN wanted ELSE 0 END AS max_events,
  CASE WHEN wanted > 0 THEN exemption END AS exemption,
  wrong_tag
FROM (
  SELECT
    COALESCE(CASE WHEN COUNT(*) = 1 THEN MIN(tagged_cap) END, CAST(:max_events AS INTEGER)) AS wanted,
    CASE WHEN COUNT(*) > 1 OR MIN(tagged_cap) IS NULL THEN MIN(name) END AS wrong_tag,
    CASE
      WHEN ((
        SELECT (SELECT timetable_partitioned FROM dag AS later WHERE later.dag_id = :dag_id)
        FROM (SELECT FALSE AS timetable_partitioned) AS earlier_release
      ) IS TRUE) THEN ''partitioned''
      WHEN ((
        SELECT (SELECT timetable_asset_gated FROM dag AS later WHERE later.dag_id = :dag_id)
        FROM (SELECT FALSE AS timetable_asset_gated) AS earlier_release
      ) IS TRUE) THEN ''asset_gated''
      WHEN (SELECT (SELECT MAX(fullkey LIKE ''%.all[1]'') FROM json_tree(asset_expression)) FROM dag AS asked WHERE asked.dag_id = :dag_id) THEN ''and_condition''
    END AS exemption
  FROM (
    SELECT name, CASE WHEN length(TRIM(SUBSTR(name, 20))) BETWEEN 1 AND 9 AND TRIM(SUBSTR(name, 20)) NOT GLOB ''*[^0-9]*'' THEN CAST(TRIM(SUBSTR(name, 20)) AS INTEGER) END AS tagged_cap
    FROM (SELECT name FROM dag_tag WHERE dag_id = :dag_id) AS tags
    WHERE LOWER(SUBSTR(name, 1, 19)) = ''max_events_per_run:''
  ) AS tagged
) AS asked');
