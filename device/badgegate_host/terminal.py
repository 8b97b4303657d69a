"""What all three commands do alike: errors as one line and exit status 2, never as a traceback."""

import logging
import os
import sqlite3
import sys
from typing import Any

import click

from badgegate.errors import BadgegateError

SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
EXPECTED_ERRORS = (BadgegateError, OSError, sqlite3.Error)
"""What bad input or a bad disk may raise. Anything else is a bug."""


class Failure(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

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

    def describe(self, error: Exception) -> str:
        return explain(error)


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, sqlite3.Error):
        return f"a database cannot be used: {error}"
    return str(error)


def use_one_thread() -> None:
    """Before numpy and OpenCV load. A frame's work is too small to share, and idle pools cost memory and time."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
