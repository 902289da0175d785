-- A rule with no lower bound of its own would give such a run the next run's events.
CASE
  WHEN run.start_date IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id)
  THEN 'the run started with no events, and would take those of the next run'
END
