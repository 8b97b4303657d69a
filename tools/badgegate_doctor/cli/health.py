"""The commands that assess a whole door: `check` and `report`."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import click

from badgegate_doctor.cli.options import NEW_FILE, hardware_options
from badgegate_doctor.hardware import Hardware
from badgegate_door.options import door_argument, json_option
from badgegate_host import files
from badgegate_host.folder import DoorFolder

_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red"}


@click.command()
@door_argument
@hardware_options
@json_option
def check(door: DoorFolder, hardware: Hardware, as_json: bool) -> None:
    """Check each part of DOOR, and say how to fix it.

    The service may keep running. Exits 0 if every check passes, 1 after a warning, 2 after a failure.
    """
    from badgegate_doctor.checks.door_under_test import DoorUnderTest
    from badgegate_doctor.checks.findings import exit_status
    from badgegate_doctor.checks.run import check_all

    findings = check_all(DoorUnderTest(door, hardware, time.time()))
    for name, finding in findings.items():
        if as_json:
            click.echo(json.dumps({"check": name, **asdict(finding)}))
            continue
        click.echo(f"{click.style(finding.grade, fg=_COLOURS.get(finding.grade))}  {name:<17} {finding.detail}")
        if finding.remedy:
            click.echo(f"{'':24}-> {finding.remedy}")
    sys.exit(exit_status(findings.values()))


@click.command()
@door_argument
@hardware_options
@click.option("--out", type=NEW_FILE, help="The archive.  [default: badgegate-report-DATE-TIME.zip]")
def report(door: DoorFolder, hardware: Hardware, out: Path | None) -> None:
    """Make one archive for support, with no key, password, name or face."""
    from badgegate_doctor.checks.door_under_test import DoorUnderTest
    from badgegate_doctor.support.archive import report

    out = out or Path(time.strftime("badgegate-report-%Y%m%d-%H%M%S.zip"))
    if out.exists() or not out.parent.is_dir():
        raise click.UsageError(f"{out} cannot be made: with --out, name a new file, in a folder that exists.")
    archive, summary = report(DoorUnderTest(door, hardware, time.time()))
    files.write_durably(out, archive)
    click.echo(f"{summary}\n\nWrote {out}")
