import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from badgegate.errors import SignatureError
from badgegate.formats import cose, credential
from badgegate.formats.captures import Capture, open_capture, seal_capture
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CROP_SIZE, LANDSCAPE
from badgegate_doctor.cli import main
from badgegate_office.issuing.captures import read_grains
from badgegate_office.issuing.card_files import artwork_of
from badgegate_office.operations import people
from badgegate_office.registry import keys
from badgegate_office.registry.holders import find
from badgegate_trainer.training import train
from badgegate_trainer.training.grain import NO_GRAIN, grain, tint, tinted
from badgegate_trainer.training.recipe import RECIPE

STRIPES = 1 + 0.15 * np.sin(np.arange(CROP_SIZE[0]) * 0.9)


def crop_of(card):
    return Crop.of(cv2.resize(card[LANDSCAPE.portrait.slices], CROP_SIZE, interpolation=cv2.INTER_AREA))


@pytest.fixture
def recorded(tmp_path, door, card, command):
    """Five captures each of ann and bob, from six frames of each."""
    (tmp_path / "frames").mkdir()
    for name in ("ann", "bob"):
        for number in range(6):
            cv2.imwrite(str(tmp_path / "frames" / f"{name}{number}.bmp"), card(name)[..., ::-1])
    command("record", door.path, "--frames", tmp_path / "frames", "--out", tmp_path / "captures", program=main)
    return tmp_path / "captures"


def test_captures_are_readable_only_with_the_doors_key(recorded, door):
    paths, key = list(recorded.iterdir()), door.key()
    data = paths[0].read_bytes()
    capture = open_capture(data, key)
    assert len(paths) == 10 and not (paths[0].stat().st_mode | recorded.stat().st_mode) & 0o077
    assert capture.crop.grey[80].tobytes() not in data and capture.code.encode() not in data
    with pytest.raises(SignatureError):
        open_capture(data, replace(key, secret=cose.new_key()))


@pytest.mark.parametrize("in_colour", [True, False])
def test_a_capture_keeps_the_whole_crop(door, card, in_colour):
    flawless = crop_of(card("ann"))
    crop = Crop(flawless.grey, flawless.colour if in_colour else None, (230.5, 221.0, 199.25))
    kept = open_capture(seal_capture(Capture.of("code", crop), door.key()), door.key()).crop
    assert np.array_equal(kept.grey, crop.grey) and np.array_equal(kept.colour, crop.colour)
    assert kept.paper == crop.paper


def test_a_tint_carries_a_printers_errors_of_colour_to_another_portrait(portrait):
    def printed(seed):
        return Crop.of(cv2.convertScaleAbs(portrait(seed) * (0.8, 1, 0.9) + (30, 0, 0)))

    def error(crop):
        return np.abs(crop.colour.astype(float) - printed(2).colour).mean()

    assert error(tinted(portrait(2), tint(printed(1), portrait(1)))) < error(Crop.of(portrait(2))) / 2


def test_only_the_sites_own_working_cards_with_their_own_photos_are_used(recorded, site, door, card):
    code = artwork_of(site, find(site, "ann")).code
    claims, ann = credential.parse_code(code)[1], crop_of(card("ann"))
    unknown = replace(claims, holder=5)
    planted = [
        Capture.of(code, crop_of(card("bob"))),
        Capture.of(credential.write_code(claims, cose.new_key()), ann),
        Capture.of(credential.write_code(unknown, site.vault.card_keys[1]), ann),
    ]
    for number, capture in enumerate(planted):
        (recorded / f"{number}.capture").write_bytes(seal_capture(capture, door.key()))
    (recorded / "torn.capture").write_bytes(seal_capture(Capture.of(code, ann), door.key())[:-9])
    found = read_grains(site, recorded)
    assert len(found.tints) == 10
    assert (len(found.grains), found.cards, list(found.left_out.values())) == (10, 2, [1, 1, 1, 1])


def test_train_learns_from_captures_and_refuses_too_few(recorded, site, command, trained, monkeypatch):
    given = []
    monkeypatch.setattr(train, "train", lambda *_, grains, **__: given.extend(grains) or train.Training(trained, []))
    assert "10 captures of 2 cards" in command("train", site.path, "--captures", recorded)
    people.revoke(site, "bob")
    assert "Left out 5: the registry" in command("train", site.path, "--captures", recorded, status=2)
    assert len(given) == 10 and sum(each.kind == "model" for each in keys.versions(site)) == 2


def test_a_grain_holds_the_printers_pattern_and_not_the_face(portrait, card):
    found = grain(cv2.convertScaleAbs(0.7 * crop_of(card("ann")).grey * STRIPES + 10), portrait(1))
    assert np.corrcoef(found.ravel(), np.tile(STRIPES, CROP_SIZE[1]))[0, 1] > 0.9


def test_grains_add_to_the_noise_and_leave_the_simulated_captures_as_they_were(portrait):
    stripes = cv2.convertScaleAbs(np.tile(STRIPES, (CROP_SIZE[1], 1)), alpha=NO_GRAIN)
    detail = np.array(RECIPE.kinds) == "detail"
    plain, grained = (
        train.capture_features(bytes(32), grains, portrait(1), np.random.default_rng(0))[:, detail]
        for grains in ((), [stripes])
    )
    assert (grained[: len(plain)] == plain).all()
    assert np.linalg.norm(grained[len(plain)] - plain[0]) > np.linalg.norm(plain[1] - plain[0]) / 2
