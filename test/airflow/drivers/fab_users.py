"""FAB users: some in its own roles, and some who may read single Dags and more or less beside them."""

import sys
from pathlib import Path

from airflow.providers.fab.auth_manager.cli_commands.utils import get_application_builder
from airflow.providers_manager import ProvidersManager

BOTH_DAGS = ["DAG:daily_report", "DAG:producer", "Assets"]

# Before 3.2, only Airflow's own commands load a provider's default options.
ProvidersManager().initialize_providers_configuration()
with get_application_builder() as builder:
    security = builder.sm
    security.sync_roles()
    for name, resources in {
        "plugins": ["Plugins"],
        "reader": ["DAG:load_orders", "Assets"],
        "no_assets": ["DAG:load_orders"],
        "no_runs": BOTH_DAGS,
        "no_tasks": [*BOTH_DAGS, "DAG Runs"],
        "with_tasks": [*BOTH_DAGS, "DAG Runs", "Task Instances"],
    }.items():
        role = security.add_role(name)
        for resource in resources:
            security.add_permission_to_role(role, security.create_permission("can_read", resource))
        security.add_user(name, name, name, f"{name}@example.com", role, "secret")
    for name, roles in {
        "admin": ["Admin"],
        "op": ["Op"],
        "user": ["User", "plugins"],
        "viewer": ["Viewer", "plugins"],
        "plain_viewer": ["Viewer"],
    }.items():
        security.add_user(
            name, name, name, f"{name}@example.com", list(map(security.find_role, roles)), "secret"
        )
Path(sys.argv[1]).write_text("null")
