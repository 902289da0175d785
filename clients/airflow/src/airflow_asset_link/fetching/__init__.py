"""In the Dag processor, on MySQL: callbacks are fetched whatever their size."""

from airflow_asset_link.compat.feature import Feature, Internals

# Up to 3.2 the first of these asks the database, and from 3.3 the second.
FETCHERS = "_fetch_callbacks _fetch_callbacks_from_db"

FETCHING = Feature(
    "fetching",
    attach=f"{__name__}.ids_first:attach",
    instead="a callback that is larger than MySQL's sort_buffer_size stops the Dag processor",
    relies_on=(Internals("dag_processing.manager", FETCHERS),),
)
