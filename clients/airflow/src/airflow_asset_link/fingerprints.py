"""
Hashes of the Airflow functions that the plugin wraps or mirrors.

`npm run fingerprints` records them from real releases, so this module imports nothing of Airflow's.
"""

from __future__ import annotations

import ast
import hashlib
import json
import zipfile
from pathlib import Path

RECORD = Path(__file__).with_suffix(".json")

# Functions and classes by file. No release has all of them.
RELIED_ON = {
    "api_fastapi/execution_api/datamodels/taskinstance.py": [
        "AssetAliasReferenceAssetEventDagRun",
        "AssetEventDagRunReference",
        "AssetReferenceAssetEventDagRun",
        "safe_extract_from_orm",
    ],
    "api_fastapi/execution_api/routes/task_instances.py": ["ti_run"],
    "jobs/scheduler_job_runner.py": [
        "_build_scheduled_asset_event_clause",
        "_collect_gated_asset_events",
        "_create_dag_runs",
        "_create_dag_runs_asset_triggered",
        "_create_dagruns_for_dags",
        "_create_dagruns_for_partitioned_asset_dags",
        "_delete_consumed_asset_records",
        "_eager_load_dag_run_for_validation",
        "_find_task_instances_without_heartbeats",
        "_get_current_dag",
        "_is_asset_condition_met",
        "_lock_queued_asset_records",
        "_process_executor_events",
        "_purge_task_instances_without_heartbeats",
        "_queue_next_backlog_events",
        "_schedule_dag_run",
        "_select_consumed_asset_events",
        "process_executor_events",
    ],
    "models/asset.py": ["build_consumed_by_dag_clause"],
    "models/dag.py": ["dags_needing_dagruns"],
    "timetables/base.py": ["group_asset_events"],
}

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def recorded() -> dict[str, dict[str, str]]:
    """For each release, what `take` gave."""
    releases: dict[str, dict[str, str]] = json.loads(RECORD.read_text())
    return releases


def take(package: Path | zipfile.Path) -> dict[str, str]:
    """`package` is the `airflow` directory, installed or in a wheel."""
    code: dict[str, str] = {}
    for file, names in RELIED_ON.items():
        source = (package / file).read_text(encoding="utf-8") if (package / file).exists() else ""
        lines = source.split("\n")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, _DEFINITIONS) and node.name in names:
                code[node.name] = code.get(node.name, "") + _code_of(node, lines)
    return {name: hashlib.sha256(text.encode()).hexdigest()[:12] for name, text in sorted(code.items())}


def _code_of(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, lines: list[str]) -> str:
    """Its lines, less docstring and comments. A dump of the tree would differ between Pythons."""
    numbers = _line_numbers(node).union(*map(_line_numbers, node.decorator_list))
    if ast.get_docstring(node):
        numbers -= _line_numbers(node.body[0])
    kept = (lines[number - 1] for number in sorted(numbers))
    return "\n".join(line for line in kept if line.strip() and not line.lstrip().startswith("#"))


def _line_numbers(node: ast.stmt | ast.expr) -> set[int]:
    return set(range(node.lineno, (node.end_lineno or node.lineno) + 1))
