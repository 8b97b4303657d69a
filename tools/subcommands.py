"""This command imports a subcommand only when it is wanted, since each needs libraries of its own."""

from collections.abc import Mapping
from importlib import import_module

import click


class Subcommands(click.Group):
    def __init__(self, summary: str, modules: Mapping[str, tuple[str, str]]) -> None:
        """`modules` gives, for each subcommand, the module whose `main` it is and a line of help."""
        super().__init__(help=summary, context_settings={"help_option_names": ["-h", "--help"]})
        self._modules = modules

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            return import_module(self._modules[cmd_name][0]).main if cmd_name in self._modules else None
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"{cmd_name} needs a library; run `tools/dev run pip install {error.name}`"
            ) from error

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in self._modules.items()])
