"""
npm run fingerprints [-- RELEASE...]: records the plugin's fingerprints from real releases, fetched by pip.

It takes those already recorded again, and adds the ones named. A recorded release counts as known.
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from airflow_asset_link import fingerprints


def fingerprints_of(version: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as directory:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", directory]
        subprocess.run([*download, f"apache-airflow-core=={version}"], check=True)
        [wheel] = Path(directory).iterdir()
        return fingerprints.take(zipfile.Path(wheel, "airflow/"))


versions = sorted({*fingerprints.recorded(), *sys.argv[1:]}, key=lambda text: [*map(int, text.split("."))])
releases = {version: fingerprints_of(version) for version in versions}
fingerprints.RECORD.write_text(json.dumps(releases, indent=2) + "\n")
