"""The [asset_link] section of Airflow's configuration. provider.py declares it."""

from __future__ import annotations

from dataclasses import dataclass

from airflow.configuration import conf

from airflow_asset_link.provider import OPTIONS, SECTION

# The most that the routines take.
_MOST = 2**31 - 1

# As Airflow reads its own switches.
_TRUE, _FALSE = ("true", "t", "1"), ("false", "f", "0")


class WrongOption(ValueError):
    """Its text names the option."""


@dataclass(frozen=True)
class Options:
    mode: str
    rule: str
    lookback_seconds: int
    recheck_seconds: int
    assume_release: str
    required: bool
    max_events_per_run: int
    gauge_seconds: int

    @classmethod
    def read(cls) -> Options:
        return cls(
            mode=_choice("mode", "on", "shadow", "off"),
            rule=_choice("rule", "stock", "unconsumed"),
            lookback_seconds=_count("lookback_seconds", "seconds"),
            recheck_seconds=_count("recheck_seconds", "seconds"),
            assume_release=_text("assume_release"),
            required=_choice("required", *_TRUE, *_FALSE) in _TRUE,
            max_events_per_run=_count("max_events_per_run", "events"),
            gauge_seconds=_count("gauge_seconds", "seconds"),
        )


# These three answer even when an option is wrong. A typo counts as the careful choice.


def is_off() -> bool:
    return _text("mode") == "off"


def is_required() -> bool:
    return _text("required") not in _FALSE


def rules_out_the_window() -> bool:
    return _text("rule") != "stock" and _text("mode") not in ("off", "shadow")


def _text(name: str) -> str:
    text = (str(conf.get(SECTION, name, fallback="")).strip() or OPTIONS[name].default).lower()
    # The command line's word for the same rule.
    return "stock" if (name, text) == ("rule", "window") else text


def _choice(name: str, *choices: str) -> str:
    value = _text(name)
    if value not in choices:
        raise WrongOption(f"[{SECTION}] {name} is {value!r}, not one of {', '.join(choices)}")
    return value


def _count(name: str, unit: str) -> int:
    value = _text(name)
    if not value.isdecimal() or int(value) > _MOST:
        raise WrongOption(f"[{SECTION}] {name} is {value!r}, not a whole number of {unit} from 0 to {_MOST}")
    return int(value)
