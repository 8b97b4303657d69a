"""The command `badgegate-doctor`.

Each subcommand imports what it needs when it is called, so that a broken library stops no other.
"""

import click

from badgegate_doctor.cli import bench, camera, files, health, pins
from badgegate_host.terminal import SETTINGS, Commands

COMMANDS = [
    health.check,
    files.explain,
    camera.aim_camera,
    camera.lamp,
    pins.pins,
    files.inspect,
    bench.bench,
    camera.record,
    health.report,
]


@click.group(cls=Commands, commands=COMMANDS, context_settings=SETTINGS)
@click.version_option(package_name="badgegate")
def main() -> None:
    """Find out what is wrong at a door. DOOR is its folder; on an installed Pi, /var/lib/badgegate/door."""
