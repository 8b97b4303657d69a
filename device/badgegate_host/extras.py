"""A clear error for an optional library that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from badgegate.errors import ConfigError, ErrorCode


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise ConfigError(
            f"{extra.upper()} needs a library that is not installed ({error.name}); "
            f'in the folder that holds Badgegate, run pip install ".[{extra}]", or on a Pi run the installer',
            ErrorCode.MISSING_LIBRARY,
        ) from error
