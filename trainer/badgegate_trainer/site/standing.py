"""Changes to a holder that need no new card. Each belongs inside `bundles.changing`."""

import re
import shutil
from collections.abc import Iterable

from badgegate import pin
from badgegate.errors import SiteError
from badgegate_door import files
from badgegate_trainer.site.groups import mask_for
from badgegate_trainer.site.holders import NEVER, Holder, State, card_files
from badgegate_trainer.site.names import folded
from badgegate_trainer.site.site import PRINTS, Site


def revoke(site: Site, holder: Holder) -> None:
    """Each time anew: a registry that has been restored may not know of the holder's latest card."""
    _update(site, holder, cutoff=holder.after_every_card(site.now()), revoked=True, died=site.next_sequence)


def revoke_from(site: Site, holder: Holder, moment: int) -> None:
    if moment <= site.now() or holder.state(site.now()) is State.REVOKED:
        revoke(site, holder)
    elif moment != holder.leaves:
        _update(site, holder, leaves=moment, died=site.next_sequence)


def cancel_leaving(site: Site, holder: Holder) -> None:
    _must_not_be_revoked(site, holder)
    if holder.leaving is None:
        raise SiteError(f"{holder} has no leaving date")
    _update(site, holder, leaves=NEVER)


def suspend(site: Site, holder: Holder) -> None:
    _must_not_be_revoked(site, holder)
    if not holder.suspended:
        _update(site, holder, suspended=True, died=site.next_sequence)


def resume(site: Site, holder: Holder) -> None:
    _must_not_be_revoked(site, holder)
    if not holder.suspended:
        raise SiteError(f"{holder} is not suspended")
    _update(site, holder, suspended=False)


def set_groups(site: Site, holder: Holder, names: Iterable[str]) -> None:
    _update(site, holder, groups=mask_for(site, names, holder.visitor))


def set_pin(site: Site, holder: Holder, digits: str | None) -> None:
    """None takes the PIN away."""
    if digits is not None and not re.fullmatch(f"[0-9]{{{pin.SHORTEST},{pin.LONGEST}}}", digits):
        raise SiteError(f"a PIN has {pin.SHORTEST} to {pin.LONGEST} digits, and nothing else")
    _update(site, holder, pin=digits and pin.stretch(digits, holder.number, site.value("SELECT pin_salt FROM site")))


def forget(site: Site, holder: Holder) -> None:
    """The id stays, so that an old roster cannot bring the person back. Sheets may show them, so all are deleted."""
    revoke(site, holder)
    _update(site, holder, name="", role="", pin=None)
    site.db.execute("DELETE FROM portraits WHERE holder = ?", [holder.number])
    site.db.execute("UPDATE cards SET code = NULL, source = NULL WHERE holder = ?", [holder.number])
    _delete_files(site, holder)
    if (site.path / PRINTS).exists():
        shutil.rmtree(site.path / PRINTS)


def give_up_id(site: Site, holder: Holder) -> None:
    """For someone new, who must inherit no group, PIN or past. The log shows this holder by another id."""
    revoke(site, holder)
    former = f"{holder.id}~{holder.number}"
    _update(site, holder, id=former, folded_id=folded(former))
    _delete_files(site, holder)


def _delete_files(site: Site, holder: Holder) -> None:
    for path in card_files(site, holder.id):
        path.unlink(missing_ok=True)
        files.draft_of(path).unlink(missing_ok=True)


def _must_not_be_revoked(site: Site, holder: Holder) -> None:
    if holder.state(site.now()) is State.REVOKED:
        raise SiteError(f"the card of {holder} is revoked, and that is final; `badgegate reissue` makes a new one")


def _update(site: Site, holder: Holder, **columns: object) -> None:
    assignments = ", ".join(f"{name} = ?" for name in columns)
    site.db.execute(f"UPDATE holders SET {assignments} WHERE number = ?", [*columns.values(), holder.number])
