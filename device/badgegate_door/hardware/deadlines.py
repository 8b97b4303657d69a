"""Deadlines for camera drivers, whose calls can block for ever once a cable has failed."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

FRAME_SECONDS = 1.0
FIRST_FRAME_SECONDS = 5.0  # the sensor powers up and its exposure settles
CLOSE_SECONDS = 2.0

T = TypeVar("T")
log = logging.getLogger(__name__)


def in_background(call: Callable[[], T]) -> Future[T]:
    """Start `call` on a daemon thread. An executor's threads are joined at exit, so a stuck one would prevent it."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:  # noqa: BLE001 - raised again by future.result()
            future.set_exception(error)

    threading.Thread(target=run, name="camera driver", daemon=True).start()
    return future


def close_or_abandon(close: Callable[[], None]) -> None:
    """Close a camera, or give up after a while. This never raises, since that would hide the fault that led here."""
    try:
        in_background(close).result(CLOSE_SECONDS)
    except Exception as error:  # noqa: BLE001
        log.warning("The camera did not close (%r); it may stay busy until this program ends.", error)
