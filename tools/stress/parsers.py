"""Fuzz the parser of cards' codes, or of bundles. Any error but one of Badgegate's own is a failure.

This needs atheris, which `tools/dev run pip install atheris` installs.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

import atheris
import click

with atheris.instrument_imports(include=["badgegate", "base45"]):
    import base45

    from badgegate.errors import BadgegateError
    from badgegate.formats import bundle, cose, credential, encoding
    from badgegate.formats.doorkey import DoorKey
    from badgegate.formats.model import Model
    from badgegate.policy import Access, HolderStatus, Policy, Span

from badgegate_trainer.training.recipe import RECIPE

SIGNER = bytes(range(32))
KEY = DoorKey(bytes(8), "main", bytes(32), cose.public_key(SIGNER))
CLAIMS = credential.Claims(1, 1, 1, 7, 1_800_000_000, 1_900_000_000, 1, bytes(112), bytes(3))
CODE = credential.write_code(CLAIMS, SIGNER)
POLICY = Policy("Europe/London", (date(2030, 12, 25),), (Access(1, (Span(0, 60, 1500),), 9),), bytes(16))
HOLDERS = {7: HolderStatus(1, True, 3, 4)}
BUNDLE = bundle.Bundle(
    KEY.door, (2**62,), 2, {1: Model(RECIPE, bytes(32), b"graph", (0.5,))}, {1: KEY.root}, POLICY, HOLDERS
)


def read_code(data: bytes) -> None:
    """Parse the data as a code's text, and as the bytes beneath its Base45. Only the genuine code may be accepted."""
    for text in (data.decode(errors="replace"), credential.PREFIX + base45.b45encode(data).decode()):
        with suppress(BadgegateError):
            credential.read_code(text, {1: KEY.root})
            assert text == CODE


def read_bundle(data: bytes) -> None:
    """Open the data as a bundle from a stranger, from a thief who has the door's secret, and from the site itself."""
    signed = cose.sign(encoding.encode((bundle.FORMAT, data)), SIGNER, b"badgegate bundle")
    for sealed in (data, KEY.seal(data, "to door"), KEY.seal(signed, "to door")):
        with suppress(BadgegateError):
            bundle.open_bundle(sealed, KEY).cutoffs()


def seeds() -> dict[str, tuple[Callable[[bytes], None], list[bytes]]]:
    sealed = bundle.seal_bundle(BUNDLE, KEY, SIGNER)
    return {
        "code": (read_code, [CODE.encode(), base45.b45decode(CODE.removeprefix(credential.PREFIX))]),
        "bundle": (read_bundle, [sealed, KEY.open(sealed, "to door"), bundle.encode_bundle(BUNDLE)]),
    }


@click.command(help=__doc__)
@click.argument("parser", type=click.Choice(["code", "bundle"]))
@click.option("--seconds", default=600)
def main(parser: str, seconds: int) -> None:
    target, examples = seeds()[parser]
    corpus = Path(tempfile.mkdtemp(prefix="badgegate-fuzz-"))
    for number, example in enumerate(examples):
        (corpus / str(number)).write_bytes(example)
    options = [f"-max_total_time={seconds}", "-seed=1", "-malloc_limit_mb=64", f"-artifact_prefix={corpus}/"]
    atheris.Setup([sys.argv[0], str(corpus), *options], atheris.instrument_func(target))
    atheris.Fuzz()
