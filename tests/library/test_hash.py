import hashlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy import ndimage

from badgegate.errors import BundleError
from badgegate.formats.credential import Claims
from badgegate.hashing import keystream
from badgegate.hashing.align import best_match
from badgegate.hashing.hasher import Features, Hasher, hasher_for
from badgegate.hashing.nmf import factorise
from badgegate.hashing.quantizer import Quantizer
from badgegate.vision.crop import Crop
from badgegate.vision.pixels import LUMA
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.training.opca import Scatter, oriented_components
from badgegate_trainer.training.recipe import RECIPE
from benchmarks.hashes.first_model import FIRST

KEY = bytes(range(32))
BLANK = Claims(1, 1, 1, 7, 1000, 2000, 1, b"", b"")
LENGTH = sum(zone.directions for zone in RECIPE.zones)
quick = settings(max_examples=25, derandomize=True, deadline=None)


def card_for(quantizer, vector, holder=7):
    claims = replace(BLANK, holder=holder, tolerances=quantizer.tolerances(np.full(quantizer.by_zone.shape[1], 0.1)))
    return replace(claims, hash=quantizer.quantize(vector, claims))


def test_the_keystream_never_changes():
    assert (keystream.uniform(KEY, "golden", 3) * 2**23 - 0.5).tolist() == [2797361, 1185004, 3701360]
    assert keystream.permutation(KEY, "golden", 6).tolist() == [1, 5, 3, 0, 2, 4]


@quick
@given(st.integers(0, 2**32), st.integers(1, 3))
def test_nmf_stays_positive_and_its_cost_never_rises(seed, rank):
    rng = np.random.default_rng(seed)
    V, W, H = (0.1 + rng.random(shape) for shape in ((6, 9), (6, rank), (rank, 9)))
    costs = []
    for _ in range(8):
        costs.append(np.linalg.norm(V - W @ H))
        W, H = factorise(V, W, H, 1)
        assert W.min() > 0 and H.min() > 0
    assert np.diff(costs).max() < 1e-9 and costs[-1] < costs[0]


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_has_finite_features(level):
    assert np.isfinite(Features(RECIPE, KEY)(Crop.of(np.full((160, 128, 3), level, np.uint8)))).all()


def test_features_depend_on_the_key(portrait):
    one, other = (Features(RECIPE, key)(Crop.of(portrait(1))) for key in (KEY, bytes(32)))
    assert np.corrcoef(one[0, 8:], other[0, 8:])[0, 1] < 0.5


@pytest.mark.parametrize("recipe", [FIRST.recipe, RECIPE], ids=["first", "second"])
def test_distance_from_a_code_follows_distance_from_its_vector(recipe):
    """The quantizer's own error is random, so a far vector may now and then seem just inside a small zone's limit."""
    same, near, far = np.array([_distances_at_three_ranges(recipe, seed) for seed in range(300)]).T
    assert same.max() < 0.1 and near.max() < 1
    assert (far > 1).mean() >= 0.98 and far.min() > 0.85


def _distances_at_three_ranges(recipe, seed):
    rng, quantizer = np.random.default_rng(seed), Quantizer(recipe, KEY)
    vector, noise = rng.normal(0, 0.1, len(quantizer.by_zone)), rng.normal(size=len(quantizer.by_zone))
    noise /= quantizer.by_zone @ np.sqrt(noise**2 @ quantizer.by_zone)
    claims = card_for(quantizer, vector)
    same, near, far = (quantizer.distances(vector + noise * size**0.5, claims) for size in (0, 0.06, 0.16))
    return same.max(), near.max(), far.min()


def test_one_portrait_gives_unrelated_codes_on_different_cards():
    quantizer, vector = Quantizer(RECIPE, KEY), np.zeros(LENGTH)
    codes = b"".join(card_for(quantizer, vector, holder).hash for holder in range(400))
    ones = np.unpackbits(np.frombuffer(codes, np.uint8)).reshape(400, -1)[:, : LENGTH * RECIPE.bits].mean(axis=0)
    assert np.abs(ones - 0.5).max() < 0.11


def test_opca_prefers_the_quiet_direction_to_the_large_one():
    rng, signal, noise = np.random.default_rng(0), Scatter(3), Scatter(3)
    for _ in range(10):
        signal.add(5 + rng.normal(0, (10, 2, 1), (300, 3)))
        noise.add(rng.normal(0, (10, 0.1, 1), (300, 3)))
    ratios, directions = oriented_components(signal.covariance, noise.correlation, 1, 0)
    assert ratios[0] == pytest.approx(400, rel=0.15)
    assert np.abs(directions[:, 0]) == pytest.approx([0, 10, 0], abs=0.5)


def test_a_model_that_computes_differently_fails_its_known_answer(trained):
    hasher_for(trained.model).check_known_answer()
    other = replace(trained.model.recipe, nmf=replace(trained.model.recipe.nmf, iterations=(3, 9)))
    with pytest.raises(BundleError, match="known-answer"):
        Hasher(replace(trained.model, recipe=other)).check_known_answer()


