"""Sets Airflow's clock ahead of the database's."""

import datetime
from types import SimpleNamespace
from unittest.mock import patch

from airflow.models.asset import timezone


def clock_ahead(seconds: int):
    class AnyDatetime(type):
        def __instancecheck__(cls, instance):
            return isinstance(instance, datetime.datetime)

    class Ahead(datetime.datetime, metaclass=AnyDatetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.datetime.now(tz) + datetime.timedelta(seconds=seconds)

    return patch.dict(
        timezone.utcnow.__globals__, dt=SimpleNamespace(**{**vars(datetime), "datetime": Ahead})
    )
