"""Through 3.3.0, Airflow appends an event to its alias's list of events, and so first loads the whole list."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from airflow.models.asset import AssetAliasModel
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from airflow_asset_link.compat.containment import contained
from airflow_asset_link.compat.hooks import intercepting

_HISTORY = "asset_events"


@contextmanager
def left_unloaded(_manager: type, *, session: Session, **_: object) -> Iterator[None]:
    """Airflow appends to an empty list instead, which writes the same row."""
    emptied: list[AssetAliasModel] = []

    def load_aliases(scalars: Callable[[Any], Any], query: Any) -> Any:
        with contained("leave an alias's history unloaded"):
            result = session.execute(query).unique().freeze()
            for alias in result().scalars():
                if _HISTORY not in vars(alias):
                    set_committed_value(alias, _HISTORY, [])
                    emptied.append(alias)
            return result().scalars()
        return scalars(query)

    with intercepting(session, "register_asset_change", AssetAliasModel, load_aliases):
        yield
    if emptied:
        # Whoever reads the list later must get the true one, and expiring it would drop an unwritten row.
        session.flush()
        for alias in emptied:
            session.expire(alias, [_HISTORY])
