"""Time the office at a copy of SITE that is made very large, with PINs at every door. This needs Linux or macOS.

The site's first holder is copied until there are enough. With --backup each has a portrait, which needs 11 GB of disk.
"""

import shlex
import shutil
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import click
import numpy as np
from PIL import Image

from badgegate.formats.events import Event, Kind
from badgegate.reasons import Reason
from badgegate_door.storage.event_log import LogWriter
from badgegate_door.storage.usb import exchange
from badgegate_host.folder import DoorFolder
from badgegate_office.operations.doors import export_bundles
from badgegate_office.operations.policy import apply_policy
from badgegate_office.registry import doors as door_table
from badgegate_office.registry.holders import find
from badgegate_office.registry.site import Site
from badgegate_trainer.cards.specimen import specimen_portrait
from benchmarks.arguments import site_argument
from benchmarks.cost import measure
from benchmarks.large_site import add_doors, add_holders

_ROSTER_ROWS = 5000
_STICK = Path("stick")
_COMMANDS = """issue --id new --name "New Person" --photo 1.png --frame 0,0,376,470
visitor --name "A Guest" --photo 2.png --frame 0,0,376,470
reissue new
redraw new
print new
list
show e9
suspend e9
resume e9
groups e9 staff
pin e9 --remove
forget new --yes
add-door annex
remove-door annex --yes
policy
lockdown
lockdown --end
log --id e7
acknowledge
audit
purge --events 1 --visitors 1 --yes
keys
rotate-key
switch
retire key 1 --yes
stolen main --yes
reconcile
clock
invite Amara"""
"""The other commands whose work may grow with the site, each without its SITE."""


def _visit_doors(site: Site, events: int, holders: int) -> None:
    """Give each door its share of the events, and have it leave its report on the stick."""
    export_bundles(site, _STICK)
    for at, door in enumerate(every := door_table.all_doors(site)):
        folder = DoorFolder(Path("walls", door.name))
        if not folder.path.exists():
            shutil.copytree(site.door_folder(door.name).path, folder.path)
        numbers = range(events // len(every))
        with closing(LogWriter(folder.log_file)) as log:
            log.append(
                [Event(Kind.GRANTED, site.now() - n - 10 * at, True, 0, 1 + n % holders, 1, Reason.OK) for n in numbers]
            )
        exchange(folder, _STICK, clock_trusted=True)


def _write_roster(site: Site, rows: int) -> None:
    holders = (find(site, f"e{number}") for number in range(1, rows + 1))
    lines = (f"{each.id},{each.name},{each.role}\n" for each in holders)
    Path("roster.csv").write_text(f"id,name,role\n{''.join(lines)}")


@click.command(help=__doc__)
@site_argument
@click.option("--holders", default=50_000, show_default=True)
@click.option("--doors", default=100, show_default=True)
@click.option("--events", default=1_000_000, show_default=True)
@click.option("--backup", is_flag=True, help="Also measure backup and restore.")
def main(source: Path, holders: int, doors: int, events: int, backup: bool) -> None:
    with tempfile.TemporaryDirectory() as work, chdir(work), Site.open(shutil.copytree(source, Path("site"))) as site:
        with site.transaction():
            add_holders(site, holders, portraits=backup)
            add_doors(site, doors)
        apply_policy(site)
        _visit_doors(site, events, holders)
        measure("export, all events new", "export", "site", "stick")
        _visit_doors(site, events // 100, holders)
        measure("export, 1% of events new", "export", "site", "stick")
        _write_roster(site, min(holders, _ROSTER_ROWS))
        measure("a dry run of unchanged rows", "issue", "site", "--roster", "roster.csv", "--dry-run")
        for seed in (1, 2):
            Image.fromarray(specimen_portrait(np.random.default_rng(90 + seed))).save(f"{seed}.png")
        measure("revoke", "revoke", "site", "e7")
        measure("status", "status", "site")
        measure("log --last 50", "log", "site", "--last", "50")
        measure("log, first 50 lines", "log", "site", lines=50)
        measure("log --all", "log", "site", "--all")
        for command in _COMMANDS.splitlines():
            name, *options = shlex.split(command)
            measure(command[:27], name, "site", *options)
        if backup:
            click.echo(f"The registry has {Path('site/registry.db').stat().st_size / 2**20:,.0f} MB.")
            measure("backup", "backup", "site", "site.backup")
            shutil.rmtree("site")
            measure("restore", "restore", "site.backup", "site")
