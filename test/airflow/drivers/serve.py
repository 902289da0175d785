"""Runs the command again and again in one process, since Airflow takes seconds to load.

It goes by the Node command's name, so that the two give the same advice.
"""

import io
import json
import os
import sys

from airflow_asset_link.cli.commands import run

usual = dict(os.environ)
with os.fdopen(3, "w") as answers:
    for line in sys.stdin:
        arguments, environment = json.loads(line)
        out, err = io.StringIO(), io.StringIO()
        os.environ.update(environment)
        status = run("asset-link", arguments, out, err)
        os.environ.clear()
        os.environ.update(usual)
        print(
            json.dumps({"status": status, "stdout": out.getvalue(), "stderr": err.getvalue()}), file=answers
        )
        answers.flush()
