"""Records the plugin's fingerprints from real wheels: those of the known releases again, and of any named."""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from airflow_asset_link import callbacks, fetching, linking, listing, page, producing, task_start
from airflow_asset_link.compat import fingerprints
from airflow_asset_link.compat.feature import Feature, Release

# The package that this imports is an installed copy.
RECORD = Path(__file__).parent.parent / "clients/airflow/src/airflow_asset_link/compat/fingerprints.json"
FEATURES = [
    each
    for folder in (linking, task_start, callbacks, listing, producing, page, fetching)
    for each in vars(folder).values()
    if type(each) is Feature
]


def fingerprints_of(release: Release) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as directory:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", directory]
        subprocess.run([*download, f"apache-airflow-core=={release}"], check=True)
        [wheel] = Path(directory).iterdir()
        relied_on = {internals for feature in FEATURES for internals in feature.relies_on}
        return fingerprints.take(zipfile.Path(wheel, "airflow/"), relied_on)


def changes(release: Release, record: dict[Release, dict[str, str]]) -> dict[str, str]:
    """Why each feature would stand aside on a release, with only the earlier ones known."""
    earlier = {each: hashes for each, hashes in record.items() if each < release}
    reasons = {}
    for feature in FEATURES:
        try:
            fingerprints.recognise(feature, record[release], earlier, str(release), "")
        except fingerprints.Unknown as reason:
            reasons[feature.name] = str(reason).partition(": ")[2].partition(";")[0]
    return reasons


if __name__ == "__main__":
    added = [Release(*map(int, version.split("."))) for version in sys.argv[1:]]
    record = {release: fingerprints_of(release) for release in sorted({*fingerprints.recorded(), *added})}
    RECORD.write_text(json.dumps({str(each): record[each] for each in record}, indent=2) + "\n")
    for release in added:
        reasons = changes(release, record)
        for feature in FEATURES:
            print(f"{release}, {feature.name}: {reasons.get(feature.name, 'unchanged')}")
