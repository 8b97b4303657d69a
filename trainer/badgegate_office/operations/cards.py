"""Issuing cards, replacing them, and drawing their files again."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TypeVar

from badgegate.arrays import Colour
from badgegate.errors import BadgegateError, ErrorCode, SiteError
from badgegate.vision.geometry import Box
from badgegate_office.config import names
from badgegate_office.issuing.card_files import Problem, is_written, redraw_files, write_card_files
from badgegate_office.issuing.groups import NewGroup, new_groups
from badgegate_office.issuing.planning import Planner
from badgegate_office.issuing.recording import Recorder
from badgegate_office.issuing.rendering import RenderedCard, render
from badgegate_office.issuing.request import Request, is_stranger, renewal
from badgegate_office.registry import holders, keys
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import Holder, State, all_holders, cards_in_use, find, look_up
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import publish, publishing
from badgegate_office.sync.delivery import Delivery, deliver
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import Progress, silent

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Issued:
    holder: Holder
    files: tuple[Path, Path]
    former_holder: Holder | None
    """Whoever had the id until now, if that was someone else."""
    new_groups: list[NewGroup]
    is_new: bool
    """False if the card in use stays, since a new one would look the same."""
    delivery: Delivery | None
    """None for a first card, which works without any change at the doors."""


@dataclass(frozen=True)
class Reissued:
    count: int
    problems: list[Problem]
    delivery: Delivery


@dataclass(frozen=True)
class Redrawn:
    count: int
    problems: list[Problem]


def issue(site: Site, request: Request) -> Issued:
    """Issue a card. An earlier card of that id works until this one is first used, or for two weeks.

    Someone new never inherits a number, a PIN or a group. They may take the id of a holder whose card has stopped
    working, and with `request.newcomer` that of anyone.
    """
    before = look_up(site, names.holder_id(request.id))
    if before and not before.in_use(site.now()) and is_stranger(before, request):
        request = replace(request, newcomer=True)
    return _issue(site, request, before)


def issue_visitor(
    site: Site,
    name: str,
    photo: Path | Colour,
    frame: Box | None = None,
    last_day: date | None = None,
    groups: Sequence[str] | None = None,
    host: str | None = None,
    first_day: date | None = None,
) -> Issued:
    """Issue a visitor's card, which by default ends at midnight."""
    identifier = f"visitor-{site.today():%Y%m%d}-{secrets.token_hex(4)}"
    return issue(
        site,
        Request(
            identifier, name, photo, frame, "Visitor", last_day, groups, visitor=True, first_day=first_day, host=host
        ),
    )


def reissue(
    site: Site,
    identifier: str,
    photo: Path | None = None,
    frame: Box | None = None,
    last_day: date | None = None,
    returning: bool = False,
) -> Issued:
    """Replace a holder's card, even one that was revoked. `returning` withdraws a leaving date that has passed."""
    holder = find(site, identifier)
    site.require_clock()
    return _issue(site, replace(renewal(site, holder, photo, frame, last_day), returning=returning), holder)


def outdated_holders(site: Site) -> list[Holder]:
    """Return those who should have a working card, and whose card uses an old key or model."""
    now, newest = site.now(), (keys.current(site, "key"), keys.current(site, "model"))
    staying = [each for each in all_holders(site) if each.in_use(now) or each.state(now) is State.RETIRED]
    return [each for each in staying if each.card and (each.card.key, each.card.model) != newest]


def reissue_many(site: Site, chosen: Sequence[Holder], progress: Progress = silent) -> Reissued:
    renewals = [_attempt(partial(renewal, site), each) for each in chosen]
    requests = [each for each in renewals if isinstance(each, Request)]
    problems = [
        Problem(holder.id, each) for holder, each in zip(chosen, renewals, strict=True) if not isinstance(each, Request)
    ]
    outcomes = progress(issue_many(site, requests, chosen), len(requests), "Issuing")
    problems += [Problem(request.id, error) for request, error in outcomes if error]
    delivery = deliver(site, [holders.reload(site, holder) for holder in chosen])
    return Reissued(len(chosen) - len(problems), problems, delivery)


def redraw(site: Site, identifiers: Sequence[str] = (), progress: Progress = silent) -> Redrawn:
    """Write the files of these cards, or of every working card, in the design that site.toml now gives."""
    chosen = working_holders(site, identifiers) or [holder for holder, _ in cards_in_use(site)]
    problems = redraw_files(site, chosen, progress)
    return Redrawn(len(chosen) - len(problems), problems)


def working_holders(site: Site, identifiers: Sequence[str]) -> list[Holder]:
    """Return each holder once. Raises SiteError if any of them has no working card."""
    found = list(dict.fromkeys(find(site, each) for each in identifiers))
    for holder in found:
        if not holder.in_use(site.now()):
            raise SiteError(f"the card of {holder} is {holder.state(site.now())}", ErrorCode.CARD_NOT_WORKING)
    return found


def issue_many(
    site: Site, requests: Sequence[Request], seen: Sequence[Holder]
) -> Iterator[tuple[Request, BadgegateError | None]]:
    """Issue cards on every core, and yield each request in order with whatever stopped it.

    `seen` are the holders as the caller saw them. A batch takes minutes, and undoes nothing that is done meanwhile.
    """
    by_id = {names.folded(each.id): each for each in seen}
    pairs = [(request, by_id.get(names.folded(request.id))) for request in requests]
    planner = Planner(site)
    recorder = Recorder(site, {holder.number for request, holder in pairs if holder and request.photo is not None})
    try:
        plans = (_attempt(partial(planner.plan, before=holder), request) for request, holder in pairs)
        for request, card in zip(requests, in_parallel(partial(_attempt, render), plans), strict=True):
            outcome = _attempt(partial(recorder.record, revive=False), card)
            if isinstance(card, RenderedCard) and outcome is True:
                _write_files(site, card)
            yield request, outcome if isinstance(outcome, BadgegateError) else None
    finally:
        planner.close()
        publish(site)


def _issue(site: Site, request: Request, before: Holder | None) -> Issued:
    known = group_bits(site)
    with closing(Planner(site)) as planner:
        card = render(planner.plan(request, before))
        recorder = Recorder(site)
        delete_old_files = partial(holders.delete_card_files, site, (before or card.plan).id)
        # The old files go even if the new ones cannot be written, since a copy of a card is that card.
        with publishing(site, once_stored=lambda: delete_old_files() if is_new else None):
            is_new = recorder.record(card, revive=True)
    _write_files(site, card)
    holder = find(site, card.plan.id)
    if not is_written(site, holder):
        redraw_files(site, [holder], silent)
    replaced = holders.reload(site, before) if before else None
    stopped = [replaced] if replaced and is_new and not replaced.successor else []
    return Issued(
        holder,
        holders.card_files(site, holder.id),
        replaced if replaced and replaced.number != holder.number else None,
        new_groups(site, group_bits(site), known),
        is_new,
        deliver(site, stopped) if replaced or holder.own_groups else None,
    )


def _write_files(site: Site, card: RenderedCard) -> None:
    write_card_files(site, card.plan.claims.holder, card.plan.claims.issued, card.files)


def _attempt(step: Callable[[T], R], subject: T | BadgegateError) -> R | BadgegateError:
    """Run one step for one person. An error passes through their later steps, and stops no one else."""
    try:
        return subject if isinstance(subject, BadgegateError) else step(subject)
    except BadgegateError as error:
        return error
