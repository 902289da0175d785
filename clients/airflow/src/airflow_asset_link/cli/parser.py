"""Reads a command line by the catalogue's options."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Collection
from functools import partial
from importlib.metadata import version
from itertools import chain
from typing import Any, NoReturn

from airflow_asset_link.api.arguments import require_integer
from airflow_asset_link.api.catalogue import CATALOGUE, options_in, say

_MOST_IDS = 1_000_000


class WrongUsage(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WrongUsage(message)


class _OnlyOne(argparse.Action):
    def __call__(self, parser: Any, flags: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(flags, self.dest) not in (None, value):
            raise argparse.ArgumentError(self, say("usage", "name"))
        setattr(flags, self.dest, value)


class _AddIds(argparse.Action):
    def __call__(self, parser: Any, flags: argparse.Namespace, ranges: Any, flag: str | None = None) -> None:
        ids = getattr(flags, self.dest) or []
        if len(ids) + sum(each.stop - each.start for each in ranges) > _MOST_IDS:
            raise argparse.ArgumentError(self, say("usage", "too_many_ids"))
        ids.extend(chain.from_iterable(ranges))
        setattr(flags, self.dest, ids)


def _number(kind: str, pattern: str, convert: Callable[[str], float], text: str) -> float:
    if not re.fullmatch(pattern, text.strip(), re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is invalid. {say('usage', kind)}")
    return convert(text)


def _words(text: str) -> list[str]:
    return re.split(r"[\s,]+", text.strip())


def read_id(digits: str) -> int:
    """Python refuses to read thousands of digits, and twenty are too many already."""
    return require_integer("a number", int(digits.strip().lstrip("0")[:20] or 0))


def _whole_number(text: str) -> int:
    return int(_number("integer", r"\d+", read_id, text))


def _ranges(text: str) -> list[range]:
    """7,9 or 858-862."""
    ranges = []
    for word in _words(text):
        ends = [_whole_number(end) for end in re.split(r"(?<=\d)-", word, maxsplit=1)]
        if ends[-1] < ends[0]:
            raise argparse.ArgumentTypeError(f"{word!r} is invalid. {say('usage', 'range')}")
        ranges.append(range(ends[0], ends[-1] + 1))
    return ranges


# By the option's type. A list may be repeated, and may have several items separated by commas or white space.
_READING: dict[str, dict[str, Any]] = {
    "switch": {"action": "store_true"},
    "truth": {"action": argparse.BooleanOptionalAction},
    "name": {"action": _OnlyOne},
    "names": {"action": "extend", "type": _words},
    "fates": {"action": "extend", "type": _words},
    "kinds": {"action": "extend", "type": _words},
    "integer": {"type": _whole_number},
    "integers": {"action": _AddIds, "type": _ranges},
    "seconds": {"type": partial(_number, "seconds", r"\d*\.?\d+", float)},
}


def parse(
    program: str, arguments: list[str], commands: Collection[str]
) -> tuple[str, list[str], dict[str, Any]]:
    """Returns the command, its arguments, and its options by the names that the functions give them."""
    outer = _Parser(program, epilog=say("remarks", "exit_status"), allow_abbrev=False)
    outer.add_argument("-V", "--version", action="version", version=version("airflow-asset-link"))
    choices = outer.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in commands:
        choices.add_parser(name, help=CATALOGUE["commands"][name]["help"])
    command = outer.parse_args(arguments[:1]).command

    described = CATALOGUE["commands"][command]
    parser = _Parser(f"{program} {command}", description=described["help"], allow_abbrev=False)
    for name, meaning in described["arguments"].items():
        parser.add_argument(name, nargs="?", help=meaning)
    for name, spec in options_in(described["groups"]).items():
        spellings = re.findall(r"(?<!\S)-[\w-]+", f"{spec['flag']} {spec.get('also', '')}")
        placeholder = "".join(re.findall("<.*>", spec["flag"]))
        settings = {**_READING.get(spec["type"], {}), "dest": name, "help": spec["help"]}
        if placeholder:
            default = os.environ.get(spec.get("variable", "")) or spec.get("default")
            settings.update(
                metavar=None if "choices" in spec else placeholder,
                choices=spec.get("choices"),
                default=default,
            )
        if "default" in spec:
            settings["help"] += " (default: %(default)s)"
        parser.add_argument(*spellings, **settings)
    flags = vars(parser.parse_intermixed_args(arguments[1:]))
    flags["json"] |= flags["output"] == "json"
    given = [flags.pop(name) for name in described["arguments"]]
    return command, [argument for argument in given if argument is not None], flags
