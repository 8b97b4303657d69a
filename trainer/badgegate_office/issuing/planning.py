"""The first step of issuing: deciding what a card will say, and refusing a request that makes no sense."""

import secrets
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from badgegate.arrays import Colour
from badgegate.errors import ErrorCode, SiteError
from badgegate.formats.credential import DAY_ZERO, Claims
from badgegate.vision.geometry import LAYOUTS, Box, Layout
from badgegate_office.config import names
from badgegate_office.config.calendar import check_year
from badgegate_office.issuing.card_files import Particulars, card_text_for, design_checksum
from badgegate_office.issuing.request import Request, default_last_day, is_someone_else
from badgegate_office.registry import keys, statuses
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.groups import (
    BUILT_IN,
    counts_from,
    drop_unused,
    group_bits,
    mask_for,
    names_in,
    not_yet_on_cards,
)
from badgegate_office.registry.holders import Holder, by_number
from badgegate_office.registry.site import Site
from badgegate_trainer.cards.render import CardText
from badgegate_trainer.cards.signer import CardSigner


@dataclass(frozen=True)
class Plan:
    """All that has been decided about a card before it is rendered."""

    id: str
    before: Holder | None
    """Whoever had the id when the card was planned."""
    claims: Claims
    groups: dict[str, int]
    """The holder's groups, with their bits. The claims may leave some to the doors' bundles."""
    card_text: CardText
    grey: bool
    withdraws_leaving: bool
    routine: bool
    """Whether the card in use is still in its holder's hands, and so may work until this one is used."""

    @property
    def mask(self) -> int:
        return sum(self.groups.values())


@dataclass(frozen=True)
class RenderJob:
    """A plan, with all that another process needs to render it."""

    plan: Plan
    photo: Path | Colour | bytes
    """This is a file, a framed portrait, or the JPEG in the registry."""
    frame: Box | None
    signer: CardSigner
    detector: Path | None


class Planner:
    """Plans cards under the site's current key, model and design."""

    def __init__(self, site: Site) -> None:
        site.require_clock()
        design_checksum(site)  # This refuses a bad logo before any work is done.
        key, model = keys.current(site, "key"), keys.current(site, "model")
        self._site, self._signer = site, CardSigner(keys.trained(site, model), site.vault.card_keys[key], model, key)
        self._settings, self._new_groups = site.settings, set[str]()

    def close(self) -> None:
        """Drop the new groups of cards that failed, since a site has room for few."""
        drop_unused(self._site, self._new_groups - self._site.policy.all_groups)

    def plan(self, request: Request, before: Holder | None) -> RenderJob:
        """Plan the card for an id that `before` has now. Raises SiteError."""
        site, identifier, same = self._site, names.holder_id(request.id), None if request.newcomer else before
        if same:
            self._check_same_person(request, identifier, same)
        name = names.tidy(same.name if same and request.name is None else request.name or "")
        role = names.tidy(same.role if same and request.role is None else request.role or "")
        host = names.tidy(same.host if same and request.host is None else request.host or "")
        photo = stored_jpeg(site, same.number) if same and request.photo is None else request.photo
        if not name or photo is None:
            raise SiteError(f"there is no {'photo' if name else 'name'} for {identifier}")
        first_day, last_day = self._days(request, same)
        who = Particulars(identifier, name, role, last_day, first_day, self._mask(request, same), host)
        plan = Plan(
            id=identifier,
            before=before,
            claims=self._claims(who, same),
            groups={name: bit for name, bit in group_bits(site).items() if bit & who.groups},
            card_text=card_text_for(site, who, self._settings),
            grey=self._settings.portraits == "grey",
            withdraws_leaving=bool(same and same.has_left(site.now())),
            routine=bool(same and same.in_use(site.now()) and same.visitor == request.visitor and not request.lost),
        )
        return RenderJob(plan, photo, request.frame, self._signer, site.face_detector)

    def _check_same_person(self, request: Request, identifier: str, same: Holder) -> None:
        if same.id != identifier:
            raise SiteError(f"the id {identifier} differs only in letter case from that of {same}; use another")
        if is_someone_else(same, request):
            raise SiteError(f"the id is that of {same}, with another name and photo", ErrorCode.ID_IN_USE)
        if same.has_left(self._site.now()) and not request.returning:
            raise SiteError(f"{same} left on {self._site.local(same.leaves or 0):%Y-%m-%d}", ErrorCode.HOLDER_HAS_LEFT)

    def _days(self, request: Request, same: Holder | None) -> tuple[date | None, date]:
        """Return a card's first day, if that is still to come, and its last."""
        today, card = self._site.today(), same.card if same and same.in_use(self._site.now()) else None
        first_day = max(request.first_day or (same and same.card and same.card.first_day) or today, today)
        check_year(first_day)
        usual = first_day if request.visitor else default_last_day(first_day)
        last_day = request.last_day or (card.last_day if card and same and same.visitor == request.visitor else usual)
        if last_day < today:
            raise SiteError(f"the expiry date, {last_day}, has passed")
        if last_day < first_day:
            raise SiteError(f"the first day, {first_day}, is after the last, {last_day}")
        return first_day if first_day > today else None, last_day

    def _mask(self, request: Request, same: Holder | None) -> int:
        """Return the holder's groups as a mask, and create those that are new."""
        bits = group_bits(self._site)
        kept = names_in(same.groups & ~BUILT_IN, bits) if same else []
        wanted = kept if request.groups is None else request.groups
        self._new_groups |= set(map(names.group_name, wanted)) - bits.keys()
        return mask_for(self._site, wanted, request.visitor)

    def _claims(self, who: Particulars, same: Holder | None) -> Claims:
        site = self._site
        claims = self._signer.claims(
            layout_named(self._settings.layout).number,
            holder=same.number if same else self._new_number(),
            issued=statuses.next_issue(site, same) if same else max(site.now(), counts_from(site, who.groups)),
            expires=site.midnight(who.last_day, days_later=1),
            groups=who.groups & ~not_yet_on_cards(site),
        )
        return replace(claims, starts=(who.first_day - DAY_ZERO).days if who.first_day else 0)

    def _new_number(self) -> int:
        while by_number(self._site, number := 1 + secrets.randbelow(2**32 - 1)):
            pass
        return number


def layout_named(name: str) -> Layout:
    return next(each for each in LAYOUTS.values() if each.name == name)
