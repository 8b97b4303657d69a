"""Card keys and models. They rotate alike: doors get the next one first, and only then do new cards use it."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from badgegate.errors import SiteError
from badgegate.formats import cose, encoding
from badgegate_office.registry import cards, state
from badgegate_office.registry.holders import Holder, cards_in_use
from badgegate_office.registry.site import Site
from badgegate_trainer.training.trained import Trained

Kind = Literal["key", "model"]
KINDS: tuple[Kind, ...] = ("key", "model")
_TRAINED_FORMAT = 1
_MOST = 255


@dataclass(frozen=True)
class KeyVersion:
    """One card key or one model."""

    kind: Kind
    number: int
    state: Literal["next", "current", "old", "retired"]
    since: int
    """The first sequence that carries it."""
    created: int
    exposed: bool
    """Whether a stolen door had it."""


def versions(site: Site) -> list[KeyVersion]:
    query = "SELECT kind, number, state, since, created, exposed FROM generations ORDER BY kind, number"
    return [KeyVersion(*row) for row in site.db.execute(query)]


def current(site: Site, kind: Kind) -> int:
    return int(site.value("SELECT number FROM generations WHERE kind = ? AND state = 'current'", kind))


def public_key(site: Site, number: int) -> bytes:
    return bytes(site.value("SELECT content FROM generations WHERE kind = 'key' AND number = ?", number))


def accepted_keys(site: Site) -> dict[int, bytes]:
    """Return the public half of every card key that is not retired."""
    return dict(site.db.execute("SELECT number, content FROM generations WHERE kind = 'key' AND state != 'retired'"))


def trained(site: Site, number: int) -> Trained:
    content = site.value("SELECT content FROM generations WHERE kind = 'model' AND number = ?", number)
    return encoding.unpack(content, _TRAINED_FORMAT, Trained, f"model {number}")


def users(site: Site, kind: Kind, number: int) -> list[Holder]:
    return [holder for holder, card in cards_in_use(site) if getattr(card, kind) == number]


def add_key(site: Site) -> int:
    vault, private = site.vault, cose.new_key()
    number = _add(site, "key", cose.public_key(private))
    site.store_vault(replace(vault, card_keys={**vault.card_keys, number: private}), site.keyring.passphrase)
    return number


def add_model(site: Site, model: Trained) -> int:
    return _add(site, "model", encoding.pack(_TRAINED_FORMAT, model))


def switch(site: Site, forced: bool = False) -> list[KeyVersion]:
    """Put the next key and model on new cards if every door has them, no card exists, or it is `forced`."""
    slowest = site.value("SELECT min(confirmed) FROM doors")
    at_once = forced or slowest is None or not cards.any_issued(site)
    ready = [each for each in versions(site) if each.state == "next" and (at_once or slowest >= each.since)]
    for each in ready:
        site.db.execute("UPDATE generations SET state = 'old' WHERE kind = ? AND state = 'current'", [each.kind])
        _set_state(site, each.kind, each.number, "current")
    return ready


def retire(site: Site, kind: Kind, number: int) -> None:
    _set_state(site, kind, number, "retired")
    if kind == "key":
        kept = {each: key for each, key in site.vault.card_keys.items() if each != number}
        site.store_vault(replace(site.vault, card_keys=kept), site.keyring.passphrase)


def expose_models(site: Site) -> None:
    """Mark every model so far as exposed, since a stolen door may have held a bundle of any age."""
    site.db.execute("UPDATE generations SET exposed = 1 WHERE kind = 'model'")


def _add(site: Site, kind: Kind, content: bytes) -> int:
    number = int(site.value("SELECT coalesce(max(number), 0) + 1 FROM generations WHERE kind = ?", kind))
    if number > _MOST:
        raise SiteError(f"this site has used all of its {_MOST} {kind} numbers")
    site.db.execute("UPDATE generations SET state = 'retired' WHERE kind = ? AND state = 'next'", [kind])
    row = [kind, number, state.next_sequence(site), site.now(), content]
    site.db.execute("INSERT INTO generations VALUES (?, ?, 'next', ?, ?, 0, ?)", row)
    switch(site)
    return number


def _set_state(site: Site, kind: Kind, number: int, new: str) -> None:
    site.db.execute("UPDATE generations SET state = ? WHERE kind = ? AND number = ?", [new, kind, number])
