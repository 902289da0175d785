"""Puts the project's migrations/ in the package, so that the repository holds them once."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CarryMigrations(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        inside, outside = "src/airflow_asset_link/migrations", "../../migrations"
        # A source archive has them already.
        if not Path(self.root, inside).exists():
            build_data["force_include"][outside] = (
                inside if self.target_name == "sdist" else inside.removeprefix("src/")
            )
