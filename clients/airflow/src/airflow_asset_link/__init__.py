"""Makes the Airflow scheduler link asset events to Dag runs inside the database."""
