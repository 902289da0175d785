"""The [asset_link] section of Airflow's configuration. provider.py declares it."""

from __future__ import annotations

from dataclasses import dataclass

from airflow.configuration import conf

from airflow_asset_link.provider import OPTIONS, SECTION

# The most that the routines take.
_MOST = 2**31 - 1

# As Airflow reads its own switches.
_TRUE, _FALSE = ("true", "t", "1"), ("false", "f", "0")

_CHOICES = {
    "mode": ("on", "shadow", "off"),
    "rule": ("unconsumed", "stock", "window"),
    "required": (*_TRUE, *_FALSE),
    "install_on_start": (*_TRUE, *_FALSE),
}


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
        """A wrong option counts as its default. A wrong mode is refused, since whoever sets one does not want "on"."""
        if mistake := _mistake_in("mode"):
            raise WrongOption(mistake)
        # "window" is the command line's word for Airflow's rule.
        rule = "unconsumed" if _value("rule") == "unconsumed" else "stock"
        is_capped = rule == "unconsumed" or has_its_own_cap()
        return cls(
            mode=_value("mode"),
            rule=rule,
            lookback_seconds=int(_value("lookback_seconds")),
            recheck_seconds=int(_value("recheck_seconds")),
            assume_release=_value("assume_release"),
            required=is_required(),
            max_events_per_run=int(_value("max_events_per_run")) if is_capped else 0,
            gauge_seconds=int(_value("gauge_seconds")),
        )


def has_its_own_cap() -> bool:
    return _value("max_events_per_run") != OPTIONS["max_events_per_run"].default


def is_off() -> bool:
    return _text("mode") == "off"


def is_required() -> bool:
    return _value("required") in _TRUE


def installs_on_start() -> bool:
    return _value("install_on_start") in _TRUE


def mistakes() -> list[str]:
    """One sentence for each option that counts as its default."""
    return [mistake for name in OPTIONS if name != "mode" and (mistake := _mistake_in(name))]


def _value(name: str) -> str:
    return OPTIONS[name].default.lower() if _mistake_in(name) else _text(name)


def _text(name: str) -> str:
    return (str(conf.get(SECTION, name, fallback="")).strip() or OPTIONS[name].default).lower()


def _mistake_in(name: str) -> str | None:
    text = _text(name)
    if name in _CHOICES and text not in _CHOICES[name]:
        return f"[{SECTION}] {name} is {text!r}, not one of {', '.join(_CHOICES[name])}"
    if OPTIONS[name].type == "integer" and not (text.isdecimal() and len(text) < 20 and int(text) <= _MOST):
        return f"[{SECTION}] {name} is {text!r}, not a whole number from 0 to {_MOST}"
    return None
