"""Card keys and models, which rotate alike: doors get the next one first, and only then do new cards use it."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from badgegate import cose, encoding
from badgegate.errors import SiteError
from badgegate_trainer.site.holders import Holder, cards_in_use
from badgegate_trainer.site.site import Site
from badgegate_trainer.training.trained import Trained

Kind = Literal["key", "model"]
KINDS: tuple[Kind, ...] = ("key", "model")
_TRAINED_FORMAT = 1
_MOST = 255


@dataclass(frozen=True)
class Generation:
    kind: Kind
    number: int
    state: Literal["next", "current", "old", "retired"]
    since: int
    created: int
    exposed: bool
    """A stolen door had it."""


def generations(site: Site) -> list[Generation]:
    query = "SELECT kind, number, state, since, created, exposed FROM generations ORDER BY kind, number"
    return [Generation(*row) for row in site.db.execute(query)]


def current(site: Site, kind: Kind) -> int:
    return int(site.value("SELECT number FROM generations WHERE kind = ? AND state = 'current'", kind))


def public_key(site: Site, number: int) -> bytes:
    return bytes(site.value("SELECT content FROM generations WHERE kind = 'key' AND number = ?", number))


def trained(site: Site, number: int) -> Trained:
    content = site.value("SELECT content FROM generations WHERE kind = 'model' AND number = ?", number)
    return encoding.unpack(content, _TRAINED_FORMAT, Trained, f"model {number}")


def users(site: Site, kind: Kind, number: int) -> list[Holder]:
    return [holder for holder, card in cards_in_use(site) if getattr(card, kind) == number]


def add_key(site: Site) -> int:
    vault, private = site.vault, cose.new_key()
    number = _add(site, "key", cose.public_key(private))
    site.keep(replace(vault, card_keys={**vault.card_keys, number: private}))
    return number


def add_model(site: Site, model: Trained) -> int:
    return _add(site, "model", encoding.pack(_TRAINED_FORMAT, model))


def switch(site: Site, forced: bool = False) -> list[Generation]:
    """New cards use the next key and model from now on, if every door has them, no card exists or it is `forced`."""
    slowest = site.value("SELECT min(confirmed) FROM doors")
    at_once = forced or slowest is None or not site.value("SELECT EXISTS (SELECT * FROM cards)")
    ready = [each for each in generations(site) if each.state == "next" and (at_once or slowest >= each.since)]
    for each in ready:
        site.db.execute("UPDATE generations SET state = 'old' WHERE kind = ? AND state = 'current'", [each.kind])
        _set_state(site, each.kind, each.number, "current")
    return ready


def retire(site: Site, kind: Kind, number: int) -> None:
    """Its cards stop working at each door that gets its next bundle."""
    state = site.value("SELECT state FROM generations WHERE kind = ? AND number = ?", kind, number)
    if state is None:
        raise SiteError(f"there is no {kind} {number}; `badgegate keys` lists them")
    if state == "current":
        raise SiteError(f"{kind} {number} is the one that new cards use; make another and switch to it first")
    for holder in users(site, kind, number):
        site.db.execute("UPDATE holders SET died = ? WHERE number = ?", [site.next_sequence, holder.number])
    _set_state(site, kind, number, "retired")
    if kind == "key":
        site.keep(replace(site.vault, card_keys={n: key for n, key in site.vault.card_keys.items() if n != number}))


def expose_models(site: Site) -> None:
    """Every model so far, since a stolen door may have held a bundle of any age."""
    site.db.execute("UPDATE generations SET exposed = 1 WHERE kind = 'model'")


def _add(site: Site, kind: Kind, content: bytes) -> int:
    number = int(site.value("SELECT coalesce(max(number), 0) + 1 FROM generations WHERE kind = ?", kind))
    if number > _MOST:
        raise SiteError(f"this site has used all of its {_MOST} {kind} numbers")
    site.db.execute("UPDATE generations SET state = 'retired' WHERE kind = ? AND state = 'next'", [kind])
    row = [kind, number, site.next_sequence, site.now(), content]
    site.db.execute("INSERT INTO generations VALUES (?, ?, 'next', ?, ?, 0, ?)", row)
    switch(site)
    return number


def _set_state(site: Site, kind: Kind, number: int, state: str) -> None:
    site.db.execute("UPDATE generations SET state = ? WHERE kind = ? AND number = ?", [state, kind, number])
