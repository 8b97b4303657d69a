"""A door's optional links. A link's library is imported only if door.toml has its table."""

from collections.abc import Iterator
from contextlib import contextmanager

from badgegate.errors import ConfigError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the import of a link."""
    try:
        yield
    except ImportError as error:
        raise ConfigError(
            f"{extra.upper()} needs a library that is not installed ({error.name}); "
            f"run `pip install 'badgegate[{extra}]'`, or on a Pi the installer"
        ) from error
