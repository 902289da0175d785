"""What the tab says in place of the commands' sentences, for people who have no shell."""

from __future__ import annotations

from airflow_asset_link.api.sessions import Row

# By the verdict of inspect/status.plugin.
_BANNERS = {
    "not_installed": "The plugin's routines are missing from the database, so Airflow links events itself. "
    "Run airflow db migrate, or restart the schedulers with [asset_link] install_on_start.",
    "never_noted": "No scheduler has used the plugin yet. Check that one is running, and has the plugin on.",
    "silent": "No scheduler has used the plugin for over a minute. Check that one is running, and has the plugin on.",
    "stock": "Airflow is linking events itself. The scheduler's log says why.",
    "window": "A scheduler has [asset_link] rule = stock, so events can be lost and none can be replayed.",
}

_REPARSE = "Use Reparse Dag, at the top of this page."

# By the name of a block.
HEADLINES = {
    "paused": "This Dag is paused.",
    "draining": "This Dag is draining.",
    "stale": "This Dag's file is gone or broken.",
    "import_errors": "This Dag's file fails to import.",
    "no_scheduler": "No scheduler is running.",
}
NOTES = {
    "paused": "While it is paused, no event starts a run. Use the switch at the top of this page.",
    "draining": "While it drains, no event starts a run. Use the switch at the top of this page.",
    "import_errors": "Airflow's list of import errors says why.",
    "not_serialized": f"It has no serialized form. {_REPARSE}",
    "marked_as_full": f"Airflow has marked it as at its max_active_runs, though it is not. {_REPARSE}",
    "not_queued": "Some events that came after its last run are not queued, as after a pause, so they start nothing. "
    "You can deliver them from the list below.",
}

# What is said of so many events of a fate, where that needs a person.
TROUBLES = {
    "failed": "failed",
    "lost": "reached no run",
    "paused": "come during a pause",
}
FATES = {
    "": "Choose a fate to deliver, replay or withdraw its events.",
    "waiting": "The Dag's next runs take them.",
    "paused": "They came while the Dag was paused, so Airflow never queued them.",
    "running": "A queued or running run has them.",
    "processed": "A run has succeeded with them.",
    "failed": "Their run failed, and none has succeeded with them since.",
    "lost": "No run has them, though one that was deleted may have. None takes them unasked.",
    "dismissed": "They were withdrawn, so they start no run and reach none.",
}

# By the status of an answer.
REFUSALS = {
    401: "Your session has ended. Reload the page to sign in again.",
    403: "You may not see this. It needs the right to read this Dag and all its assets.",
    404: "No Dag has this id.",
    422: "No Dag has this id.",
    503: "The database took too long, or could not answer. This page keeps trying.",
}
FAILURE = "The API server could not answer; its database may be down. This page keeps trying."


def banner(plugin: Row) -> str:
    """Nothing, where all is well."""
    return _BANNERS.get(plugin["verdict"], "")
