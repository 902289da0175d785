"""The [asset_link] section of Airflow's configuration."""

from __future__ import annotations

from dataclasses import dataclass

from airflow.configuration import conf

from airflow_asset_link.provider import SECTION


@dataclass(frozen=True)
class Options:
    mode: str
    rule: str
    lookback_seconds: int
    recheck_seconds: int
    assume_release: str

    @classmethod
    def read(cls) -> Options:
        """Raises ValueError, naming the option, if a value is wrong."""
        return cls(
            mode=_choice("mode", "on", "shadow", "off"),
            rule=_choice("rule", "stock", "unconsumed"),
            lookback_seconds=_seconds("lookback_seconds", 3600),
            recheck_seconds=_seconds("recheck_seconds", 30),
            assume_release=_text("assume_release", ""),
        )


def is_off() -> bool:
    return _text("mode", "on") == "off"


def is_required() -> bool:
    return _text("required", "false") in ("true", "t", "1")


def _text(name: str, default: str) -> str:
    return str(conf.get(SECTION, name, fallback="")).strip().lower() or default


def _choice(name: str, default: str, *others: str) -> str:
    value = _text(name, default)
    if value not in (default, *others):
        raise ValueError(f"[{SECTION}] {name} is {value!r}, not one of {', '.join((default, *others))}")
    return value


def _seconds(name: str, default: int) -> int:
    value = _text(name, str(default))
    if not value.isdecimal():
        raise ValueError(f"[{SECTION}] {name} is {value!r}, not a whole number of seconds")
    return int(value)
