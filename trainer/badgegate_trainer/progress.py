"""Long work reports its progress through one of these."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """A function that passes `steps` through, and may show how many of the `total` are done."""

    def __call__(self, steps: Iterable[T], total: int, label: str) -> Iterable[T]: ...


def bar(steps: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Show a progress bar on standard error."""
    from rich.console import Console
    from rich.progress import track

    yield from track(steps, label, total, console=Console(stderr=True), refresh_per_second=4)


def silent(steps: Iterable[T], total: int, label: str) -> Iterable[T]:
    """Show nothing."""
    return steps
