"""Hearing from the doors and reaching them, by stick or by broker, as many commands do on the way."""

from pathlib import Path

import click

from badgegate_door.links import needing
from badgegate_door.terminal import TROUBLE, explain
from badgegate_trainer.links import broker as brokers
from badgegate_trainer.site import bundles, doors, reports
from badgegate_trainer.site.site import Site

Troubles = dict[str, tuple[str, ...] | None]
"""By door. None if it did not answer."""


def take_news(site: Site, *places: Path) -> tuple[Troubles, bool]:
    """Takes in the reports in `places`, in the site's own door folders and from the broker. False if any failed."""
    due, sound = reports.take_local_reports(site), True
    for place in places:
        for path, found in reports.reports_in(site, place):
            if isinstance(found, tuple):
                due |= reports.take_report(site, *found)
            else:
                sound = False
                click.echo(f"{path} is passed over: {explain(found)}", err=True)
    if due:
        _publish_what_doors_knew(site)
    troubles, reached = reach_doors(site, thorough=True)
    return troubles, sound and reached


def reach_doors(site: Site, thorough: bool = False) -> tuple[Troubles, bool]:
    """The troubles of each door that was called, and whether the broker did its part. With no broker, does nothing.

    Only doors that are behind are called, unless `thorough`. A failure is told and not raised: the change stands.
    """
    troubles: Troubles = {}
    if not (broker := brokers.broker_of(site)):
        return troubles, True
    for _ in range(2):  # The second time, with bundles that say what the doors knew.
        wanted = [door for door in doors.all_doors(site) if thorough or door.behind]
        if not (linked := [door for door in wanted if brokers.is_linked(site.door_folder(door.name))]):
            break
        troubles |= dict.fromkeys(door.name for door in linked)
        try:
            with needing("mqtt"):
                from badgegate_trainer.links.calling import call
            outcome = call(site, broker, linked, thorough)
        except TROUBLE as error:
            return troubles, _tell_failure(site, explain(error))
        troubles |= outcome.troubles
        if outcome.due:
            _publish_what_doors_knew(site)
        if outcome.failure:
            return troubles, _tell_failure(site, outcome.failure)
        if not outcome.due:
            break
    return troubles, True


def _publish_what_doors_knew(site: Site) -> None:
    bundles.publish(site)
    click.echo("The doors knew of later changes than this registry; `badgegate status` shows them.", err=True)


def update_logins(site: Site, new_door: str | None = None) -> None:
    """After a door has come, gone or had a new key."""
    if not (broker := brokers.broker_of(site)):
        return
    if new_door:
        brokers.point_at(site.door_folder(new_door), broker)
    if brokers.write_files(site):
        click.echo(
            f"The logins have changed. Copy {brokers.folder_of(site) / 'passwords'} to {broker.host}, and run:\n"
            f"  sudo install -o mosquitto -m 600 passwords {broker.files_at}/ && sudo systemctl reload mosquitto"
        )


def health(troubles: Troubles, door: str) -> str:
    if door not in troubles:
        return "not linked"
    return "NO ANSWER" if (own := troubles[door]) is None else ", ".join(own) or "well"


def _tell_failure(site: Site, failure: str) -> bool:
    click.echo(f"MQTT failed: {failure}. Nothing is lost: `badgegate status {site.path}` tries again.", err=True)
    return False
