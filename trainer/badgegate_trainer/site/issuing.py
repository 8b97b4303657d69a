"""Issuing a card, in three steps: plan it, make it (on any core), then record it and write its files.

The record comes before the files, so no card can be printed that the registry does not know.
"""

import hashlib
import re
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

from badgegate import limits
from badgegate.arrays import Colour
from badgegate.credential import Claims
from badgegate.errors import BadgegateError, PhotoError, SiteError
from badgegate.geometry import LAYOUTS, Box
from badgegate.images import decode_colour
from badgegate_trainer.cards.likeness import likenesses
from badgegate_trainer.cards.making import Press
from badgegate_trainer.cards.portrait import portrait_from, to_jpeg
from badgegate_trainer.cards.render import CardFiles, Lettering
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.site import generations, names, standing
from badgegate_trainer.site.bundles import changing, publish
from badgegate_trainer.site.card_files import lettering_for, look_of, stored_jpeg, write_card_files
from badgegate_trainer.site.groups import BUILT_IN, drop_unused, group_bits, mask_for, names_in
from badgegate_trainer.site.holders import NEVER, Holder, State, all_holders, by_number, find, look_up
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
    newcomer: bool = False
    """The id passes to someone new, and its present holder is revoked."""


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
    likenesses: list[bytes]
    code: str
    files: CardFiles


class Issuer:
    def __init__(self, site: Site, replacing: Collection[int] = ()) -> None:
        """Whatever would stop every card is found now. `replacing` are the holders who will get new photos."""
        publish(site)
        look_of(site)
        key, model = generations.current(site, "key"), generations.current(site, "model")
        self._site, self._press = site, Press(generations.trained(site, model), site.vault.card_keys[key], model, key)
        self._layout = next(each.number for each in LAYOUTS.values() if each.name == site.settings.layout)
        self._lookalikes = Lookalikes(site, without=replacing)
        self._first_groups, self._planned_groups = group_bits(site), set[tuple[str, int]]()

    def close(self) -> None:
        """Cards that failed must not use up the site's few groups."""
        drop_unused(self._site, kept={*self._first_groups, *map(names.group_name, self._site.policy.groups)})

    def plan(self, request: Request, before: Holder | None) -> Plan:
        """`before` has the id now. Raises SiteError."""
        site, identifier, same = self._site, names.holder_id(request.id), None if request.newcomer else before
        if same and same.id != identifier:
            raise SiteError(f"the id {identifier} differs only in letter case from that of {same}; use another")
        name = names.tidy(same.name if same and request.name is None else request.name or "")
        role = names.tidy(same.role if same and request.role is None else request.role or "")
        photo = stored_jpeg(site, same.number) if same and request.photo is None else request.photo
        if not name or photo is None:
            raise SiteError(f"there is no {'photo' if name else 'name'} for {identifier}")
        last_day = request.last_day or (site.today() if request.visitor else _years_on(site.today()))
        if last_day < site.today():
            raise SiteError(f"the expiry date, {last_day}, has passed")
        lettering = lettering_for(site, name, role, last_day)
        kept = names_in(same.groups & ~BUILT_IN, group_bits(site)) if same else []
        groups = mask_for(site, kept if request.groups is None else request.groups, request.visitor)
        self._planned_groups |= group_bits(site).items()
        claims = self._press.claims(
            self._layout,
            holder=same.number if same else self._new_number(),
            issued=same.after_every_card(site.now()) if same else site.now(),
            expires=site.midnight(last_day, days_later=1),
            groups=groups,
        )
        return Plan(identifier, before, claims, lettering, photo, request.frame, self._press)

    def record(self, card: Made, revive: bool) -> None:
        """Kills the holder's earlier cards; the bundles are then due to be published. Raises SiteError, PhotoError."""
        site, claims = self._site, card.claims
        with site.transaction():
            before = look_up(site, card.id)
            self._check(card, before, revive)
            if before and before.number == claims.holder:
                leaves = NEVER if before.leaves is not None and before.leaves <= site.now() else before.leaves
                row = [claims.issued, leaves, site.next_sequence, claims.holder]
                site.db.execute(
                    "UPDATE holders SET cutoff = ?, revoked = 0, leaves = ?, died = ? WHERE number = ?", row
                )
            else:
                if before:
                    standing.give_up_id(site, before)
                new = [claims.holder, card.id, names.folded(card.id)]
                site.db.execute("INSERT INTO holders (number, id, folded_id) VALUES (?, ?, ?)", new)
            self._store(card)
        self._lookalikes.add(claims.holder, card.likenesses[0])

    def _check(self, card: Made, before: Holder | None, revive: bool) -> None:
        """The card was made without the lock, so the site may have changed since it was planned."""
        site, claims = self._site, card.claims
        if before and not revive and before.state(site.now()) in (State.REVOKED, State.UNRECORDED):
            raise SiteError(f"{before} has been revoked meanwhile")
        if _essentials(before) != _essentials(card.before) or by_number(site, claims.holder) not in (None, before):
            raise SiteError(f"another command changed {card.id} meanwhile; look with `badgegate show`, and retry")
        if {each for each in self._planned_groups if each[1] & claims.groups} - group_bits(site).items():
            raise SiteError("another command changed the groups meanwhile; retry")
        retired = {(each.kind, each.number) for each in generations.generations(site) if each.state == "retired"}
        if retired & {("key", claims.key), ("model", claims.model)}:
            raise SiteError("the card's key or model has been retired meanwhile; retry")
        if not (before and before.in_use(site.now()) and stored_jpeg(site, before.number) == card.jpeg):
            self._lookalikes.check(card.jpeg, card.likenesses, own=before.number if before else None)

    def _store(self, card: Made) -> None:
        db, claims, lettering = self._site.db, card.claims, card.lettering
        person = [lettering.name, lettering.role, claims.groups, claims.issued, claims.holder]
        db.execute("UPDATE holders SET name = ?, role = ?, groups = ?, issued = ? WHERE number = ?", person)
        db.execute("REPLACE INTO portraits VALUES (?, ?, ?)", [claims.holder, card.likenesses[0], card.jpeg])
        dates = [claims.issued, claims.expires, lettering.expires.isoformat()]
        row = [claims.holder, *dates, claims.groups, claims.key, claims.model, claims.layout, card.source, card.code]
        db.execute("INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, 0)", row)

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
    return Made(plan.id, plan.before, plan.claims, plan.lettering, source, jpeg, likenesses(portrait), code, files)


