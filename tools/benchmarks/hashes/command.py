"""Measure accuracy beside the peers, and print the tables of docs/measurements/hash.md."""

import hashlib
import platform
import statistics
import time
from pathlib import Path

import click

from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.rates import rate
from badgegate_trainer.progress import bar
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.training.recipe import DESIGN
from badgegate_trainer.training.train import train
from benchmarks.arguments import FOLDER
from benchmarks.hashes import adapted, comparison, forged, genuine, informed, scaling
from benchmarks.hashes.first_model import FIRST
from benchmarks.people import People
from benchmarks.tables import table

PARTS = ("genuine", "forged", "informed", "adapted", "peers", "training")
_PEERS_FALSE_REJECTS = 0.005
"""This is more than our own, which only favours the peers."""


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--quick", is_flag=True, help="Make only a few trials, and skip the parts peers and training.")
@click.option("--thorough", is_flag=True, help="Try every disguise on every forgery, for 6 minutes more.")
@click.option("--seed", default=0, help="Choose the hash key, and so the model.")
@click.option("--first-model", is_flag=True, help="Measure the model of release 0.1.0.")
@click.option("--sheet", type=click.Path(dir_okay=False, path_type=Path), help="Where to draw the forger's best work.")
@click.option("--only", type=click.Choice(PARTS), multiple=True)
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Where to draw the error curves.")
def main(
    data: Path,
    quick: bool,
    thorough: bool,
    seed: int,
    first_model: bool,
    sheet: Path | None,
    only: tuple[str, ...],
    plot: Path | None,
) -> None:
    people, parts, began = People.find(data), only or PARTS[: 4 if quick else None], time.monotonic()
    if not (people.congress and all(people.studio) and people.real_prints):
        raise click.UsageError(f"{data} must hold congress, studio and real-prints.")
    key = hashlib.sha256(f"benchmark {seed}".encode()).digest()
    design = FIRST if first_model else DESIGN
    signer = CardSigner(train(key, progress=bar, design=design).trained, key)
    click.echo(
        f"{platform.platform()}, Python {platform.python_version()}; trained in {time.monotonic() - began:.0f} s"
    )
    if "genuine" in parts:
        _genuine(signer, people, quick)
    if "forged" in parts:
        _forged(signer, people, quick, thorough, plot)
    faces = people.studio[0][: 6 if quick else None]
    pairs = [(holder, faces[(number + len(faces) // 3) % len(faces)]) for number, holder in enumerate(faces)]
    if "informed" in parts:
        table(("Forgery", "Opened the door"), informed.try_people(signer, faces, len(faces) - 1, prints=4).items())
    if "adapted" in parts:
        own = adapted.practice_site(design, hashlib.sha256(key).digest())
        found = {"Badgegate": adapted.against_ours(signer, own, pairs)}
        for name, conditions in (("normal", NORMAL), ("hard", HARD)):
            found[f"A genuine card, in {name} conditions"] = adapted.floor(pairs, conditions)
        _reaches(found | {"Badgegate, on the peers' pairs": found["Badgegate"][::3]})
        if sheet:
            adapted.draw_sheet(pairs[::5], found["Badgegate"][::5], sheet)
    if "peers" in parts:
        limits = comparison.peer_limits(faces, _PEERS_FALSE_REJECTS)
        _reaches({name: adapted.against_peer(name, each, pairs[::3]) for name, each in limits.items()})
    if "training" in parts:
        photos = sorted(data.glob("congress/*.jpg"))
        costs = {count: scaling.training_cost(signer.trained, photos[:count]) for count in (360, 3600)}
        lines = [(count, f"{c.seconds:.0f}", f"{c.cores:.1f}", f"{c.megabytes:.0f}") for count, c in costs.items()]
        table(("Photos to train on", "Seconds", "Cores in use", "MB"), lines)
    click.echo(f"\n{time.monotonic() - began:.0f} s in all")


def _genuine(signer: CardSigner, people: People, quick: bool) -> None:
    studio = [path for paths in people.studio for path in paths]
    sets = {"congress": people.congress[: 12 if quick else 150], "studio": studio[: 8 if quick else None]}
    outcomes = {name: genuine.try_people(signer, paths, 3 if quick else 11, name) for name, paths in sets.items()}
    rows = [(f"{name}: portraits issued", f"{len(outcomes[name])} of {len(paths)}") for name, paths in sets.items()]
    rows += [(f"{name}: {what}", str(r)) for name in sets for what, r in genuine.acceptance(outcomes[name]).items()]
    real = genuine.real_prints(signer, people.real_prints)
    rows.append(
        ("real prints, one frame", f"{sum(d <= 1 for d in real)} of {len(real)}; worst distance {max(real):.2f}")
    )
    table(("Genuine", "Accepted"), rows)
    table(
        ("Genuine, by skin tone", "False rejects"),
        genuine.false_rejects_by_tone([*outcomes["congress"], *outcomes["studio"]]).items(),
    )


def _forged(signer: CardSigner, people: People, quick: bool, thorough: bool, plot: Path | None) -> None:
    pairs, nearest = forged.other_people(signer, people.congress[: 25 if quick else 1010])
    studio = [paths[: 6 if quick else None] for paths in people.studio]
    results = forged.try_studio(signer, studio, donors=4 if quick else 50, filmed=1 if quick else 5, thorough=thorough)
    rows = [(kind, str(rate(opened))) for (measure, kind), opened in results.items() if measure == "opens"]
    table(("Forgery", "Opened the door"), [("another person", f"{pairs}; least distance {nearest:.2f}"), *sorted(rows)])
    table(
        ("One frame, at 1% false rejects", "Hash and zone", "Accepted"),
        [
            (kind, name, comparison.accepted(*distances))
            for kind in forged.KINDS
            for name, distances in comparison.contenders(results, kind).items()
        ],
    )
    if plot:
        comparison.plot(results, plot)


def _reaches(found: dict[str, list[adapted.Best]]) -> None:
    quartiles = {name: statistics.quantiles([best.reach for best in each]) for name, each in found.items()}
    rows = [
        (name, len(found[name]), f"{mid:.2f}", f"{low:.2f} to {high:.2f}")
        for name, (low, mid, high) in quartiles.items()
    ]
    table(("Against", "Pairs", "Median reach", "Middle half"), rows)
