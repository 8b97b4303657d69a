import os
import stat

import numpy as np
import pytest
from PIL import Image

from badgegate.errors import PhotoError
from badgegate.vision.geometry import LANDSCAPE
from badgegate_office.registry.site import Site
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.trials import Trial, prints
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.training.train import train


def test_init_makes_a_small_private_site_and_never_overwrites_it(command, quick_training, tmp_path):
    command("init", tmp_path / "new")
    door = tmp_path / "new/doors/main"
    assert (door / "bundle.cbor").stat().st_size <= 512 * 1024
    if os.name == "posix":
        secrets = (tmp_path / "new/registry.db", door / "door.key")
        assert {stat.S_IMODE(path.stat().st_mode) for path in secrets} == {0o600}
    key = (door / "door.key").read_bytes()
    assert "never overwritten" in command("init", tmp_path / "new", status=2)
    assert (door / "door.key").read_bytes() == key
    with Site.open(tmp_path / "new") as site:
        assert all(secret not in key for secret in (site.vault.root, *site.vault.card_keys.values()))


def test_training_learns_from_photos_and_names_those_it_cannot_use(portrait, tmp_path):
    Image.fromarray(portrait(1)).save(tmp_path / "good.png")
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    with_photo, without = (train(bytes(32), [tmp_path / name], pictures=40) for name in ("good.png", "broken.jpg"))
    assert not with_photo.unusable and "broken.jpg" in without.unusable[0]
    assert with_photo.trained.model.graph != without.trained.model.graph


def test_train_refuses_a_folder_without_photos(command, site, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no photos" in command("train", site.path, "--photos", tmp_path / "empty", status=2)


def test_a_portrait_without_detail_is_refused_at_issue(trained):
    blank = np.full((round(LANDSCAPE.portrait.height), round(LANDSCAPE.portrait.width), 3), 150, np.uint8)
    with pytest.raises(PhotoError, match="too little detail"):
        Trial.issue(CardSigner(trained, bytes(32)), blank, 1)


def test_hard_conditions_move_the_hash_further_than_normal_ones(trained, portrait):
    trial, rng = Trial.issue(CardSigner(trained, bytes(32)), portrait(3), 1), np.random.default_rng(0)
    normal, hard = (np.median(trial.distances(prints(portrait(3), each, rng, 30))[:, 0]) for each in (NORMAL, HARD))
    assert 0.1 < normal < hard < 1
