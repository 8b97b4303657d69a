"""Write docs/reference/commands.md from each command's --help. A test fails if that page is out of date."""

from collections.abc import Iterator
from pathlib import Path

import click

from badgegate_doctor.cli import main as doctor
from badgegate_door.cli import main as door
from badgegate_office.cli import main as office

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "commands.md"
_INTRODUCTION = """# Commands

This page is the `--help` of every command. `tools/dev docs` writes it.

A command exits with 0 if it did its work, 1 if it did only part or the answer is no, and 2 if it could not run.
"""


def page() -> str:
    programs = {"badgegate": office, "badgegate-door": door, "badgegate-doctor": doctor}
    return "\n".join([_INTRODUCTION, *(part for name, group in programs.items() for part in _sections(name, group))])


def _sections(name: str, group: click.Group) -> Iterator[str]:
    top = click.Context(group, info_name=name, terminal_width=110, **group.context_settings)
    yield f"## {name}\n\n```\n{top.get_help()}\n```\n"
    for word, command in group.commands.items():
        yield f"### {name} {word}\n\n```\n{click.Context(command, top, word).get_help()}\n```\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
