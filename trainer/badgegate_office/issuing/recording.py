"""The third step of issuing: storing a rendered card in place of the holder's last, unless the site has changed."""

import dataclasses
from collections.abc import Collection

from msgspec.structs import replace

from badgegate.errors import ErrorCode, SiteError
from badgegate_office.issuing.card_files import card_text_for, particulars_of
from badgegate_office.issuing.duplicates import SiteDuplicates
from badgegate_office.issuing.groups import regroup
from badgegate_office.issuing.rendering import RenderedCard
from badgegate_office.registry import audit, cards, history, holders, keys, statuses
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.groups import (
    all_groups,
    group_bits,
    names_in,
)
from badgegate_office.registry.holders import Holder, State, by_number, look_up
from badgegate_office.registry.site import Site

_RACE = ErrorCode.CHANGED_MEANWHILE


class Recorder:
    """Stores cards, and remembers their portraits so that no photo goes to two people."""

    def __init__(self, site: Site, replacing: Collection[int] = ()) -> None:
        """Prepare to store cards. `replacing` are the numbers of the holders who will get new photos."""
        self._site, self._duplicates = site, SiteDuplicates(site, without=replacing)

    def record(self, card: RenderedCard, revive: bool) -> bool:
        """Store the card in place of any earlier one, unless the two are alike. Return whether it was stored.

        The bundles are then due to be published.
        """
        site, plan, claims = self._site, card.plan, card.plan.claims
        with site.transaction():
            before = look_up(site, plan.id)
            self._check(card, before, revive)
            if before and plan.routine and self._is_alike(card, before):
                self._amend(card, before)
                return False
            if before and plan.routine and not claims.starts:
                statuses.hand_over(site, before, claims.issued, claims.expires)
            elif before and before.number == claims.holder:
                leaves = None if plan.withdraws_leaving else before.leaves
                statuses.replace_card(site, before, claims.issued, leaves=leaves, own_groups=True)
            else:
                if before:
                    self._replace_holder(before)
                holders.add(site, claims.holder, plan.id)
            self._store(card)
        self._duplicates.add(claims.holder, card.fingerprints[0])
        return True

    def _is_alike(self, card: RenderedCard, before: Holder) -> bool:
        """Return whether the card in use looks and works as the new one would."""
        assert before.card
        claims, old, present = card.plan.claims, before.card, particulars_of(before)
        present = dataclasses.replace(present, first_day=old.first_day if claims.starts else None)
        started = not old.first_day or old.first_day <= self._site.today()
        return (
            (claims.key, claims.model, claims.layout, card.plan.grey) == (old.key, old.model, old.layout, old.grey)
            and bool(claims.starts) != started
            and card_text_for(self._site, present).as_printed == card.plan.card_text.as_printed
            and stored_jpeg(self._site, before.number) == card.jpeg
        )

    def _amend(self, card: RenderedCard, before: Holder) -> None:
        """Make the changes that do not show on a card."""
        assert before.card
        holders.update(self._site, before.number, role=card.plan.card_text.role)
        cards.set_source(self._site, before.number, before.card.issued, card.source)
        if card.plan.mask != before.groups:
            regroup(self._site, before, names_in(card.plan.mask, group_bits(self._site)))

    def _check(self, card: RenderedCard, before: Holder | None, revive: bool) -> None:
        """Refuse a card if the site has changed since it was planned, as it may while no lock is held."""
        site, claims = self._site, card.plan.claims
        if before and not revive and before.state(site.now()) in (State.REVOKED, State.UNRECORDED):
            raise SiteError(f"{before} has been revoked meanwhile", _RACE)
        if _essentials(before) != _essentials(card.plan.before) or by_number(site, claims.holder) not in (None, before):
            raise SiteError(f"someone else changed {card.plan.id} meanwhile; look at the change, and retry", _RACE)
        if card.plan.groups.items() - group_bits(site).items():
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
        site, claims, text, mask = self._site, card.plan.claims, card.plan.card_text, card.plan.mask
        holders.update(
            site, claims.holder, name=text.name, role=text.role, host=text.host, groups=mask, issued=claims.issued
        )
        too_new = sum(bit for bit, since in all_groups(site).values() if since > claims.issued)
        if claims.groups & ~too_new != mask:  # The card does not prove all of its groups, so the bundles must.
            holders.update(site, claims.holder, own_groups=True, stamp=history.next_position(site))
        cards.store_portrait(site, claims.holder, card.fingerprints[0], card.jpeg)
        cards.add(site, replace(claims, groups=mask), text.expires, card.source, card.code, card.plan.grey)
        given = ", ".join(names_in(mask, group_bits(site))) or "none"
        action = "reissue" if card.plan.before and card.plan.before.number == claims.holder else "issue"
        audit.record(site, action, f"last day {text.expires}; groups: {given}", claims.holder)


def _essentials(holder: Holder | None) -> object:
    """Return those facts about a holder on which a plan rests."""
    return holder and (
        holder.number,
        holder.name,
        holder.cutoff,
        holder.leaves,
        holder.groups,
        holder.card and holder.card.issued,
    )
