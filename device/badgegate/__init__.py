"""Verify Badgegate cards. The library takes bytes, arrays and the time, and does no I/O.

verifier = badgegate.Verifier.open(bundle_bytes, key_bytes)
verdict = verifier.verify(badgegate.decode_picture(picture_bytes), time.time())
"""

from importlib import import_module
from typing import TYPE_CHECKING

from badgegate.errors import BadgegateError
from badgegate.reasons import Reason

if TYPE_CHECKING:
    from badgegate.policy import Situation
    from badgegate.verifier import Verdict, Verifier
    from badgegate.vision.images import decode_grey, decode_picture

__all__ = ["BadgegateError", "Reason", "Situation", "Verdict", "Verifier", "decode_grey", "decode_picture"]

_MODULES = {
    "Situation": "policy",
    "Verdict": "verifier",
    "Verifier": "verifier",
    "decode_grey": "vision.images",
    "decode_picture": "vision.images",
}


def __getattr__(name: str) -> object:
    """Import a name on first use, so that commands which need neither OpenCV nor onnxruntime start at once."""
    if name not in _MODULES:
        raise AttributeError(f"module 'badgegate' has no attribute {name!r}")
    return getattr(import_module(f"badgegate.{_MODULES[name]}"), name)
