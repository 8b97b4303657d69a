"""The commands that examine one file: `explain` and `inspect`."""

import json
import sys
import time
from pathlib import Path

import click

from badgegate_doctor.cli.options import NEW_FILE
from badgegate_doctor.cli.output import as_text
from badgegate_door.options import door_argument, json_option
from badgegate_host import files
from badgegate_host.folder import DoorFolder


@click.command()
@door_argument
@click.argument("image", type=click.Path(path_type=Path))
@click.option("--out", type=NEW_FILE, help="Where to draw the picture.  [default: IMAGE's name with -explained.png]")
@click.option("--at", "when", metavar="TIME", help="Judge it as at this time, such as '2030-05-17 14:05'.")
def explain(door: DoorFolder, image: Path, out: Path | None, when: str | None) -> None:
    """Show each stage of the verdict on IMAGE, and name the cause.

    Exits 0 if the card would open DOOR, and 1 if not.
    """
    from dataclasses import replace
    from datetime import UTC

    from badgegate_doctor.camera.drawing import draw
    from badgegate_doctor.camera.explain import examine, stages
    from badgegate_door.hardware.clock import parse_time
    from badgegate_door.hardware.recording import read_picture
    from badgegate_door.runtime.situation import verifier_and_situation

    frame, (verifier, situation), now = read_picture(image), verifier_and_situation(door), time.time()
    zone, camera = verifier.bundle.policy.zone, door.config().camera
    out = out or Path(f"{image.stem}-explained.png")
    if out.suffix.lower() != ".png" or (out.exists() and out.samefile(image)):
        raise click.BadParameter("name a .png file other than IMAGE", param_hint="--out")
    if when:
        now = parse_time(when, zone, verifier.bundle.created - 60).timestamp()
        now, situation = max(now, verifier.bundle.created), replace(situation, clock_trusted=True)
    # The door's focus says nothing of a picture from another camera.
    focus_cm = camera.focus_cm if frame.shape[:2] == (camera.height, camera.width) else None
    found = examine(verifier, frame, now, situation, focus_cm)
    for stage in stages(found, zone or UTC, now):
        mark = "ok " if stage.passed else click.style("BAD", fg="red")
        click.echo(f"{mark}  {stage.name:<19} {stage.measured:<30} {stage.limit}".rstrip())
    try:
        files.write_durably(out, draw(frame, found, verifier.bundle), private=True)
        click.echo(f"\nThe picture is {out}")
    except OSError as error:
        click.echo(f"\nThe picture cannot be written to {out} ({error.strerror}); use --out.", err=True)
    click.echo(found.sentence)
    sys.exit(0 if found.verdict.granted else 1)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--door",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the door whose key opens the bundle, or checks the card's signature.",
)
@json_option
def inspect(file: Path, door: Path | None, as_json: bool) -> None:
    """Say what a bundle, a door.key or a picture of a card holds. No secret is shown."""
    from badgegate_doctor.inspection import inspect

    facts = dict(inspect(file, DoorFolder(door) if door else None))
    click.echo(json.dumps(facts) if as_json else "\n".join(f"{name:<28} {as_text(facts[name])}" for name in facts))
