"""Runs random histories of a site and its doors, and stops at the first that breaks a promise.

    tools/dev stress histories [--count 2000] [--seed 0]

A seed always gives the same history, so `--seed N --count 1` repeats a failure.
"""

import time
from collections import Counter

import click

from stress.histories.history import FailedHistory, run_history
from stress.histories.world import Violation


@click.command(help=__doc__)
@click.option("--count", type=click.IntRange(min=1), default=2000, show_default=True, help="How many histories to run.")
@click.option("--seed", default=0, show_default=True, help="The seed of the first history.")
def main(count: int, seed: int) -> None:
    tally, began = Counter[str](), time.monotonic()
    for each in range(seed, seed + count):
        try:
            tally += run_history(each)
        except FailedHistory as failure:
            if not isinstance(failure.__cause__, Violation):
                raise
            raise click.ClickException(str(failure)) from failure
    for name, times in sorted(tally.items(), key=lambda pair: (pair[0].startswith("("), pair[0])):
        click.echo(f"{times:>9,}  {name}")
    click.echo(f"All {count:,} histories passed, in {(time.monotonic() - began) / count:.2f} s each.")
