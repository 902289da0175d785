"""Puts the project's SQL in the package, so that the repository holds it once."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CarrySql(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        for folder in ("migrations", "sql"):
            inside = f"src/airflow_asset_link/{folder}"
            # A source archive has them already.
            if not Path(self.root, inside).exists():
                build_data["force_include"][f"../../{folder}"] = (
                    inside if self.target_name == "sdist" else inside.removeprefix("src/")
                )
