"""What the commands that are written in Python say of a misspelt name."""

import argparse
import difflib
from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message, or nothing if no known name is near."""
    near = difflib.get_close_matches(name, list(known), 1)
    return f"; did you mean '{near[0]}'?" if near else ""


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    given, unknown = parser.parse_known_args(words)
    for word in unknown:
        if word.startswith("-") and word != "-":
            name = word.partition("=")[0]
            hint = suggestion(name, parser._option_string_actions)
            parser.error(f"there is no option '{name}'{hint}")
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return given
