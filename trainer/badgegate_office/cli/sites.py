"""The commands about a site as a whole."""

import itertools
from pathlib import Path

import click

from badgegate_office.cli import prompts, serving
from badgegate_office.cli.prompts import PATH, site_argument, yes_option
from badgegate_office.registry.site import Site
from badgegate_trainer import progress


@click.command()
@click.option("--out", type=PATH, help="The folder to make. The default is demo.")
@click.option("--photo", type=PATH, help="A photo for the genuine card, in place of a drawn portrait.")
@click.option("--console", is_flag=True, help="Serve a lived-in site with two simulated doors, for a browser.")
@serving.port_option
def demo(out: Path | None, photo: Path | None, console: bool, port: int) -> None:
    """Make a site, and try a genuine card and five bad ones at its door."""
    from badgegate_office.demo import run_demo

    names = (Path("demo" if number == 1 else f"demo-{number}") for number in itertools.count(1))
    out = out or next(name for name in names if not name.exists())
    if console:
        serving.serve_demo(out / "site", photo, port)
    else:
        run_demo(out, photo, click.echo)


@click.command()
@click.argument("site", type=PATH)
@click.option("--organisation", help="The name that cards show. The default is the folder's name.")
def init(site: Path, organisation: str | None) -> None:
    """Make a site: keys, a trained model, and a first door that is open to every card."""
    from badgegate_office.operations import sites

    with sites.create_site(site, organisation=organisation, progress=progress.bar) as new:
        click.echo(f"Made the site {site}, in the time zone {new.policy.timezone}.")
        click.echo(f"Its first door is the folder {new.door_folder(sites.FIRST_DOOR).path}, and is open to every card.")
        click.echo(f"Next: badgegate issue {site} --id ID --name NAME --photo FILE")
        click.echo(f"  or: badgegate issue {site} --roster FILE")
        click.echo(f"To find and level faces better, first run: badgegate face-detector {site}")


@click.command()
@site_argument
@click.option("--from", "source", type=PATH, metavar="FILE", help="Take it from this file, or a folder that holds it.")
def face_detector(site: Site, source: Path | None) -> None:
    """Fetch a better face detector, which levels heads and refuses fewer photos.

    It is YuNet (230 kB, MIT licence), from its makers' repository on Hugging Face. Its SHA-256 is checked.
    """
    from badgegate_office.operations.face_detector import install_face_detector

    if install_face_detector(site, source):
        click.echo("The site has the face detector. New photos are framed with it, and existing cards do not change.")
    else:
        click.echo("The site has the face detector already.")


@click.command()
@site_argument
@yes_option
def clock(site: Site, yes: bool) -> None:
    """Confirm that this computer's clock is right, when it is far from the site's last change."""
    from badgegate_office.operations import sites

    if not site.clock_is_doubtful():
        click.echo(f"The clock is not in doubt: {site.describe_clock()}.")
        return
    prompts.confirm(prompts.clock_question(site), yes)
    sites.confirm_clock(site)
    click.echo("The clock is believed from now on.")


@click.command()
@site_argument
@click.option("--remove", is_flag=True, help="Keep the signing keys without a passphrase.")
def passphrase(site: Site, remove: bool) -> None:
    """Set or change the passphrase on the signing keys.

    Commands that sign then ask for it, or take it from BADGEGATE_PASSPHRASE.
    """
    from badgegate_office.operations import sites

    site.require_keys()
    sites.set_passphrase(site, None if remove else prompts.secret("New passphrase", prompts.NEW_PASSPHRASE, new=True))
    click.echo("The signing keys have no passphrase." if remove else "The passphrase is set. Nothing can recover it.")
