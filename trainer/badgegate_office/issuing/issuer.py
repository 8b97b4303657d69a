"""Issuing a card, in three steps: plan it, render it (on any core), then record it and write its files.

The record comes before the files, so no card can be printed that the registry does not know.
"""

import dataclasses
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from badgegate.arrays import Colour
from badgegate.errors import ErrorCode, PhotoError, SiteError
from badgegate.formats.credential import DAY_ZERO, Claims
from badgegate.vision.geometry import LAYOUTS, Box
from badgegate_office.config import names
from badgegate_office.issuing.card_files import Particulars, card_text_for, design_checksum, particulars_of
from badgegate_office.issuing.duplicates import SiteDuplicates
from badgegate_office.issuing.groups import regroup
from badgegate_office.issuing.request import Request, default_last_day, is_someone_else, source_of
from badgegate_office.registry import audit, cards, holders, keys, statuses
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.groups import (
    BUILT_IN,
    all_groups,
    counts_from,
    drop_unused,
    group_bits,
    mask_for,
    names_in,
)
from badgegate_office.registry.holders import Holder, State, by_number, look_up
from badgegate_office.registry.site import Site
from badgegate_trainer.cards.render import CardFiles, CardText
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.photos.duplicates import fingerprints
from badgegate_trainer.photos.portrait import as_printed, portrait_from, to_jpeg

_RACE = ErrorCode.CHANGED_MEANWHILE


@dataclass(frozen=True)
class Plan:
    id: str
    before: Holder | None
    claims: Claims
    card_text: CardText
    photo: Path | Colour | bytes
    """Bytes are the portrait in the registry."""
    frame: Box | None
    signer: CardSigner
    withdraws_leaving: bool
    routine: bool
    grey: bool
    detector: Path | None


@dataclass(frozen=True)
class RenderedCard:
    id: str
    before: Holder | None
    claims: Claims
    card_text: CardText
    source: bytes | None
    jpeg: bytes
    fingerprints: list[bytes]
    code: str
    files: CardFiles
    withdraws_leaving: bool
    routine: bool
    grey: bool


