"""The plugin's side in the API server: task starts, and the REST API's list of a run's events."""
