"""Naming and writing the PDFs for a printer. By default they go in SITE/print, which `forget` empties."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from badgegate.errors import ErrorCode, SiteError
from badgegate_host import files
from badgegate_office.issuing.card_files import Problem
from badgegate_office.operations.cards import working_holders
from badgegate_office.registry.holders import TEST_CARD, Holder, cards_in_use
from badgegate_office.registry.site import CARDS, PRINTS, Site

T = TypeVar("T")
CARDS_PER_FILE = 520
"""This makes about 40 MB, which bounds the memory used here and in the printer, and fills whole sheets of any paper."""


@dataclass(frozen=True)
class Printed:
    count: int
    """How many cards or portraits the files show."""
    paths: list[Path]
    problems: list[Problem] = field(default_factory=list)
    redrawn: int = 0
    need_colour: list[Holder] = field(default_factory=list)
    """At a site of grey cards, those whose cards were issued in colour and so must be printed in colour."""
    unknown_groups: list[str] = field(default_factory=list)
    """The groups to which site.toml gives a look, but which the site does not have. They may be misspelt."""


def holders_to_print(site: Site, identifiers: Sequence[str]) -> list[Holder]:
    holders = working_holders(site, identifiers) or [each for each, _ in cards_in_use(site) if each.id != TEST_CARD]
    if not holders:
        raise SiteError("the site has no working card", ErrorCode.NO_CARDS)
    return holders


def file_names(site: Site, stem: str, out: Path | None) -> Iterator[Path]:
    """Yield names for as many files as it takes. None in SITE/print is overwritten: it may be waiting to be printed."""
    if out and (out.suffix.lower() != ".pdf" or out.resolve().parent == (site.path / CARDS).resolve()):
        raise SiteError(f"{out} will not do: name a file that ends in .pdf, outside {site.path / CARDS}")
    first = out or site.path / PRINTS / f"{site.today()}-{stem}.pdf"
    names = (first if number == 1 else first.with_stem(f"{first.stem}-{number}") for number in itertools.count(1))
    return (name for name in names if name == out or not name.exists())


def by_file(items: Iterator[T], skip: int = 0) -> Iterator[list[T]]:
    """Yield the cards of each file. The first has fewer by the places that it skips, so it ends with a full sheet."""
    while batch := list(itertools.islice(items, CARDS_PER_FILE - skip)):
        yield batch
        skip = 0


def write_pdf(site: Site, paths: Iterator[Path], pdf: bytes) -> Path:
    with site.transaction():  # Two operators who print at once must not choose the same name.
        (path := next(paths)).parent.mkdir(0o700, parents=True, exist_ok=True)
        files.write_durably(path, pdf, private=True)
    return path
