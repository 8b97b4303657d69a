"""The methods and the formulas of the two papers, each against something worked out another way."""

import itertools

import numpy as np
import pytest
from sklearn.decomposition import non_negative_factorization

from badgegate.formats.model import NmfSettings
from badgegate.hashing.nmf import NmfNmf, factorise
from badgegate.vision.pixels import to_grey
from badgegate_trainer.evaluation.findings import Outcome, roc
from badgegate_trainer.papers.corpus import Corpus, square
from badgegate_trainer.papers.distances import Distances, beats, partners
from badgegate_trainer.papers.letter import analysis, quantizers
from badgegate_trainer.papers.letter.content_key import harris_key
from badgegate_trainer.papers.letter.features import gabor, radon
from badgegate_trainer.papers.letter.manipulations import MANIPULATIONS, SIDE, jpeg
from badgegate_trainer.papers.plan import key_for
from badgegate_trainer.papers.thesis import error_rates, hashes, updates
from badgegate_trainer.papers.thesis.attacks import ATTACKS, attacked
from badgegate_trainer.papers.thesis.noise import noise_statistics
from badgegate_trainer.simulate.portraits import draw_portrait

KEY = key_for("test")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def faces():
    return [square(to_grey(draw_portrait(np.random.default_rng(seed))), SIDE) for seed in range(2)]


def gaussian_trial(rng, noise, count=4000, length=6):
    """`noise` gives the noise for some clean vectors."""
    clean, original, other = rng.normal(0, 3, (3, count, length))
    noisy = np.stack([clean + noise(clean) for _ in range(2)], axis=1)
    return hashes.Trial(clean, noisy, original, original + noise(original), other + noise(other))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rank", [1, 3])
@pytest.mark.parametrize(("update", "loss"), [(factorise, "frobenius"), (updates.factorise_kl, "kullback-leibler")])
def test_nmf_agrees_with_scikit_learn_from_the_same_start(rng, update, loss, rank):
    V, W, H = (rng.uniform(0.1, 1, shape) for shape in ((12, 20), (12, rank), (rank, 20)))
    theirs = non_negative_factorization(
        V, W.copy(), H.copy(), rank, init="custom", solver="mu", beta_loss=loss, max_iter=25, tol=0
    )
    for ours, expected in zip(update(V, W, H, 25), theirs, strict=False):
        np.testing.assert_allclose(ours, expected, rtol=1e-9)


@pytest.mark.parametrize("rule", updates.RULES)
def test_the_cost_falls_at_every_update(rng, rule):
    assert (np.diff(updates.costs(rule, rng.uniform(0.01, 1, (5, 10, 10)), 3, 30), axis=0) < 0).all()


def test_many_images_at_once_get_the_features_that_the_library_gives_each(rng):
    settings, images = NmfSettings(9, 5, (2, 2), (4, 4)), rng.uniform(0.1, 1, (50, 256)).astype(np.float32)
    alone = NmfNmf(settings, KEY, [np.arange(256).reshape(16, 16)])
    together = hashes.Stages(settings, KEY, 16)(images)
    np.testing.assert_allclose(together, [alone(image)[0] for image in images], rtol=1e-4)
    assert not np.allclose(together, hashes.Stages(settings, KEY, 16, updates.NmfNmfKl)(images), rtol=1e-3)


def test_pca_follows_the_signal_and_opca_avoids_the_noise(rng):
    trial = gaussian_trial(rng, lambda clean: rng.normal(0, [9, 0.1, 1], clean.shape), length=3)
    trial = trial.projected(np.diag([5.0, 1, 1]))
    ratios, directions = hashes.oriented(trial, 1)
    assert np.abs(hashes.principal(trial, 1)).argmax() == 0
    assert np.abs(directions).argmax() == 1
    assert ratios[0] == pytest.approx(3**2 / 0.1**2, rel=0.1)