def issue(site: Site, request: Request) -> Holder:
    """Also to someone who was revoked."""
    with closing(Issuer(site)) as issuer:
        card = make(issuer.plan(request, look_up(site, names.holder_id(request.id))))
        with changing(site):
            issuer.record(card, revive=True)
    write_card_files(site, card.claims.holder, card.claims.issued, card.files)
    return find(site, card.id)


def issue_many(
    site: Site, requests: Sequence[Request], holders: Sequence[Holder] | None = None
) -> Iterator[tuple[Request, BadgegateError | None]]:
    """On every core, in order. Each request comes back with what stopped it, if anything did.

    `holders` are as the caller saw them. A batch takes minutes, and undoes nothing that another command does meanwhile.
    """
    by_id = {names.folded(each.id): each for each in (all_holders(site) if holders is None else holders)}
    seen = [by_id.get(names.folded(request.id)) for request in requests]
    pairs = list(zip(requests, seen, strict=True))
    issuer = Issuer(site, {holder.number for request, holder in pairs if holder and request.photo is not None})
    try:
        plans = (_attempt(partial(issuer.plan, before=holder), request) for request, holder in pairs)
        for request, card in zip(requests, in_parallel(partial(_attempt, make), plans), strict=True):
            problem = _attempt(partial(issuer.record, revive=False), card)
            if isinstance(card, Made) and problem is None:
                write_card_files(site, card.claims.holder, card.claims.issued, card.files)
            yield request, problem
    finally:
        issuer.close()
        publish(site)


def is_someone_else(holder: Holder, request: Request) -> bool:
    """Whether both photo and name are new, beyond added or dropped words: the id has slipped a row, or is reused."""
    old, new = (set(re.findall(r"\w+", names.folded(name))) for name in (holder.name, request.name or ""))
    if (old and new and (old <= new or new <= old)) or holder.name == request.name or request.photo is None:
        return False
    return not (holder.card and holder.card.source and holder.card.source == source_of(request.photo, request.frame))


def renewal(
    site: Site, holder: Holder, photo: Path | None = None, frame: Box | None = None, last_day: date | None = None
) -> Request:
    """For a card like the holder's last. Losing a card never extends it."""
    if holder.card and not last_day and holder.card.last_day < site.today():
        raise SiteError(f"the card of {holder} expired on {holder.card.last_day}; give a new date with --expires")
    last_day = last_day or (holder.card.last_day if holder.card else None)
    return Request(holder.id, photo=photo, frame=frame, last_day=last_day, visitor=holder.visitor)


def source_of(photo: Path | Colour | None, frame: Box | None) -> bytes | None:
    """Changes when the photo's file or its framing does. None if there is no file that could be a photo."""
    with suppress(OSError):
        if isinstance(photo, Path) and photo.is_file() and photo.stat().st_size <= limits.IMAGE_BYTES:
            with photo.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            digest.update(frame.corners.tobytes() if frame else b"")
            return digest.digest()
    return None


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
