"""Calls the functions as a health check would, and then as a task must."""

import json
import os
import sys
from datetime import datetime, timezone
from pathlib import Path

from airflow import settings
from airflow.sdk.execution_time.supervisor import block_orm_access
from airflow_asset_link.api import AssetLinkError, audit, explain_dag, sql


def answer(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except AssetLinkError as error:
        return error.code


url = os.environ["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"]
answers = {
    "own": answer(audit, dags="capped", since=datetime(2020, 1, 1, tzinfo=timezone.utc)),
    "engine": answer(audit, engine=settings.engine),
    "mistyped": [answer(audit, dag_id="capped"), answer(audit, certain="no"), answer(explain_dag, "caped")],
    "mistyped_for_sql": answer(sql, "postgres", shema="airflow"),
}
block_orm_access()
answers.update(blocked=answer(audit), url=answer(audit, url=url))
Path(sys.argv[1]).write_text(json.dumps(answers))
