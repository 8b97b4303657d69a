"""Saving the portraits of signed cards as the door sees them, for `badgegate train --captures`."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from badgegate.arrays import Colour, Grey
from badgegate.formats.captures import SUFFIX, Capture, seal_capture
from badgegate_doctor.camera.preview import Preview
from badgegate_host import files
from badgegate_host.folder import DoorFolder

PAUSE_SECONDS = 0.3
"""Frames nearer in time than this are nearly the same frame."""


@dataclass(frozen=True)
class Tally:
    """A tally says how much has been saved so far, and what to do next."""

    captures: int = 0
    cards: int = 0
    advice: str = ""


def record(folder: DoorFolder, frames: Iterable[Grey | Colour], out: Path, most: int, per_card: int) -> Iterator[Tally]:
    """Save captures, and yield a tally after each frame. Mismatches are saved too, as false rejects teach the most."""
    key, preview, saved = folder.key(), Preview(folder), Counter[int]()
    if not out.is_dir():
        out.mkdir(0o700, parents=True)
        files.give_to_owner_of_folder(out)
    for frame in frames:
        verdict = preview(frame)
        advice = verdict.hint
        if verdict.zones and verdict.code and verdict.claims and verdict.crop is not None:
            if saved[verdict.claims.holder] < per_card:
                sealed = seal_capture(Capture.of(verdict.code.text, verdict.crop), key)
                files.write_durably(out / f"{secrets.token_hex(8)}{SUFFIX}", sealed, private=True)
                saved[verdict.claims.holder] += 1
            advice = "move the card a little" if saved[verdict.claims.holder] < per_card else "next card, please"
        yield Tally(saved.total(), len(saved), advice)
        if saved.total() >= most:
            return
