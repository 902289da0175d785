"""The `airflow` command, which ends by saying how many events it has loaded."""

from airflow.__main__ import main
from airflow.models.asset import AssetEvent
from sqlalchemy import event

loaded = []
event.listen(AssetEvent, "load", lambda *_: loaded.append(1))
main()
print(f"Loaded {len(loaded)} events")