class Issuer:
    def __init__(self, site: Site, replacing: Collection[int] = ()) -> None:
        """`replacing` are the holders who will get new photos."""
        site.require_clock()
        design_checksum(site)
        key, model = keys.current(site, "key"), keys.current(site, "model")
        self._site, self._signer = site, CardSigner(keys.trained(site, model), site.vault.card_keys[key], model, key)
        self._layout = next(each.number for each in LAYOUTS.values() if each.name == site.settings.layout)
        self._grey = site.settings.portraits == "grey"
        self._duplicates = SiteDuplicates(site, without=replacing)
        self._new_groups, self._planned_groups = set[str](), set[tuple[str, int]]()

    def close(self) -> None:
        """Cards that failed must not use up the site's few groups."""
        drop_unused(self._site, self._new_groups - self._site.policy.all_groups)

    def plan(self, request: Request, before: Holder | None) -> Plan:
        """`before` has the id now. Raises SiteError."""
        site, identifier, same = self._site, names.holder_id(request.id), None if request.newcomer else before
        if same and same.id != identifier:
            raise SiteError(f"the id {identifier} differs only in letter case from that of {same}; use another")
        if same and is_someone_else(same, request):
            raise SiteError(f"the id is that of {same}, with another name and photo", ErrorCode.ID_IN_USE)
        left = same is not None and same.leaves is not None and same.leaves <= site.now()
        if same and left and not request.returning:
            raise SiteError(f"{same} left on {site.local(same.leaves or 0):%Y-%m-%d}", ErrorCode.HOLDER_HAS_LEFT)
        name = names.tidy(same.name if same and request.name is None else request.name or "")
        role = names.tidy(same.role if same and request.role is None else request.role or "")
        photo = stored_jpeg(site, same.number) if same and request.photo is None else request.photo
        if not name or photo is None:
            raise SiteError(f"there is no {'photo' if name else 'name'} for {identifier}")
        first_day, last_day = self._days(request, same)
        host = names.tidy(same.host if same and request.host is None else request.host or "")
        kept = names_in(same.groups & ~BUILT_IN, group_bits(site)) if same else []
        wanted = kept if request.groups is None else request.groups
        self._new_groups |= set(map(names.group_name, wanted)) - group_bits(site).keys()
        groups = mask_for(site, wanted, request.visitor)
        card_text = card_text_for(site, Particulars(identifier, name, role, last_day, first_day, groups, host))
        self._planned_groups |= group_bits(site).items()
        claims = self._signer.claims(
            self._layout,
            holder=same.number if same else self._new_number(),
            issued=statuses.next_issue(site, same) if same else max(site.now(), counts_from(site, groups)),
            expires=site.midnight(last_day, days_later=1),
            groups=groups,
        )
        claims = replace(claims, starts=(first_day - DAY_ZERO).days if first_day else 0)
        routine = bool(same and same.in_use(site.now()) and same.visitor == request.visitor and not request.lost)
        return Plan(
            *(identifier, before, claims, card_text, photo, request.frame, self._signer),
            *(left, routine, self._grey, site.face_detector),
        )

    def _days(self, request: Request, same: Holder | None) -> tuple[date | None, date]:
        """Return a card's first day, if that is still to come, and its last."""
        today, card = self._site.today(), same.card if same and same.in_use(self._site.now()) else None
        first_day = max(request.first_day or (same and same.card and same.card.first_day) or today, today)
        self._site.midnight(first_day)  # This refuses a year out of range.
        usual = first_day if request.visitor else default_last_day(first_day)
        last_day = request.last_day or (card.last_day if card and same and same.visitor == request.visitor else usual)
        if last_day < today:
            raise SiteError(f"the expiry date, {last_day}, has passed")
        if last_day < first_day:
            raise SiteError(f"the first day, {first_day}, is after the last, {last_day}")
        return first_day if first_day > today else None, last_day

    def record(self, card: RenderedCard, revive: bool) -> bool:
        """Store the card in place of any earlier one, unless the two are alike. Return whether it was stored.

        The bundles are then due to be published.
        """
        site, claims = self._site, card.claims
        with site.transaction():
            before = look_up(site, card.id)
            self._check(card, before, revive)
            if before and card.routine and self._is_alike(card, before):
                self._amend(card, before)
                return False
            if before and card.routine and not claims.starts:
                statuses.hand_over(site, before, claims.issued, claims.expires)
            elif before and before.number == claims.holder:
                leaves = None if card.withdraws_leaving else before.leaves
                statuses.replace_card(site, before, claims.issued, leaves=leaves, own_groups=True)
            else:
                if before:
                    self._replace_holder(before)
                holders.add(site, claims.holder, card.id)
            self._store(card)
        self._duplicates.add(claims.holder, card.fingerprints[0])
        return True

    def _is_alike(self, card: RenderedCard, before: Holder) -> bool:
        assert before.card
        claims, old, present = card.claims, before.card, particulars_of(before)
        present = dataclasses.replace(present, first_day=old.first_day if claims.starts else None)
        started = not old.first_day or old.first_day <= self._site.today()
        return (
            (claims.key, claims.model, claims.layout, card.grey) == (old.key, old.model, old.layout, old.grey)
            and bool(claims.starts) != started
            and card_text_for(self._site, present).as_printed == card.card_text.as_printed
            and stored_jpeg(self._site, before.number) == card.jpeg
        )

    def _amend(self, card: RenderedCard, before: Holder) -> None:
        """Make the changes that do not show on a card."""
        assert before.card
        holders.update(self._site, before.number, role=card.card_text.role)
        cards.set_source(self._site, before.number, before.card.issued, card.source)
        if card.claims.groups != before.groups:
            regroup(self._site, before, names_in(card.claims.groups, group_bits(self._site)))

    def _check(self, card: RenderedCard, before: Holder | None, revive: bool) -> None:
        """The card was made without the lock, so the site may have changed since it was planned."""
        site, claims = self._site, card.claims
        if before and not revive and before.state(site.now()) in (State.REVOKED, State.UNRECORDED):
            raise SiteError(f"{before} has been revoked meanwhile", _RACE)
        if _essentials(before) != _essentials(card.before) or by_number(site, claims.holder) not in (None, before):
            raise SiteError(f"someone else changed {card.id} meanwhile; look at the change, and retry", _RACE)
        if {each for each in self._planned_groups if each[1] & claims.groups} - group_bits(site).items():
            raise SiteError("someone else changed the groups meanwhile; retry", _RACE)
        retired = {(each.kind, each.number) for each in keys.versions(site) if each.state == "retired"}
        if retired & {("key", claims.key), ("model", claims.model)}:
            raise SiteError("the card's key or model has been retired meanwhile; retry", _RACE)
        if not (before and before.in_use(site.now()) and stored_jpeg(site, before.number) == card.jpeg):
            self._duplicates.check(card.jpeg, card.fingerprints, own=before.number if before else None)

    def _replace_holder(self, former: Holder) -> None:
        """Pass an id to someone new, who must inherit no group, PIN or past."""
        statuses.revoke(self._site, former)
        holders.release_id(self._site, former)
        audit.record(self._site, "revoke", "the id has passed to someone new", former.number)

    def _store(self, card: RenderedCard) -> None:
        site, claims, text = self._site, card.claims, card.card_text
        holders.update(
            site,
            claims.holder,
            name=text.name,
            role=text.role,
            host=text.host,
            groups=claims.groups,
            issued=claims.issued,
        )
        if any(bit & claims.groups and since > claims.issued for bit, since in all_groups(site).values()):
            holders.update(site, claims.holder, own_groups=True)  # Doors would not believe the card about its groups.
        cards.store_portrait(site, claims.holder, card.fingerprints[0], card.jpeg)
        cards.add(site, claims, text.expires, card.source, card.code, card.grey)
        given = ", ".join(names_in(claims.groups, group_bits(site))) or "none"
        action = "reissue" if card.before and card.before.number == claims.holder else "issue"
        audit.record(site, action, f"last day {text.expires}; groups: {given}", claims.holder)

    def _new_number(self) -> int:
        while by_number(self._site, number := 1 + secrets.randbelow(2**32 - 1)):
            pass
        return number


