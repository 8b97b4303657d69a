"""What all three commands do alike: errors as one line and exit status 2, never as a traceback."""

import logging
import os
import re
import sqlite3
import sys
from typing import Any

import click

from badgegate.errors import BadgegateError

SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
EXPECTED_ERRORS = (BadgegateError, OSError, sqlite3.Error)
"""Bad input or a bad disk may raise these. Anything else is a bug."""
_NOT_TEXT = re.compile("[\ud800-\udfff]")
"""Python puts one of these in the place of each byte that it could not decode."""


class Failure(click.ClickException):
    """Click prints this error as one line, and exits with status 2."""

    exit_code = 2


class Commands(click.Group):
    """This group lists its commands in their given order, and prints expected errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and any(map(_NOT_TEXT.search, rest)):
            _check_text(click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        logging.basicConfig(format="%(message)s")
        # A name that the terminal's encoding lacks must not fail a command whose work is already done.
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except EXPECTED_ERRORS as error:
            raise Failure(self.describe(error)) from error
        except UnicodeEncodeError as error:
            # Such bytes also come from a pipe, the environment, or a file's name. The text may be secret.
            if not _NOT_TEXT.match(error.object, error.start):
                raise
            raise Failure("a name or other input has a byte that is not UTF-8; rename it, or type it again") from error

    def describe(self, error: Exception) -> str:
        return explain(error)


def _check_text(context: click.Context, arguments: list[str]) -> None:
    """Refuse a byte that is not UTF-8 in any argument but a path, before the command has done anything."""
    given, _, _ = context.command.make_parser(context).parse_args(list(arguments))
    for parameter in context.command.params:
        value = given.get(parameter.name or "")
        texts = [each for each in (value if isinstance(value, list | tuple) else [value]) if isinstance(each, str)]
        if not isinstance(parameter.type, click.Path | click.File) and any(map(_NOT_TEXT.search, texts)):
            raise Failure(f"{parameter.get_error_hint(context)} has a byte that is not UTF-8; type it again")


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, sqlite3.Error):
        return f"a database cannot be used: {error}"
    return str(error)


def use_one_thread() -> None:
    """Limit numpy and OpenCV to one thread. Call this before they are imported.

    A frame's work is too small to share, and idle pools cost memory and time.
    """
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
