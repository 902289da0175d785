"""An Airflow plugin with a deadline reference that reads asset events while the run is being created."""

from airflow.plugins_manager import AirflowPlugin
from airflow.sdk.definitions.deadline import BaseDeadlineReference, deadline_reference


@deadline_reference
class FirstEvent(BaseDeadlineReference):
    def _evaluate_with(self, *, session, **_):
        from airflow.models.asset import AssetEvent
        from sqlalchemy import select

        event = session.scalars(select(AssetEvent).order_by(AssetEvent.id)).first()
        return event and event.timestamp


class FirstEventPlugin(AirflowPlugin):
    name = "first_event"
    deadline_references = (FirstEvent,)
