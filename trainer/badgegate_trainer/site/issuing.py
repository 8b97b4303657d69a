"""Issuing a card, in three steps: plan it, make it (on any core), then record it and write its files.

The record comes before the files, so no card can be printed that the registry does not know.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from itertools import tee
from pathlib import Path
from typing import TypeVar

from badgegate import limits
from badgegate.arrays import Colour
from badgegate.credential import Claims
from badgegate.errors import BadgegateError, PhotoError, SiteError
from badgegate.geometry import LAYOUTS, Box
from badgegate.images import decode_colour
from badgegate.policy import EVERYONE, VISITORS
from badgegate_trainer.cards.making import Press
from badgegate_trainer.cards.portrait import likeness, portrait_from, to_jpeg
from badgegate_trainer.cards.render import CardFiles, Lettering
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.site import generations, names
from badgegate_trainer.site.bundles import changing, publish
from badgegate_trainer.site.card_files import lettering_for, stored_jpeg, write_card_files
from badgegate_trainer.site.groups import BUILT_IN, mask_of
from badgegate_trainer.site.holders import NEVER, Holder, by_number, find, look_up
from badgegate_trainer.site.lookalikes import Lookalikes
from badgegate_trainer.site.site import Site

T = TypeVar("T")
R = TypeVar("R")

VALID_YEARS = 3


@dataclass(frozen=True)
class Request:
    """Whatever is None stays as the holder has it."""

    id: str
    name: str | None = None
    photo: Path | Colour | None = None
    """A file, or a portrait that is framed already."""
    frame: Box | None = None
    role: str | None = None
    last_day: date | None = None
    """By default three years on, or today for a visitor."""
    groups: Sequence[str] | None = None
    visitor: bool = False


@dataclass(frozen=True)
class Plan:
    id: str
    before: Holder | None
    claims: Claims
    lettering: Lettering
    photo: Path | Colour | bytes
    """Bytes are the portrait in the registry."""
    frame: Box | None
    press: Press


@dataclass(frozen=True)
class Made:
    id: str
    before: Holder | None
    claims: Claims
    lettering: Lettering
    source: bytes | None
    jpeg: bytes
    likeness: bytes
    code: str
    files: CardFiles


class Issuer:
    def __init__(self, site: Site) -> None:
        """Whatever would stop the bundles being written is found now, before any card is made."""
        publish(site)
        key, model = generations.current(site, "key"), generations.current(site, "model")
        self._site, self._press = site, Press(generations.trained(site, model), site.vault.card_keys[key], model, key)
        self._layout = next(each.number for each in LAYOUTS.values() if each.name == site.settings.layout)

    def plan(self, request: Request) -> Plan:
        """Raises SiteError."""
        site, identifier = self._site, names.holder_id(request.id)
        before = look_up(site, identifier)
        if before and before.id != identifier:
            raise SiteError(f"the id {identifier} differs only in letter case from that of {before}; use another")
        name = names.tidy(before.name if before and request.name is None else request.name or "")
        role = names.tidy(before.role if before and request.role is None else request.role or "")
        photo = stored_jpeg(site, before.number) if before and request.photo is None else request.photo
        if not name or photo is None:
            raise SiteError(f"there is no {'photo' if name else 'name'} for {identifier}")
        last_day = request.last_day or (site.today() if request.visitor else _years_on(site.today()))
        if last_day < site.today():
            raise SiteError(f"the expiry date, {last_day}, has passed")
        lettering = lettering_for(site, name, role, last_day)
        groups = (before.groups if before else 0) if request.groups is None else mask_of(site, request.groups)
        claims = self._press.claims(
            self._layout,
            holder=before.number if before else self._new_number(),
            issued=before.after_every_card(site.now()) if before else site.now(),
            expires=site.midnight(last_day, days_later=1),
            groups=groups & ~BUILT_IN | (VISITORS if request.visitor else EVERYONE),
        )
        return Plan(identifier, before, claims, lettering, photo, request.frame, self._press)

    def record(self, card: Made) -> None:
        """Kills the holder's earlier cards; the bundles are then due to be published. Raises SiteError, PhotoError."""
        site, claims = self._site, card.claims
        with site.transaction():
            before = look_up(site, card.id)
            if _essentials(before) != _essentials(card.before) or (not before and by_number(site, claims.holder)):
                raise SiteError(f"another command changed {card.id} meanwhile; look with `badgegate show`, and retry")
            if not (before and before.card and before.card.source and before.card.source == card.source):
                self._lookalikes.check(claims.holder, card.likeness)
            if before:
                leaves = NEVER if before.leaves is not None and before.leaves <= site.now() else before.leaves
                row = [claims.issued, leaves, site.next_sequence, claims.holder]
                site.db.execute(
                    "UPDATE holders SET cutoff = ?, revoked = 0, leaves = ?, died = ? WHERE number = ?", row
                )
            else:
                new = [claims.holder, card.id, names.folded(card.id)]
                site.db.execute("INSERT INTO holders (number, id, folded_id) VALUES (?, ?, ?)", new)
            self._store(card)
        self._lookalikes.add(claims.holder, card.likeness)

    def _store(self, card: Made) -> None:
        db, claims, lettering = self._site.db, card.claims, card.lettering
        person = [lettering.name, lettering.role, claims.groups, claims.issued, claims.holder]
        db.execute("UPDATE holders SET name = ?, role = ?, groups = ?, issued = ? WHERE number = ?", person)
        db.execute("REPLACE INTO portraits VALUES (?, ?, ?)", [claims.holder, card.likeness, card.jpeg])
        dates = [claims.issued, claims.expires, lettering.expires.isoformat()]
        row = [claims.holder, *dates, claims.groups, claims.key, claims.model, claims.layout, card.source, card.code]
        db.execute("INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)", row)

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        return Lookalikes(self._site)

    def _new_number(self) -> int:
        while by_number(self._site, number := 1 + secrets.randbelow(2**32 - 1)):
            pass
        return number


