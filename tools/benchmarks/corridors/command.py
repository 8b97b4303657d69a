"""Measure a door in front of real scenes: its speed beside a bare QR read, its idling, and its wrong refusals.

DATA is the folder of public portraits and scenes. The people and the scenes here were not used for tuning.
"""

import hashlib
from pathlib import Path

import click

from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.progress import bar
from badgegate_trainer.training.train import train
from benchmarks.arguments import FOLDER
from benchmarks.corridors import idle, speed, sweep
from benchmarks.people import People
from benchmarks.tables import table

PARTS = ("speed", "idle", "sweep")


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--only", type=click.Choice(PARTS), multiple=True)
@click.option("--count", default=200, help="How many cards to use.")
def main(data: Path, only: tuple[str, ...], count: int) -> None:
    people, scenes = People.find(data).congress[-count:], sorted(data.glob("scenes/*.jpg"))[1::2]
    if not (people and scenes):
        raise click.UsageError(f"{data} must hold congress and scenes.")
    key = hashlib.sha256(b"benchmark 0").digest()
    signer, parts = CardSigner(train(key, progress=bar).trained, key), only or PARTS
    if "speed" in parts:
        table(("Ours / peer", "Ours, ms", "Peer, ms", "Ratio", ""), speed.rows(signer, people, scenes))
    if "idle" in parts:
        table(("A running door", "Measured"), idle.rows(signer, people[:10], scenes))
    if "sweep" in parts:
        table(("Verdict on a genuine card", "Frames"), sweep.verdicts(signer, people, scenes).most_common())
        table(("Code", "Read in hard conditions"), sweep.reads(3 * count).items())
