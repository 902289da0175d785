-- Airflow sets run_after to the end of the window.
{{run_after}}
