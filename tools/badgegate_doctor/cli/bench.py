"""The command `bench`, which times a door on its own board."""

import json
from dataclasses import asdict

import click

from badgegate_doctor.cli.options import hardware_options
from badgegate_doctor.cli.output import as_text
from badgegate_doctor.hardware import Hardware
from badgegate_door.options import door_argument, json_option
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import use_one_thread


@click.command()
@door_argument
@hardware_options
@click.option("--rounds", type=click.IntRange(1, 10_000), default=200, show_default=True, help="Runs of each stage.")
@json_option
def bench(door: DoorFolder, hardware: Hardware, rounds: int, as_json: bool) -> None:
    """Time each stage on this computer, with DOOR's model.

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
    click.echo("\n".join(f"{name:<33} {as_text(value)}" for name, value in facts.items()))
