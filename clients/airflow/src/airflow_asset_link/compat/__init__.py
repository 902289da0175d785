"""All that knows which Airflow release this is, and the ways in which features take hold of it."""
