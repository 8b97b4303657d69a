"""Progress bars, on standard error."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, steps: Iterable[T], total: int, label: str) -> Iterable[T]: ...


def bar(steps: Iterable[T], total: int, label: str) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import track

    yield from track(steps, label, total, console=Console(stderr=True), refresh_per_second=4)


def silent(steps: Iterable[T], total: int, label: str) -> Iterable[T]:
    return steps
