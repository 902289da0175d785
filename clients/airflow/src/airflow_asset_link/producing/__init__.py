"""In the API server: registering a task's events costs the same behind any history, and survives other producers."""

from airflow_asset_link.compat.feature import Feature, Internals

# What writes each server's queue rows: the first up to 3.1, and the second in 3.2 and 3.3.
QUEUE_WRITERS = {
    "mysql": "_slow_path_queue_dagruns _queue_dagruns_nonpartitioned_slow_path",
    "postgresql": "_postgres_queue_dagruns _queue_dagruns_nonpartitioned_postgres",
}
# A second try relies on their having only locked the task before its events are registered.
_TAKING_A_REPORT = "ti_update_state _create_ti_state_update_query_and_update_state"

PRODUCING = Feature(
    "producing",
    attach=f"{__name__}.registering:attach",
    instead="Airflow may load an alias's history for each event, and fail a task that collides with another",
    relies_on=(
        Internals(
            "assets.manager", " ".join(["register_asset_change _queue_dagruns", *QUEUE_WRITERS.values()])
        ),
        Internals("models.taskinstance", "register_asset_changes_in_db"),
        Internals("api_fastapi.execution_api.routes.task_instances", _TAKING_A_REPORT),
    ),
)
