"""Airflow parses an env.py for each database manager, expecting Alembic's. These migrations need none."""
