"""What Airflow is told about this package. It is read while Airflow configures itself, so imports none of it."""

from typing import NamedTuple

SECTION = "asset_link"


class Option(NamedTuple):
    type: str
    default: str
    description: str


OPTIONS = {
    "mode": Option(
        "string",
        "on",
        "on: the database links asset events to Dag runs.\n"
        "shadow: Airflow links them, and the plugin logs where the database would differ.\n"
        "off: the plugin does nothing, and `airflow db migrate` installs nothing.",
    ),
    "rule": Option(
        "string",
        "unconsumed",
        "unconsumed: a run gets every event that its Dag has not had yet, so that none is lost.\n"
        "stock, or window: a run gets the events that this Airflow release would give it.\n"
        "Set it alike on every scheduler. On Airflow 3.4 it only lifts the default cap.",
    ),
    "lookback_seconds": Option(
        "integer",
        "3600",
        "How long a missing event id is watched at least. After that it is watched while the server has a\n"
        "transaction open that could fill it. This matters only where producers write to another node.",
    ),
    "max_events_per_run": Option(
        "integer",
        "10000",
        "The most events that one run gets. The rest stay queued for the next runs. 0 is no cap.\n"
        "A Dag's tag max_events_per_run:N overrules it. Before Airflow 3.4, a cap needs rule = unconsumed.\n"
        "On 3.4, rule = stock lifts only the default cap.",
    ),
    "recheck_seconds": Option(
        "integer",
        "30",
        "How often the plugin looks for the routines, and tries a failed one again.",
    ),
    "gauge_seconds": Option(
        "integer",
        "60",
        "How often a scheduler counts the events that wait for each Dag, if Airflow's metrics are on.\n"
        "0 turns those gauges off.",
    ),
    "assume_release": Option(
        "string",
        "",
        "Treats Airflow as this release, such as 3.4.0, even where its code differs from it.\n"
        "Try it with mode = shadow first.",
    ),
    "install_on_start": Option(
        "boolean",
        "False",
        "If true, a scheduler installs or upgrades the routines as it starts.\n"
        "For a managed service that runs `airflow db migrate` without this package.",
    ),
    "required": Option(
        "boolean",
        "False",
        "If true, `airflow db migrate` fails where it cannot install the routines, and a process\n"
        "refuses to start where a feature would stand aside. If false, each logs the cause and goes on.",
    ),
}


def get_provider_info() -> dict[str, object]:
    return {
        "package-name": "airflow-asset-link",
        "name": "Asset link",
        "description": "Links asset events to Dag runs inside the database.",
        "cli": ["airflow_asset_link.cli.airflow_commands"],
        "db-managers": ["airflow_asset_link.db_manager.AssetLinkDBManager"],
        "config": {
            SECTION: {
                "description": "How airflow-asset-link links asset events to Dag runs.",
                "options": {
                    name: {**option._asdict(), "version_added": None, "example": None}
                    for name, option in OPTIONS.items()
                },
            }
        },
    }
