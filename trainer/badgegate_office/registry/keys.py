"""Card keys and models. They rotate alike: doors get the next one first, and only then do new cards use it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from badgegate.errors import SiteError
from badgegate.formats import cose, encoding
from badgegate_office.registry import audit, cards, history, holders
from badgegate_office.registry.holders import Holder, cards_in_use
from badgegate_office.registry.site import Site
from badgegate_trainer.training.trained import Trained

Kind = Literal["key", "model"]
KINDS: tuple[Kind, ...] = ("key", "model")
_TRAINED_FORMAT = 1
_MOST = 255
_UNENDED = """FROM holders JOIN cards ON holder = number
    AND (cards.issued = holders.issued OR (successor AND cards.issued >= cutoff AND handover_ends > ?1))
    WHERE NOT revoked AND expires > ?1"""
"""Each holder's latest card, and any earlier one that works until that is handed over. The parameter is the time."""


@dataclass(frozen=True)
class KeyVersion:
    """One card key or one model."""

    kind: Kind
    number: int
    state: Literal["next", "current", "old", "retired"]
    since: int
    """The first position that carries it."""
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


def all_users(site: Site) -> defaultdict[tuple[Kind, int], list[Holder]]:
    """Return, for each key and model, those who have a working card under it, even one that awaits its handover."""
    used = defaultdict[int, set[tuple[Kind, int]]](set)
    for number, key, model in site.db.execute(f"SELECT holder, key, model {_UNENDED}", [site.now()]):
        used[number] |= {("key", key), ("model", model)}
    found = defaultdict[tuple[Kind, int], list[Holder]](list)
    for holder, _ in cards_in_use(site):
        for version in used[holder.number]:
            found[version].append(holder)
    return found


def users(site: Site, kind: Kind, number: int) -> list[Holder]:
    return all_users(site)[kind, number]


def models_in_use(site: Site, now: int) -> set[int]:
    """Return the models of the cards that have not ended, including those that await a handover."""
    return {model for (model,) in site.db.execute(f"SELECT DISTINCT model {_UNENDED}", [now])}


def was_used(site: Site, kind: Kind, number: int) -> bool:
    return bool(site.value(f"SELECT EXISTS (SELECT * FROM cards WHERE {kind} = ?)", number))


def secret_of(site: Site, kind: Kind, number: int) -> bytes | Trained:
    """Return what it takes to issue cards: a key's private half, or a model with its calibration."""
    return site.vault.card_keys.get(number, b"") if kind == "key" else trained(site, number)


def can_issue(site: Site, version: KeyVersion) -> bool:
    """Return False for a key or model that was learnt from a bundle of release 0.1.0, which lacks its secrets."""
    secret = secret_of(site, version.kind, version.number)
    return bool(secret.calibration.factors if isinstance(secret, Trained) else secret)


def add_key(site: Site) -> int:
    return add(site, cose.new_key())


def add(site: Site, secret: bytes | Trained) -> int:
    """Add a private card key or a model as the next one, and return its number."""
    kind: Kind = "model" if isinstance(secret, Trained) else "key"
    number = int(site.value("SELECT coalesce(max(number), 0) + 1 FROM generations WHERE kind = ?", kind))
    if number > _MOST:
        raise SiteError(f"this site has used all of its {_MOST} {kind} numbers")
    site.db.execute("UPDATE generations SET state = 'old' WHERE kind = ? AND state = 'next'", [kind])
    version = KeyVersion(kind, number, "next", 0, site.trusted_now(), exposed=False)
    if isinstance(secret, Trained):
        insert(site, version, secret)
    else:
        insert(site, version, cose.public_key(secret), secret)
    return number


def insert(site: Site, version: KeyVersion, content: bytes | Trained | None, private_key: bytes = b"") -> None:
    """Store a public key or a model under its number, in place of whatever had that number."""
    stored = encoding.pack(_TRAINED_FORMAT, content) if isinstance(content, Trained) else content or b""
    row = [version.kind, version.number, version.state, history.next_position(site), version.created, version.exposed]
    site.db.execute("REPLACE INTO generations VALUES (?, ?, ?, ?, ?, ?, ?)", [*row, stored])
    if private_key:
        _store_card_keys(site, {**site.vault.card_keys, version.number: private_key})


def switch(site: Site, forced: bool = False) -> list[KeyVersion]:
    """Put the next key and model on new cards if every door has them, no card exists, or it is `forced`."""
    slowest = site.value("SELECT min(confirmed) FROM doors WHERE NOT removal AND confirmed >= 0")
    at_once = forced or slowest is None or not cards.any_issued(site)
    ready = [each for each in versions(site) if each.state == "next" and (at_once or slowest >= each.since)]
    for each in ready:
        site.db.execute("UPDATE generations SET state = 'old' WHERE kind = ? AND state = 'current'", [each.kind])
        set_state(site, each.kind, each.number, "current")
        audit.record(site, "switch", f"{each.kind} {each.number}")
    return ready


def retire(site: Site, kind: Kind, number: int) -> list[Holder]:
    """Retire a key or model, and return those whose cards that stops."""
    for holder in (stopped := users(site, kind, number)):
        holders.update(site, holder.number, restricted_at=history.next_position(site))
    set_state(site, kind, number, "retired")
    if kind == "key":
        _store_card_keys(site, {each: key for each, key in site.vault.card_keys.items() if each != number})
    return stopped


def expose_model(site: Site, number: int) -> None:
    site.db.execute("UPDATE generations SET exposed = 1 WHERE kind = 'model' AND number = ?", [number])


def set_state(site: Site, kind: Kind, number: int, new: str) -> None:
    site.db.execute("UPDATE generations SET state = ? WHERE kind = ? AND number = ?", [new, kind, number])


def _store_card_keys(site: Site, card_keys: dict[int, bytes]) -> None:
    site.store_vault(replace(site.vault, card_keys=card_keys), site.keyring.passphrase)
