"""What a site's own printer and camera do to a portrait, from the captures that its doors recorded.

A hundred captures are too few to estimate R from: it has hundreds of dimensions. So each gives up its grain, which is
all in it that the registry's portrait does not account for, and training lays those grains over its own pictures.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path

import cv2
import numpy as np

from badgegate import captures, credential
from badgegate.arrays import Colour, Grey
from badgegate.captures import Capture, open_capture
from badgegate.doorkey import DoorKey
from badgegate.errors import BadgegateError, SignatureError, SiteError
from badgegate.geometry import CROP_SIZE
from badgegate.hashing import Hasher, hasher_for
from badgegate.images import decode_colour
from badgegate_door import files
from badgegate_trainer.site import generations
from badgegate_trainer.site.card_files import stored_jpeg
from badgegate_trainer.site.doors import all_doors
from badgegate_trainer.site.holders import by_number
from badgegate_trainer.site.site import Site
from badgegate_trainer.training.enrolment import squared_distances
from badgegate_trainer.training.train import NO_GRAIN

FEWEST, MOST = 10, 400
"""Captures. With fewer, one card's scratches would pass for the printer's habit."""
_ANOTHER_PHOTO = 1.0
"""A zone's squared distance from the portrait's. Unrelated pictures lie about 2 apart."""
_BLACK = 16
"""Added to both sides of a ratio, so that the noise in shadows does not rule it."""


@dataclass(frozen=True)
class Grains:
    grains: list[Grey]
    cards: int
    left_out: Counter[str]
    """How many captures, for each reason."""

    def __str__(self) -> str:
        return f"Learning from {len(self.grains)} captures of {self.cards} card{'s' * (self.cards != 1)}.{self._lost}"

    @property
    def _lost(self) -> str:
        return "".join(f"\nLeft out {count}: {reason}." for reason, count in self.left_out.most_common())


def read_grains(site: Site, folder: Path) -> Grains:
    """From the captures at any depth in `folder`. Raises SiteError if too few can be used."""
    doors, hasher = [door.key for door in all_doors(site)], cache(lambda number: _hasher(site, number))
    keys = {
        each.number: generations.public_key(site, each.number)
        for each in generations.generations(site)
        if each.kind == "key" and each.state != "retired"
    }
    by_card, left_out = defaultdict[int, list[Grey]](list), Counter[str]()
    for path in sorted(folder.rglob(f"[!.]*{captures.SUFFIX}")):
        try:
            capture = _open(path, doors)
            claims = credential.read_code(capture.code, keys)
            portrait = _portrait(site, claims)
            _check_same_photo(capture.crop, portrait, hasher(claims.model))
            by_card[claims.holder].append(grain(capture.crop, portrait))
        except SiteError as error:
            left_out[str(error)] += 1
        except BadgegateError:
            left_out["the card was not signed with a key of this site"] += 1
    in_turn = [each for each in chain(*zip_longest(*by_card.values())) if each is not None]
    found = Grains(in_turn[:MOST], min(len(by_card), MOST), left_out)
    if len(in_turn) < FEWEST:
        raise SiteError(
            f"{folder} holds {len(in_turn)} captures that can be used, and training needs {FEWEST}; "
            f"`badgegate-doctor record` makes them.{found._lost}"
        )
    return found


def grain(crop: Grey, portrait: Colour) -> Grey:
    """The ratio of `crop` to the nearest that tone, light, blur and a small shift can bring `portrait`."""
    colour = cv2.resize(portrait, CROP_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    soft = cv2.GaussianBlur(grey, (0, 0), 1)
    x, y = np.meshgrid(*(np.linspace(-1, 1, length) for length in CROP_SIZE))
    terms = [np.ones_like(grey), *cv2.split(colour), soft, soft**2, soft**3, x * soft, y * soft, *np.gradient(soft)]
    basis = np.dstack(terms).reshape(crop.size, -1)
    expected = (basis @ np.linalg.lstsq(basis, crop.ravel())[0]).reshape(crop.shape).clip(0)
    grain: Grey = cv2.convertScaleAbs((crop + float(_BLACK)) / (expected + _BLACK), alpha=NO_GRAIN)
    return grain


def _open(path: Path, doors: Sequence[DoorKey]) -> Capture:
    with suppress(BadgegateError, OSError):
        data = files.read_limited(path, captures.MOST_BYTES)
        for key in doors:
            with suppress(SignatureError):
                return open_capture(data, key)
    raise SiteError("the file is damaged or unreadable, or no door of this site recorded it")


def _portrait(site: Site, claims: credential.Claims) -> Colour:
    holder, jpeg = by_number(site, claims.holder), stored_jpeg(site, claims.holder)
    # A revoked card may be in a stranger's hands, and a replaced one may have had another portrait.
    if not (holder and holder.card and jpeg and holder.card.issued == claims.issued and holder.in_use(site.now())):
        raise SiteError("the registry does not have the card as a working one")
    return decode_colour(jpeg)


def _hasher(site: Site, model: int) -> Hasher:
    return hasher_for(generations.trained(site, model).model)


def _check_same_photo(crop: Grey, portrait: Colour, hasher: Hasher) -> None:
    issued = hasher.vector(cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY))
    if squared_distances(hasher.vector(crop), issued, hasher).max() > _ANOTHER_PHOTO:
        raise SiteError("the photo is not the one that the card was issued with")
