"""badgegate-doctor. Each command imports what it needs when it is called, so that a broken library stops no other."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import click

from badgegate_doctor import hardware_commands
from badgegate_doctor.hardware import Hardware
from badgegate_doctor.options import NEW_FILE, hardware_options
from badgegate_door.options import door_argument, json_option
from badgegate_host import files
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import SETTINGS, Commands, use_one_thread

_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red"}


@click.group(cls=Commands, context_settings=SETTINGS)
@click.version_option(package_name="badgegate")
def main() -> None:
    """Find out what is wrong at a door. DOOR is its folder; on an installed Pi, /var/lib/badgegate/door."""


@main.command()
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


@main.command()
@door_argument
@click.argument("image", type=click.Path(path_type=Path))
@click.option("--out", type=NEW_FILE, help="Where to draw the picture.  [default: IMAGE's name with -explained.png]")
@click.option("--at", "when", metavar="TIME", help="Judge it as at this time, such as '2030-05-17 14:05'.")
def explain(door: DoorFolder, image: Path, out: Path | None, when: str | None) -> None:
    """Show each stage of the verdict on IMAGE, and name the cause.

    Exits 0 if the card would open DOOR, and 1 if not.
    """
    from dataclasses import replace
    from zoneinfo import ZoneInfo

    from badgegate_doctor.camera.drawing import draw
    from badgegate_doctor.camera.explain import examine, stages
    from badgegate_door.hardware.clock import parse_time
    from badgegate_door.hardware.recording import read_picture
    from badgegate_door.runtime.situation import verifier_and_situation

    frame, (verifier, situation), now = read_picture(image), verifier_and_situation(door), time.time()
    zone, camera = ZoneInfo(verifier.bundle.policy.timezone), door.config().camera
    out = out or Path(f"{image.stem}-explained.png")
    if out.suffix.lower() != ".png" or (out.exists() and out.samefile(image)):
        raise click.BadParameter("name a .png file other than IMAGE", param_hint="--out")
    if when:
        now = parse_time(when, zone, verifier.bundle.created - 60).timestamp()
        now, situation = max(now, verifier.bundle.created), replace(situation, clock_trusted=True)
    # The door's focus says nothing of a picture from another camera.
    focus_cm = camera.focus_cm if frame.shape[:2] == (camera.height, camera.width) else None
    found = examine(verifier, frame, now, situation, focus_cm)
    for stage in stages(found, zone, now):
        mark = "ok " if stage.passed else click.style("BAD", fg="red")
        click.echo(f"{mark}  {stage.name:<19} {stage.measured:<30} {stage.limit}".rstrip())
    try:
        files.write_durably(out, draw(frame, found, verifier.bundle), private=True)
        click.echo(f"\nThe picture is {out}")
    except OSError as error:
        click.echo(f"\nThe picture cannot be written to {out} ({error.strerror}); use --out.", err=True)
    click.echo(found.sentence)
    sys.exit(0 if found.verdict.granted else 1)


main.add_command(hardware_commands.aim_camera)
main.add_command(hardware_commands.lamp)
main.add_command(hardware_commands.pins)


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--door",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the door whose key opens the bundle, or checks the card's signature.",
)
@json_option
def inspect(file: Path, door: Path | None, as_json: bool) -> None:
    """Say what a bundle, a door.key or a picture of a card holds. Never a secret."""
    from badgegate_doctor.inspection import inspect

    facts = dict(inspect(file, DoorFolder(door) if door else None))
    click.echo(json.dumps(facts) if as_json else "\n".join(f"{name:<28} {_plain(facts[name])}" for name in facts))


@main.command()
@door_argument
@hardware_options
@click.option("--rounds", type=click.IntRange(1, 10_000), default=200, show_default=True, help="Of each stage.")
@json_option
def bench(door: DoorFolder, hardware: Hardware, rounds: int, as_json: bool) -> None:
    """Time each stage on this very board, with DOOR's model.

    It draws a card of its own. The camera's frame rate is measured too, unless the service has it.
    """
    use_one_thread()  # As a door does.
    from badgegate_doctor.bench import timing
    from badgegate_doctor.bench.test_card import test_card
    from badgegate_doctor.camera.preview import Preview

    config, board = door.config(), hardware.board
    size = (config.camera.width, config.camera.height)
    stages, busy = dict(timing.time_stages(*test_card(door.bundle(), size), rounds)), board.service().holds_hardware
    facts: dict[str, object] = {
        "board": board.model or "not a Raspberry Pi",
        "frame": f"{size[0]} x {size[1]}",
        "service running meanwhile": busy,
        "frames a second, at most": round(1000 / stages[timing.WHOLE].median),
        "frames a second, from the camera": None,
    }
    if not hardware.own_camera or (board.is_pi and not busy):
        with hardware.camera(config) as camera:
            facts["frames a second, from the camera"] = round(timing.frame_rate(camera, Preview(door), rounds), 1)
    facts["peak memory, MiB"] = (peak := timing.peak_mebibytes()) and round(peak)
    if as_json:
        click.echo(json.dumps(facts | {"ms": {name: asdict(each) for name, each in stages.items()}}))
        return
    click.echo(f"{'ms':<24}{'median':>8}{'95%':>8}{'CPU':>8}")
    click.echo("".join(f"{name:<24}{t.median:8.2f}{t.slow:8.2f}{t.cpu:8.2f}\n" for name, t in stages.items()))
    click.echo("\n".join(f"{name:<33} {_plain(value)}" for name, value in facts.items()))


main.add_command(hardware_commands.record)


@main.command()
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


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "not measured" if value is None else str(value)
