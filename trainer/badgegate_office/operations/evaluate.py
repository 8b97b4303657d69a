"""Measuring how a site's own cards fare."""

from functools import cache

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats import credential
from badgegate_office.registry import cards, keys
from badgegate_office.registry.holders import cards_in_use
from badgegate_office.registry.site import Site
from badgegate_trainer.evaluation.card_report import CardSet, evaluate_cards
from badgegate_trainer.evaluation.findings import Report
from badgegate_trainer.progress import Progress, silent


def evaluate_site(site: Site, quick: bool = False, progress: Progress = silent) -> Report:
    """Try every working card in the simulator. This changes nothing in the site, and needs no signing key."""
    names, claims, left_out, in_use = [], [], [], cards_in_use(site)
    for holder, card in in_use:
        if cards.stored_jpeg(site, holder.number):
            names.append(str(holder))
            claims.append(credential.parse_code(cards.code_of(site, holder.number, card.issued))[1])
        else:
            left_out.append(f"{holder}: the registry has no portrait")
    if not claims:
        raise SiteError(f"{site.path} has no working card with a portrait; issue one first", ErrorCode.NO_CARDS)
    tried = CardSet(
        site.settings.organisation,
        str(site.path),
        names,
        claims,
        portrait=lambda holder: cards.stored_jpeg(site, holder) or b"",
        model=cache(lambda number: keys.trained(site, number)),
        left_out=left_out,
        grey={holder.number for holder, card in in_use if card.grey},
    )
    return evaluate_cards(tried, quick, progress)
