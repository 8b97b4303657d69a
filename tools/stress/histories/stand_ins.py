"""Cheap replacements for the slow parts that have no say in who may enter."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from random import Random
from types import SimpleNamespace
from unittest.mock import Mock, patch

from msgspec.structs import replace

from badgegate.formats import credential
from badgegate.formats.model import Model
from badgegate_office.issuing.planning import RenderJob
from badgegate_office.issuing.rendering import RenderedCard
from badgegate_trainer.cards.render import CardFiles
from badgegate_trainer.training.recipe import RECIPE
from badgegate_trainer.training.train import Training
from badgegate_trainer.training.trained import Calibration, Trained

MODEL = Trained(Model(RECIPE, bytes(32), b"", ()), Calibration((1.0,), 0, (1.0,)))


@contextmanager
def replacing(replacements: Mapping[str, object]) -> Iterator[None]:
    with ExitStack() as stack:
        for name, replacement in replacements.items():
            stack.enter_context(patch(name, replacement))
        yield


def stand_ins(seed: int) -> dict[str, object]:
    """Return the replacements by dotted name. The product's random numbers follow from `seed`, so a run repeats."""
    random = Random(f"secrets {seed}")
    return {
        "secrets.randbelow": random.randrange,
        "badgegate.pin.stretch": _stretch,
        "badgegate.verifier.hasher_for": lambda _: SimpleNamespace(check_known_answer=lambda: None),
        "badgegate_trainer.training.train.train": lambda *_, **__: _train(random),
        "badgegate_office.issuing.recording.SiteDuplicates": Mock(),
        "badgegate_office.operations.cards.render": _sign_without_drawing,
        "badgegate_office.registry.archive.WORK_FACTOR": 1,
        "badgegate_office.sync.mosquitto._ROUNDS": 1,
    }


def _train(random: Random) -> Training:
    return Training(Trained(replace(MODEL.model, key=random.randbytes(32)), MODEL.calibration), [])


def _stretch(pin: str, holder: int, salt: bytes) -> bytes:
    return hashlib.sha256(salt + holder.to_bytes(4) + pin.encode()).digest()


def _sign_without_drawing(job: RenderJob) -> RenderedCard:
    code = credential.write_code(job.plan.claims, job.signer.private_key)
    return RenderedCard(job.plan, None, b"jpeg", [b""], code, CardFiles(b"png", b"pdf"))
