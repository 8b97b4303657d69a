"""The command `badgegate`. Each subcommand parses its arguments, calls an operation and prints the result.

Operations that need OpenCV are imported only when they are called, so that the quick commands stay quick.
"""

import click

from badgegate.errors import BadgegateError
from badgegate_host.terminal import SETTINGS, Commands, Failure
from badgegate_office.cli import (
    backup,
    cards,
    doors,
    evaluate,
    keys,
    links,
    people,
    policy,
    printing,
    records,
    serving,
    sites,
    status,
)
from badgegate_office.cli.remedies import describe

SECTIONS: dict[str, list[click.Command]] = {
    "Start": [sites.demo, serving.serve, serving.invite, sites.init, sites.face_detector, status.status],
    "Cards": [cards.issue, cards.visitor, cards.reissue, cards.redraw, printing.contact_sheet, printing.print_cards],
    "People": [
        *(people.list_holders, people.show, people.revoke, people.suspend, people.resume),
        *(people.groups, people.pin, people.forget),
    ],
    "Doors": [doors.add_door, doors.remove_door, policy.policy, policy.lockdown, doors.export],
    "Records": [records.log, records.acknowledge, records.audit, records.purge],
    "Links": [links.mqtt, links.unlock, links.osdp],
    "Keys and models": [keys.keys, keys.train, keys.rotate_key, keys.switch, keys.retire, keys.stolen],
    "Measuring": [evaluate.evaluate],
    "Safekeeping": [sites.passphrase, backup.backup, backup.restore, policy.reconcile, sites.clock],
}


class _Sections(Commands):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            remedy = 'in the folder that holds Badgegate, run pip install ".[trainer]"'
            raise Failure(f"the card office needs {error.name}, which a door's install lacks; {remedy}") from error

    def describe(self, error: Exception) -> str:
        return describe(error) if isinstance(error, BadgegateError) else super().describe(error)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:<13}", each.get_short_help_str(84)) for each in commands])


@click.group(
    cls=_Sections, commands=[each for section in SECTIONS.values() for each in section], context_settings=SETTINGS
)
@click.version_option(package_name="badgegate")
def main() -> None:
    """Run the card office of a Badgegate site. SITE is the folder that `badgegate init` makes."""
