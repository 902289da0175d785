"""How the API server's features answer with many events: Airflow's route loads one, and the database renders them all."""