def render(plan: Plan) -> RenderedCard:
    """Frame, hash, sign and draw the card. This is the slow step. Raises PhotoError or SiteError."""
    if isinstance(plan.photo, bytes):
        jpeg, source = plan.photo, plan.before.card.source if plan.before and plan.before.card else None
    elif isinstance(plan.photo, Path):
        jpeg, source = to_jpeg(portrait_from(plan.photo, plan.frame, plan.detector)), source_of(plan.photo, plan.frame)
    else:
        jpeg, source = to_jpeg(plan.photo), None
    portrait = as_printed(jpeg, plan.grey)
    try:
        code, files = plan.signer.make(plan.claims, portrait, plan.card_text)
    except PhotoError as error:
        raise PhotoError(f"{plan.photo}: {error}" if isinstance(plan.photo, Path) else str(error)) from error
    return RenderedCard(
        plan.id,
        plan.before,
        plan.claims,
        plan.card_text,
        source,
        jpeg,
        fingerprints(portrait),
        code,
        files,
        plan.withdraws_leaving,
        plan.routine,
        plan.grey,
    )


def _essentials(holder: Holder | None) -> object:
    return holder and (
        holder.number,
        holder.name,
        holder.cutoff,
        holder.leaves,
        holder.groups,
        holder.card and holder.card.issued,
    )
