"""Another plugin, as it is wherever Airflow runs. It imports the runners of all jobs, as a health page would."""

import multiprocessing

import airflow.api.common.airflow_health  # noqa: F401
from airflow.plugins_manager import AirflowPlugin

# A task's process then starts afresh, as on a remote worker, and inherits nothing from the scheduler's.
multiprocessing.set_start_method("spawn", force=True)


class Neighbour(AirflowPlugin):
    name = "neighbour"
