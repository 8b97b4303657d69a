"""Reading a long table in short pages, so that memory stays flat and a slow reader never holds up a writer."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from badgegate_office.registry.site import Site

PAGE_ROWS = 500


@dataclass(frozen=True)
class Query:
    """A query whose rows are in the order of a unique key. Each row starts with the key's columns."""

    key: Sequence[str]
    columns: str
    source: str
    tests: Mapping[str, object]
    """Each condition has one parameter, and is left out if that is None."""
    always: str = "1"
    """A condition without parameters."""

    def rows(self, site: Site, last: int | None = None) -> Iterator[tuple[Any, ...]]:
        """Yield the rows in rising order: all of them, or only the `last` so many."""
        if last is None:
            yield from self._pages(site, "ASC", None)
        elif earliest := deque(islice(self._pages(site, "DESC", None, min(last, PAGE_ROWS)), last), maxlen=1):
            yield earliest[0]
            yield from self._pages(site, "ASC", earliest[0])

    def latest(self, site: Site, before: tuple[Any, ...] | None, most: int) -> list[tuple[Any, ...]]:
        """Return one page in falling order, from the last row or from the one before the key `before`."""
        return list(islice(self._pages(site, "DESC", before, most), most))

    def _pages(
        self, site: Site, direction: str, after: tuple[Any, ...] | None, size: int | None = None
    ) -> Iterator[tuple[Any, ...]]:
        """Yield the rows that follow the row `after`. No lock is held between one page and the next."""
        tests = {test: value for test, value in self.tests.items() if value is not None}
        key, size = ", ".join(self.key), size or PAGE_ROWS
        order = ", ".join(f"{column} {direction}" for column in self.key)
        beyond = f"({key}) {'>' if direction == 'ASC' else '<'} ({', '.join('?' * len(self.key))})"
        while True:
            # The key's test comes first, so that SQLite seeks by it and not by a looser bound on the same column.
            where = " AND ".join([*([beyond] if after else []), *tests, self.always])
            query = f"SELECT {key}, {self.columns} FROM {self.source} WHERE {where} ORDER BY {order} LIMIT {size}"
            page = site.db.execute(query, [*(after or ())[: len(self.key)], *tests.values()]).fetchall()
            yield from page
            if len(page) < size:
                return
            after = page[-1]
