import hashlib
import shutil
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from badgegate.errors import SiteError
from badgegate.formats import encoding
from badgegate.verifier import Verifier
from badgegate.vision.images import decode_colour
from badgegate_door.hardware import deadlines
from badgegate_office.issuing.request import Request
from badgegate_office.operations.cards import issue
from badgegate_office.operations.policy import apply_policy
from badgegate_office.operations.sites import create_site
from badgegate_office.registry import archive, vault
from badgegate_office.registry.holders import card_files
from badgegate_office.registry.site import Site
from badgegate_trainer.photos.framing import PRINT_SIZE
from badgegate_trainer.photos.portrait import tone_for_print
from badgegate_trainer.simulate.portraits import draw_portrait
from badgegate_trainer.training import train
from badgegate_trainer.training.trained import Trained

ROOT = Path(__file__).resolve().parents[1]
MODEL_SOURCES = (
    *(ROOT / "trainer/badgegate_trainer" / name for name in ("training", "simulate", "photos")),
    ROOT / "device/badgegate/hashing",
)


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the evaluation data is not beside this checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def trained(pytestconfig):
    """A model as `init` trains it, kept between runs until the code that makes it changes."""
    # iterdir fails if a folder has moved, where a glob would match nothing and keep a stale model.
    paths = [path for folder in MODEL_SOURCES for path in sorted(folder.iterdir()) if path.suffix == ".py"]
    sources = b"".join(path.read_bytes() for path in [*paths, ROOT / "device/badgegate/formats/model.py"])
    kept = pytestconfig.cache.mkdir("models") / hashlib.sha256(sources).hexdigest()
    if not kept.exists():
        kept.write_bytes(encoding.encode(train.train(bytes(range(32))).trained))
    return encoding.decode(kept.read_bytes(), Trained, "the test model")


@pytest.fixture
def quick_training(monkeypatch, trained):
    """Commands that train get the test model instead."""
    monkeypatch.setattr(train, "train", lambda *_, **__: train.Training(trained, []))


@pytest.fixture
def quick_encryption(monkeypatch):
    """Real work on a passphrase takes a second, so the keys get a stand-in for age, and backups a low work factor."""

    def header(passphrase):
        return f"age-encryption.org/{passphrase}\n".encode()

    def decrypt(data, passphrase, what):
        if not data.startswith(header(passphrase)):
            raise SiteError(f"{what} cannot be opened")
        return data.removeprefix(header(passphrase))

    monkeypatch.setattr(vault, "encrypt", lambda data, passphrase: header(passphrase) + data)
    monkeypatch.setattr(vault, "decrypt", decrypt)
    monkeypatch.setattr(archive, "WORK_FACTOR", 4)


@pytest.fixture(scope="session")
def portrait():
    """A function from a seed to a drawn portrait, framed and of the printed size."""
    return lambda seed: cv2.resize(tone_for_print(draw_portrait(np.random.default_rng(seed))), PRINT_SIZE)


@pytest.fixture(scope="session")
def first_site(tmp_path_factory, trained, portrait):
    path = tmp_path_factory.mktemp("first") / "site"
    with create_site(path, trained, "Example School") as site:
        issue(site, Request("ann", "Ann Example", portrait(1), role="Teacher", groups=["staff"]))
        issue(site, Request("bob", "Bob Sample", portrait(2)))
    return path


@pytest.fixture
def site(first_site, tmp_path):
    """A site of this test's own, with the door `main` and cards for `ann` (in the group staff) and `bob`."""
    with Site.open(shutil.copytree(first_site, tmp_path / "site")) as site:
        yield site


@pytest.fixture
def door(site, tmp_path):
    """`main` as it stands on its wall: a copy, which the site's changes do not reach."""
    folder = site.door_folder("main")
    return type(folder)(shutil.copytree(folder.path, tmp_path / "door"))


@pytest.fixture
def apply(site):
    """A function that adds text to policy.toml, or with `whole` replaces it, and applies the result."""

    def edit(text, whole=False):
        path = site.path / "policy.toml"
        path.write_text(text if whole else f"{path.read_text()}\n{text}\n")
        apply_policy(site)

    return edit


@pytest.fixture
def card(site):
    """A function from an id to the pixels of that card as it is now."""
    return lambda identifier: decode_colour(card_files(site, identifier)[0].read_bytes())


@pytest.fixture
def reason(site):
    """A function: what the site's latest bundle for a door says of a picture."""

    def judge(picture, door="main", now=None):
        return Verifier(site.door_folder(door).bundle()).verify(picture, now or site.clock()).reason

    return judge


@pytest.fixture
def command():
    """A function that runs `badgegate` or another of the commands, checks its exit status and gives its output.

    That includes standard error, unless `notes` is false.
    """
    from badgegate_office.cli import main

    def run(*arguments, status=0, input=None, program=main, notes=True):
        result = CliRunner().invoke(program, [str(each) for each in arguments], input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output if notes else result.stdout

    return run


@pytest.fixture
def stuck(monkeypatch):
    """A driver call that returns only when the test is over, and deadlines too short to wait for."""
    monkeypatch.setattr(deadlines, "FRAME_SECONDS", 0.01)
    monkeypatch.setattr(deadlines, "CLOSE_SECONDS", 0.01)
    over = threading.Event()
    yield lambda: over.wait(10)
    over.set()
