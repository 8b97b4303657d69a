"""Reading the TOML files that people type."""

import re
import tomllib
from typing import TypeVar

import msgspec

from badgegate import limits
from badgegate.errors import ConfigError
from badgegate_host.config_errors import describe

T = TypeVar("T")

_PART = re.compile(r"""[A-Za-z0-9_-]++|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?""")
_TOKEN = re.compile(
    r"#.*"
    r'|"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    rf"|(?:{_PART.pattern})(?P<dotted>(?:[ \t]*+\.[ \t]*+(?:{_PART.pattern}))*+)"
)
"""This matches a comment, a string of several lines, or a word with any that are joined to it by dots."""


def parse_toml(text: str, kind: type[T], source: object) -> T:
    check_keys(text, source)
    try:
        return msgspec.convert(tomllib.loads(text), kind)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{source}: {describe(error, kind)}") from error
    except ValueError as error:
        raise ConfigError(f"{source}: {error}{_line_of(error, text)}") from error
    except RecursionError as error:
        raise ConfigError(f"{source}: its brackets are nested too deeply") from error


def check_keys(text: str, source: object) -> None:
    """Refuse what would exhaust a parser, whose time and memory grow with the square of a key's parts."""
    dots = 0
    for token in _TOKEN.finditer(text):
        if token["dotted"]:
            dots += (further := len(_PART.findall(token["dotted"])))
            if further >= limits.CONFIG_KEY_PARTS:
                line = text.count("\n", 0, token.start()) + 1
                raise ConfigError(f"{source}: the key at line {line} has over {limits.CONFIG_KEY_PARTS} dotted parts")
            if dots > limits.CONFIG_DOTS:
                raise ConfigError(f"{source}: its keys and numbers have over {limits.CONFIG_DOTS:,} dots in all")


def _line_of(error: ValueError, text: str) -> str:
    """Return the text of the line at fault, since tomllib gives only its number."""
    found = re.search(r"at line (\d+)", str(error))
    return f": {text.splitlines()[int(found[1]) - 1].strip()[:100]!r}" if found else ""
