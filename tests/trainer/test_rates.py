import numpy as np
import pytest

from badgegate_trainer.evaluation.rates import equal_error_rate, error_curve, rate, threshold_rejecting


def test_errors_that_cluster_in_a_few_people_widen_the_interval():
    spread, clustered = np.zeros((2, 50, 50), bool)
    spread[:, :2] = clustered[:2] = True
    assert rate(spread).share == rate(clustered).share == 0.04
    assert rate(spread).high == 0.04 and rate(clustered).high >= 0.08


def test_no_case_is_bounded_by_the_number_of_people():
    assert (rate(np.zeros((100, 9))).low, rate(np.zeros((100, 9))).high) == (0, 0.03)


def test_trials_that_were_not_made_do_not_count():
    counted = rate([[True, True], [False, True]], [[True, False], [True, False]])
    assert (counted.count, counted.total) == (1, 2)


def test_the_threshold_misses_no_more_than_was_asked():
    genuine = np.arange(1000)
    assert (genuine > threshold_rejecting(genuine, 0.01)).sum() in (9, 10)


def test_the_curve_runs_from_refusing_all_to_accepting_all():
    missed, accepted = error_curve([1, 2, 4], [3, 5])
    assert missed == pytest.approx([1, 2 / 3, 1 / 3, 1 / 3, 0, 0])
    assert accepted == pytest.approx([0, 0, 0, 0.5, 0.5, 1])
    assert equal_error_rate([1, 2, 4], [3, 5]) == pytest.approx(1 / 3)


@pytest.mark.parametrize("people", [1, 3])
def test_a_few_people_who_agree_give_no_narrow_interval(people):
    counted = rate([[True, False, False]] * people)
    assert (counted.low, counted.high) == (0, 1)
