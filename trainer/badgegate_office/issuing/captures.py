"""Reading the captures that a site's doors recorded, for a new model to learn from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path

from badgegate.arrays import Colour, Floats, Grey
from badgegate.errors import BadgegateError, ErrorCode, SignatureError, SiteError
from badgegate.formats import captures, credential
from badgegate.formats.captures import Capture, open_capture
from badgegate.formats.doorkey import DoorKey
from badgegate.hashing.hasher import Hasher, hasher_for
from badgegate.vision.crop import Crop
from badgegate_host import files
from badgegate_office.formatting import count
from badgegate_office.registry import keys
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.holders import by_number
from badgegate_office.registry.site import Site
from badgegate_trainer.photos.portrait import as_printed
from badgegate_trainer.training.enrolment import squared_distances
from badgegate_trainer.training.grain import grain, tint

FEWEST, MOST = 10, 400
"""How many captures are used. With fewer, one card's scratches would pass for the printer's habit."""
_ANOTHER_PHOTO = 1.0
"""The squared distance of a zone of detail from the portrait's. Unrelated pictures lie about 2 apart."""


@dataclass(frozen=True)
class Grains:
    grains: list[Grey]
    tints: list[Floats]
    """One for each of those captures that is in colour."""
    cards: int
    left_out: Counter[str]
    """How many captures were left out, for each reason."""

    def __str__(self) -> str:
        return f"Learning from {len(self.grains)} captures of {count(self.cards, 'card')}.{self.omissions}"

    @property
    def omissions(self) -> str:
        """A line for each reason why captures were left out."""
        return "".join(f"\nLeft out {number}: {reason}." for reason, number in self.left_out.most_common())


def read_grains(site: Site, folder: Path) -> Grains:
    """Return how the captures at any depth in `folder` differ from their portraits. Raises SiteError for too few."""
    doors, hasher = [door.key for door in all_doors(site)], cache(lambda number: _hasher(site, number))
    public_keys = keys.accepted_keys(site)
    by_card, left_out = defaultdict[int, list[tuple[Grey, Floats | None]]](list), Counter[str]()
    for path in sorted(folder.rglob(f"[!.]*{captures.SUFFIX}")):
        try:
            capture = _open(path, doors)
            claims = credential.read_code(capture.code, public_keys)
            portrait = _portrait(site, claims)
            _check_same_photo(capture.crop, portrait, hasher(claims.model))
            by_card[claims.holder].append((grain(capture.crop.grey, portrait), tint(capture.crop, portrait)))
        except SiteError as error:
            left_out[str(error)] += 1
        except BadgegateError:
            left_out["the card was not signed with a key of this site"] += 1
    in_turn = [each for each in chain(*zip_longest(*by_card.values())) if each is not None]
    grains, tints = [each for each, _ in in_turn[:MOST]], [each for _, each in in_turn[:MOST] if each is not None]
    found = Grains(grains, tints, min(len(by_card), MOST), left_out)
    if len(in_turn) < FEWEST:
        raise SiteError(
            f"{folder} holds {len(in_turn)} captures that can be used, and training needs {FEWEST}.{found.omissions}",
            ErrorCode.FEW_CAPTURES,
        )
    return found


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
    return as_printed(jpeg, holder.card.grey)


def _hasher(site: Site, model: int) -> Hasher:
    return hasher_for(keys.trained(site, model).model)


def _check_same_photo(crop: Crop, portrait: Colour, hasher: Hasher) -> None:
    """Compare detail alone, since errors of tone and colour are among what a site has to learn."""
    distances = squared_distances(hasher.vector(crop), hasher.vector(Crop.of(portrait)), hasher)
    if distances[hasher.of_detail].max() > _ANOTHER_PHOTO:
        raise SiteError("the photo is not the one that the card was issued with")