def test_a_second_look_finds_a_shifted_portrait_but_not_another(trained, portrait):
    hasher, claims = hasher_for(trained.model), CardSigner(trained, KEY).complete(BLANK, portrait(1))
    shifted, other = (
        Crop.of(cv2.resize(np.roll(portrait(seed), 3, 0), (128, 160), interpolation=cv2.INTER_AREA)) for seed in (1, 2)
    )
    assert hasher.quantizer.distances(hasher.vector(shifted), claims).max() > 1
    assert best_match(shifted, hasher, claims)[1].max() < 1
    assert best_match(other, hasher, claims)[1].max() > 2


def test_the_features_follow_from_docs_hash_md_alone(portrait):
    grey, colour = cv2.resize(portrait(1)[..., 1], (128, 160)), cv2.resize(portrait(1), (64, 80))
    opened, paper = ndimage.grey_opening(grey, 3, mode="nearest"), np.array([240, 230, 215])
    face, head = (72, 112, 112, 128), (24, 16, 208, 288)
    views = [
        detail := detail_by_the_book(cut_out(opened, face), (32, 36), 0.55),
        detail[1:14],
        tone_by_the_book(cut_out(opened, face), paper, (14, 16), 0.3),
        tone_by_the_book(cut_out(opened, head), paper, (26, 36), 0.32),
        colour_by_the_book(cut_out(colour, head), paper, (13, 18), 0.1),
    ]
    by_the_book = [nmf_nmf_by_the_book(1 + 0.4 * view.clip(-2, 2), number) for number, view in enumerate(views)]
    assert Features(RECIPE, KEY)(Crop(grey, colour, tuple(paper))) == pytest.approx(np.array(by_the_book), rel=1e-3)


def cut_out(picture, box):
    x, y, width, height = np.array(box) * len(picture) // 320
    return picture[y : y + height, x : x + width].astype(int)


def block_means(picture, size):
    across, down = picture.shape[1] // size[0], len(picture) // size[1]
    return picture.reshape(size[1], down, size[0], across, *picture.shape[2:]).mean(axis=(1, 3))


def detail_by_the_book(part, size, equalisation):
    def blur(image, sigma):
        return ndimage.gaussian_filter(image, sigma, mode="mirror", radius=int(np.ceil(2.5 * sigma)))

    ranks = np.cumsum(np.bincount(part.ravel(), minlength=256) ** equalisation)
    g = cv2.resize(blur(255 * ranks[part] / ranks[-1], 0.4 * part.shape[1] / size[0]), size)
    d = g - blur(g, 1)
    return d / np.sqrt(blur(d * d, 1.2) + 150 * (g.mean() / 128) ** 2)


def tone_by_the_book(part, paper, size, kept):
    halved = np.floor(block_means(part, (part.shape[1] // 2, len(part) // 2)) + 0.5)
    t = block_means(halved, size) / (paper @ LUMA)
    standard = 0.22 * (t - t.mean()) / max(t.std(), 0.08)
    return 2.5 * ((1 - kept) * standard + kept * (t - 0.55))


def colour_by_the_book(part, paper, cells, kept):
    red, green, blue = relative = (block_means(part, cells) / paper).reshape(-1, 3).T
    t, colours = LUMA @ relative, np.array([red - green, 0.4 * (red + green) - 0.8 * blue])
    s = np.sqrt(t.var() + 0.08**2)
    terms = np.array([t**0, z := (t - t.mean()) / s, z * z - 1])
    tint = colours @ terms.T @ np.linalg.inv(terms @ terms.T + len(t) * np.diag([0, 0.1, 0.1])) @ terms
    return (1.1 / s * (colours - (1 - kept) * tint)).reshape(-1, cells[0])


def nmf_nmf_by_the_book(zone, j, z=5, p=120, m=4):
    def words(label, count):
        return np.frombuffer(hashlib.shake_256(KEY + label.encode()).digest(4 * count), "<u4")

    def uniform(label, *shape):
        return ((words(label, np.prod(shape)) // 512 + 0.5) / 2**23).reshape(shape)

    def update(V, W, H):
        W = W * (V @ H.T) / (W @ H @ H.T)
        return W, H * (W.T @ V) / (W.T @ W @ H)

    windows = [zone[y : y + m, x : x + m] for y in range(len(zone) - m + 1) for x in range(len(zone.T) - m + 1)]
    first_W, first_H, vectors = 0.5 + uniform("first W", m, 1, z * p), 0.5 + uniform("first H", 1, m, z * p), {}
    for i, u in enumerate(uniform(f"patches {j}", p)):
        W, H = update(windows[int((i + u) * len(windows) / p)], first_W[..., j * p + i], first_H[..., j * p + i])
        vectors[i], vectors[p + i] = W[:, 0], H[0]
    V = np.array([vectors[n] for n in np.argsort(words("order", 2 * p), kind="stable")]).T
    W = 0.1 * uniform("second W", z, m, 2)[j] + np.eye(2).repeat(m // 2, axis=0)
    W, H = update(V, *update(V, W, 0.75 + 0.5 * uniform("second H", z, 2, 2 * p)[j]))
    return np.concatenate([W, H], axis=None)
