"""What a feature declares, and how releases differ. `npm run new-release` reads this with no Airflow installed."""

from typing import NamedTuple

from airflow_asset_link.db.templates import shared_text


class Release(NamedTuple):
    """Patch releases count too: 3.3.1 changed which events a run consumes, and left the schema alone."""

    major: int
    minor: int
    patch: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"


def _since(fact: str) -> Release:
    return Release(*map(int, shared_text(f"model/releases.{fact}_since").split(".")))


PARTITIONS = _since("partitions")
CALLBACKS_SHARE_A_TABLE = _since("callbacks_share_a_table")
FIRST_RUN_HAS_A_FLOOR = _since("first_run_has_a_floor")
ALIAS_HISTORY_STAYS_UNLOADED = _since("alias_history_stays_unloaded")
EACH_EVENT_IS_QUEUED = _since("each_event_is_queued")


class Internals(NamedTuple):
    """Functions and classes of one Airflow module that a feature wraps or mirrors. No release has them all."""

    module: str
    names: str
    since: Release = Release(3, 0, 0)
    # Goes before each name, where another module has the same names.
    prefix: str = ""


# An event as a task or a callback gets it.
MODELS_OF_AN_EVENT = Internals(
    "api_fastapi.execution_api.datamodels.taskinstance",
    """AssetAliasReferenceAssetEventDagRun AssetEventDagRunReference AssetReferenceAssetEventDagRun
    safe_extract_from_orm""",
)


class Feature(NamedTuple):
    name: str
    # Called with the scheduler's class or the API server's app, the options and the release. Returns the first.
    attach: str
    # What Airflow does where the feature stands aside.
    instead: str
    relies_on: tuple[Internals, ...] = ()
    # Sent as 0 while it stands aside.
    gauge: str = ""

    def names_in(self, release: Release) -> list[str]:
        relied_on = (each for each in self.relies_on if each.since <= release)
        return [each.prefix + name for each in relied_on for name in each.names.split()]