def test_no_test_photo_is_trained_on_and_no_photo_is_its_own_impostor():
    originals = np.arange(48, dtype=np.uint8)[:, None, None].repeat(4, 1).repeat(4, 2)
    corpus = Corpus([None] * 48, originals, originals[:, None].repeat(3, 1))
    (key, trial), (other_key, _) = hashes.trials(corpus, "print-scan", 1000, 2)
    assert key != other_key
    assert (len(trial.clean), len(trial.original)) == (20, 500)
    assert trial.noisy.max() < min(trial.original.min(), trial.impostor.min())
    assert (trial.genuine == trial.original).all()
    assert (trial.impostor != trial.original).all()


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_changes_an_image_but_leaves_it_recognisable(faces, name):
    originals = np.array([square(face, 32) for face in faces])
    corpus = Corpus([None] * 2, originals, (originals // 2 + 40)[:, None])
    seen = attacked(corpus, name)[0, 0]
    assert (seen != originals[0]).mean() > 0.3
    assert np.corrcoef(seen.ravel(), originals[0].ravel())[0, 1] > 0.5


def test_the_noise_statistics_tell_ideal_noise_from_each_departure(rng):
    def statistics(noise):
        return np.array(list(noise_statistics(gaussian_trial(rng, noise)).values()))

    ideal = statistics(lambda clean: rng.normal(size=clean.shape))
    np.testing.assert_allclose(ideal, [0, 0, 1, 0], atol=0.1)
    departures = [
        lambda clean: 0.3 * clean + rng.normal(size=clean.shape),
        lambda clean: rng.normal(size=(len(clean), 1)) + rng.normal(size=clean.shape),
        lambda clean: rng.normal(0, [1, 1, 1, 1, 1, 2], clean.shape),
        lambda clean: rng.laplace(size=clean.shape),
    ]
    for index, noise in enumerate(departures):
        assert np.flatnonzero(statistics(noise) - ideal > 0.3).tolist() == [index]


def test_appendix_a_predicts_the_errors_of_gaussian_hashes(rng):
    trial = gaussian_trial(rng, lambda clean: rng.normal(0, [1, 1, 2, 2, 3, 3], clean.shape))
    assert error_rates.gaussian_model(trial, 20_000, rng).error == pytest.approx(trial.distances().error, abs=0.015)


def test_appendix_c_predicts_the_errors_and_the_best_threshold_of_white_gaussian_hashes(rng):
    genuine, forged = (np.linalg.norm(rng.normal(0, each, (40_000, 8)), axis=1) for each in (1, 2))
    best = error_rates.best_threshold(8, 1, 2)
    measured = np.mean(genuine > best), np.mean(forged <= best)
    assert error_rates.chi_squared_errors(best, 8, 1, 2) == pytest.approx(measured, abs=0.005)
    assert np.argmin([sum(error_rates.chi_squared_errors(best * each, 8, 1, 2)) for each in (0.99, 1, 1.01)]) == 1


def test_the_letter_s_hashes_have_its_lengths_and_follow_their_key(rng):
    features = quantizers.normalised(rng.normal(size=(30, 40)))
    assert features.min() == -16 and 15.99 < features.max() < 16
    for name, bits, least, most in (("ANN", 160, 0.45, 0.55), ("scalar", 160, 0, 0), ("D4 lattice", 110, 0.1, 0.5)):
        one, other = (quantizers.QUANTIZERS[name](features, key) for key in (KEY, key_for("other")))
        assert one.shape == (30, bits)
        assert least <= quantizers.hamming(one, other).mean() <= most


def test_the_lattice_quantizer_finds_the_nearest_point_of_d4(rng):
    lattice = np.array([point for point in itertools.product(range(-2, 3), repeat=4) if sum(point) % 2 == 0])
    points = rng.uniform(-1, 1, (300, 4))
    nearest = lattice[np.linalg.norm(points[:, None] - lattice, axis=-1).argmin(axis=1)]
    np.testing.assert_array_equal(quantizers.nearest_in_d4(points), nearest)
    assert analysis.lattice_size() == 2048


@pytest.mark.parametrize("distortion", [0.5, 2, 8])
def test_the_ann_quantizer_collides_as_equations_3_and_5_say(distortion):
    one, four, _ = analysis.collisions(distortion, 20_000)
    expected = analysis.collision_probability(distortion)
    assert (one, four) == pytest.approx((expected, expected**4), abs=0.01)


@pytest.mark.parametrize("features", [radon, gabor])
def test_features_survive_compression_and_differ_between_people(faces, features):
    original, compressed, other = (features(image) for image in (faces[0], jpeg(faces[0], 30), faces[1]))
    assert original.shape == (40,)
    assert 10 * np.linalg.norm(compressed - original) < np.linalg.norm(other - original)


def test_each_manipulation_changes_the_image(faces, rng):
    for manipulate in MANIPULATIONS.values():
        assert any((manipulate(faces[0], rng) != faces[0]).mean() > 0.05 for _ in range(3))


def test_the_harris_key_follows_the_content_and_a_blank_image_has_one_too(faces):
    assert harris_key(faces[0]) == harris_key(faces[0].copy()) != harris_key(faces[1])
    assert harris_key(np.zeros((SIDE, SIDE), np.uint8)) == (False,) * 10


def test_a_difference_within_sampling_error_decides_nothing(rng):
    worse, near, better = (Distances(rng.normal(size=2000), rng.normal(gap, size=2000)) for gap in (2, 2.02, 3))
    assert [beats(*pair, 2000) for pair in ((better, worse), (worse, better), (near, worse))] == [True, False, None]
    assert beats(better, worse, 10) is None
    cases = ([True, None], [True, False], [None, False], [None])
    assert [Outcome.of(each) for each in cases] == [Outcome.HOLDS, Outcome.PARTLY, Outcome.FAILS, Outcome.UNDECIDED]


def test_partners_are_all_the_other_photos(rng):
    assert set(partners(np.full(100, 2), 4, rng)) == {0, 1, 3}


def test_a_thinned_curve_keeps_its_ends_and_its_equal_error(rng):
    distances = Distances(rng.normal(size=5000), rng.normal(4, size=5000))
    curve = roc("", distances.genuine, distances.forged)
    assert len(curve.x) < 100
    assert (curve.x[0], curve.y[0], curve.x[-1], curve.y[-1]) == (0, 1, 1, 0)
    assert np.maximum(curve.x, curve.y).min() == pytest.approx(distances.error)
