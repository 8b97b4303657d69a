"""The arguments that the door's commands and the doctor's share."""

from pathlib import Path

import click

from badgegate_host.folder import DoorFolder

door_argument = click.argument(
    "door",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=lambda _context, _parameter, path: DoorFolder(path),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on each line.")
frames_option = click.option(
    "--frames", type=click.Path(exists=True, path_type=Path), help="A folder of pictures or a video to watch."
)
webcam_option = click.option(
    "--webcam", type=click.IntRange(0, 99), help="The number of a webcam to watch; the first is 0."
)


def expect_one_camera(frames: Path | None, webcam: int | None) -> None:
    if frames is not None and webcam is not None:
        raise click.UsageError("Give --frames or --webcam, not both.")