def make(plan: Plan) -> Made:
    """The slow step. Raises PhotoError or SiteError."""
    if isinstance(plan.photo, bytes):
        jpeg, source = plan.photo, plan.before.card.source if plan.before and plan.before.card else None
    elif isinstance(plan.photo, Path):
        jpeg, source = to_jpeg(portrait_from(plan.photo, plan.frame)), source_of(plan.photo, plan.frame)
    else:
        jpeg, source = to_jpeg(plan.photo), None
    portrait = decode_colour(jpeg)
    try:
        code, files = plan.press.make(plan.claims, portrait, plan.lettering)
    except PhotoError as error:
        raise PhotoError(f"{plan.photo}: {error}" if isinstance(plan.photo, Path) else str(error)) from error
    return Made(plan.id, plan.before, plan.claims, plan.lettering, source, jpeg, likeness(portrait), code, files)


def issue(site: Site, request: Request) -> Holder:
    issuer = Issuer(site)
    card = make(issuer.plan(request))
    with changing(site):
        issuer.record(card)
    write_card_files(site, card.claims.holder, card.claims.issued, card.files)
    return find(site, card.id)


def issue_many(site: Site, requests: Iterable[Request]) -> Iterator[tuple[Request, BadgegateError | None]]:
    """On every core, in order. Each request comes back with what stopped it, if anything did."""
    issuer, (asked, told) = Issuer(site), tee(requests)
    try:
        plans = (_attempt(issuer.plan, request) for request in asked)
        for request, card in zip(told, in_parallel(partial(_attempt, make), plans), strict=True):
            problem = _attempt(issuer.record, card)
            if isinstance(card, Made) and problem is None:
                write_card_files(site, card.claims.holder, card.claims.issued, card.files)
            yield request, problem
    finally:
        publish(site)


def renewal(
    site: Site, holder: Holder, photo: Path | None = None, frame: Box | None = None, last_day: date | None = None
) -> Request:
    """For a card like the holder's last. Losing a card never extends it."""
    if holder.card and not last_day and holder.card.last_day < site.today():
        raise SiteError(f"the card of {holder} expired on {holder.card.last_day}; give a new date with --expires")
    last_day = last_day or (holder.card.last_day if holder.card else None)
    return Request(holder.id, photo=photo, frame=frame, last_day=last_day, visitor=holder.visitor)


def source_of(photo: Path, frame: Box | None) -> bytes | None:
    """Changes when the photo or its framing does. None if the file cannot be one."""
    if not photo.is_file() or photo.stat().st_size > limits.IMAGE_BYTES:
        return None
    with photo.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(frame.corners.tobytes() if frame else b"")
    return digest.digest()


def _attempt(step: Callable[[T], R], subject: T | BadgegateError) -> R | BadgegateError:
    """One person's error passes through the later steps, and stops no one else."""
    try:
        return subject if isinstance(subject, BadgegateError) else step(subject)
    except BadgegateError as error:
        return error


def _essentials(holder: Holder | None) -> object:
    return holder and (holder.number, holder.name, holder.cutoff, holder.groups, holder.card and holder.card.issued)


def _years_on(day: date) -> date:
    return day.replace(year=day.year + VALID_YEARS, day=1) + timedelta(day.day - 1)
