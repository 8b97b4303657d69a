"""Several benchmarks take these arguments."""

from pathlib import Path

import click

from badgegate_office.registry import keys
from badgegate_office.registry.site import Site
from badgegate_trainer.training.trained import Trained

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
site_argument = click.argument("source", metavar="SITE", type=FOLDER)


def model_of(source: Path) -> Trained:
    """Return the model under which the site in this folder issues cards."""
    with Site.open(source) as site:
        return keys.trained(site, keys.current(site, "model"))
