"""Checks a caller's options against the catalogue. Drivers would take "no" for true, and SQL could not tell."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta, timezone
from difflib import get_close_matches
from typing import Any

from airflow_asset_link.api.catalogue import CATALOGUE, options_in, refusal

_LONGEST_MATCH = 500
_AGE = re.compile(r"(\d+) ?([SMHDW])", re.ASCII)
_SECONDS_IN = {"S": 1, "M": 60, "H": 3600, "D": 86_400, "W": 604_800}
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)?)?",
    re.ASCII,
)


def values_of(groups: Iterable[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """The catalogue's options as the queries' `:names`. Only those in `groups` may be given."""
    taken = options_in(groups)
    for name in options:
        if name not in taken:
            if similar := get_close_matches(name.lower(), taken, n=1, cutoff=0.75):
                raise refusal("mistyped_option", name=name, similar=similar[0])
            raise refusal("not_an_option", name=name, choices=", ".join(taken))
    values: dict[str, Any] = {
        name: False if spec["type"] == "switch" else None
        for name, spec in options_in(CATALOGUE["groups"]).items()
    }
    values.update(dict.fromkeys(CATALOGUE["of_a_user"]))
    for name, spec in taken.items():
        value = spec.get("default") if options.get(name) is None else options[name]
        if value is not None:
            values[name] = _checked(name, spec, value)
    if values["since"] and values["until"] and values["since"] > values["until"]:
        raise refusal("reversed_span")
    return values


def require_integer(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not -(2**63) <= value < 2**63:
        raise refusal("not_an_integer", name=name)
    return value


def require_text(name: str, value: object) -> str:
    """Python reads bytes that are not UTF-8 as surrogates, and Node as U+FFFD."""
    if re.search("[\0\ud800-\udfff\ufffd]", str(value)):
        raise refusal("not_text", name=name)
    return str(value)


def _checked(name: str, spec: Mapping[str, Any], value: Any) -> object:
    kind = spec["type"]
    if value not in spec.get("choices", [value]):
        raise refusal("not_a_choice", name=name, choices=", ".join(spec["choices"]))
    if "most" in spec and not (isinstance(value, (int, float)) and 0 <= value <= spec["most"]):
        raise refusal("out_of_range", name=name, most=spec["most"])
    if kind in ("names", "kinds", "fates", "integers"):
        items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        listed = [(require_integer if kind == "integers" else require_text)(name, item) for item in items]
        if kind == "fates" and any(str(fate).lower() not in CATALOGUE["fates"] for fate in listed):
            raise refusal("not_a_choice", name=name, choices=", ".join(CATALOGUE["fates"]))
        return (json.dumps(listed) if kind == "names" else json.dumps(listed).lower()) if listed else None
    if kind == "pattern":
        return _pattern_for(require_text(name, value))
    if kind in ("truth", "switch") and not isinstance(value, bool):
        raise refusal("not_a_truth", name=name)
    if kind in ("start", "end"):
        return _utc_text(name, str(value).strip().upper(), time.min if kind == "start" else time.max)
    if kind == "integer":
        return require_integer(name, value)
    return require_text(name, value) if kind in ("text", "name") else value


def _pattern_for(text: str) -> str:
    """A regular expression for plain text in any letter case, whether or not JSON has escaped it."""
    if not 0 < len(text) <= _LONGEST_MATCH:
        raise refusal("no_pattern")

    def spellings(character: str) -> Iterator[str]:
        for letter in (character, character.lower(), character.upper()):
            as_codes = re.sub("(....)", r"\\u\1", letter.encode("utf-16-be").hex())
            for spelling in (letter, json.dumps(letter)[1:-1], as_codes):
                yield re.sub(r"[$()*+.?[\\\]^{|}]", r"\\\g<0>", spelling)

    return "".join(f"(?:{'|'.join(dict.fromkeys(spellings(each)))})" for each in text)


def _utc_text(name: str, text: str, time_of_bare_date: time) -> str:
    """In the form that all three engines compare with their timestamps."""
    try:
        instant = _read_time(text, time_of_bare_date).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        raise refusal("not_a_time", name=name) from None
    return instant.replace(tzinfo=None).isoformat(" ", "microseconds")


def _read_time(text: str, time_of_bare_date: time) -> datetime:
    if age := _AGE.fullmatch(text):
        return datetime.now(timezone.utc) - timedelta(seconds=int(age[1]) * _SECONDS_IN[age[2]])
    # Before Python 3.11, fromisoformat reads only what isoformat writes.
    if not (parts := _ISO.fullmatch(text)):
        raise ValueError(text)
    day, minute, second, fraction, hours, minutes = parts.groups()
    if not minute:
        return datetime.combine(date.fromisoformat(day), time_of_bare_date, timezone.utc)
    zone = f"{hours or '+00'}:{minutes or '00'}"
    return datetime.fromisoformat(f"{day}T{minute}:{second or '00'}.{fraction or '':0<6.6}{zone}")
