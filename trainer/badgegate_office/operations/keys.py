"""Key rotation: new card keys and models, and retiring old ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats import cose
from badgegate_office.registry import audit, holders, keys
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.keys import KeyVersion, Kind
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import publishing
from badgegate_office.sync.delivery import Delivery, deliver
from badgegate_trainer.progress import Progress, silent

if TYPE_CHECKING:
    from badgegate_office.issuing.captures import Grains


@dataclass(frozen=True)
class Rotation:
    kind: Kind
    number: int
    in_use: bool
    """Whether new cards use it already. Otherwise it waits for the doors."""
    delivery: Delivery


@dataclass(frozen=True)
class Training:
    rotation: Rotation
    captures: "Grains | None"
    unusable_photos: list[str]


@dataclass(frozen=True)
class Switch:
    switched: list[KeyVersion]
    delivery: Delivery


@dataclass(frozen=True)
class Retirement:
    stopped: list[Holder]
    delivery: Delivery


def list_keys(site: Site) -> list[tuple[KeyVersion, int]]:
    """Return each card key and model, with the number of working cards that use it."""
    users = keys.all_users(site)
    return [(each, len(users[each.kind, each.number])) for each in keys.versions(site)]


def weak_models(site: Site) -> set[int]:
    """Return the numbers of the models, other than retired ones, that check neither tone nor colour."""
    models = [each.number for each in keys.versions(site) if each.kind == "model" and each.state != "retired"]
    return {number for number in models if not keys.trained(site, number).model.recipe.checks_tone}


def rotate_key(site: Site) -> Rotation:
    with publishing(site):
        number = keys.add_key(site)
        audit.record(site, "rotate-key", f"key {number}")
    return _rotation(site, "key", number)


def train_model(
    site: Site, photos: Path | None = None, captures: Path | None = None, progress: Progress = silent
) -> Training:
    """Train a model under a new hash key, from drawn portraits or from `photos`, and any recorded `captures`."""
    from badgegate_office.issuing.captures import read_grains
    from badgegate_trainer.photos.photo import photos_in
    from badgegate_trainer.training.train import train

    found, recorded = photos_in(photos) if photos else [], read_grains(site, captures) if captures else None
    site.require_keys()
    grains, tints = (recorded.grains, recorded.tints) if recorded else ([], [])
    training = train(cose.new_key(), found, progress=progress, grains=grains, tints=tints)
    if found and len(training.unusable) == len(found):
        raise SiteError(f"none of the photos in {photos} can be used ({training.unusable[0]}); no model was added")
    with publishing(site):
        number = keys.add(site, training.trained)
        audit.record(site, "train", f"model {number}")
    return Training(_rotation(site, "model", number), recorded, training.unusable)


def switch_keys(site: Site) -> Switch:
    """Use the next key and model for new cards now, before every door has confirmed them."""
    with publishing(site):
        switched = keys.switch(site, forced=True)
    return Switch(switched, deliver(site))


def stopped_by_retiring(site: Site, kind: Kind, number: int) -> list[Holder]:
    """Return those whose cards `retire` would stop. Raises SiteError if it would be refused."""
    _check_retirable(site, kind, number)
    return keys.users(site, kind, number)


def retire(site: Site, kind: Kind, number: int) -> Retirement:
    """Withdraw a key or model. Its cards stop working at each door that gets its next bundle."""
    with publishing(site):
        _check_retirable(site, kind, number)
        users = keys.retire(site, kind, number)
        audit.record(site, "retire", f"{kind} {number}")
    stopped = [holders.reload(site, holder) for holder in users]
    return Retirement(stopped, deliver(site, stopped))


def _check_retirable(site: Site, kind: Kind, number: int) -> None:
    found = next((each for each in keys.versions(site) if (each.kind, each.number) == (kind, number)), None)
    if found is None:
        raise SiteError(f"there is no {kind} {number}", ErrorCode.NO_SUCH_KEY)
    if found.state == "current":
        raise SiteError(f"{kind} {number} is the one that new cards use; make another and switch to it first")


def _rotation(site: Site, kind: Kind, number: int) -> Rotation:
    delivery = deliver(site)
    return Rotation(kind, number, keys.current(site, kind) == number, delivery)
