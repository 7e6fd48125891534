import numpy as np
import pytest
from helpers import portraits

from pylda import Fisherfaces
from pylda._evaluation.strangers import StrangerTest, try_strangers

pytestmark = pytest.mark.sanitizer


@pytest.mark.parametrize(
    ("known", "strangers", "expected"),
    [([1, 2], [3, 4], 0), ([3, 4], [1, 2], 1), ([1, 2, 3, 5], [4, 6, 7, 8], 0.25), ([1], [1], 0.5)],
)
def test_the_equal_error_rate_is_where_the_errors_cross(known, strangers, expected):
    result = StrangerTest(np.zeros(1), 0, 0, np.array(known), np.array(strangers))
    assert result.equal_error_rate == expected


def test_the_rates_are_those_of_a_recogniser_that_never_saw_the_strangers():
    (images, y), model = portraits(8), Fisherfaces(false_reject_rate=0.3)
    train, test = np.arange(0, 48, 2), np.arange(1, 48, 2)
    result = try_strangers(model, images, y, [(train, test)], 3, seed=1)
    is_known = ~np.isin(y, result.strangers)
    train = train[is_known[train]]
    refused = model.fit(images[train], y[train]).predict(images[test]) == "unknown"
    assert result.known_refused == refused[is_known[test]].mean()
    assert result.strangers_let_in == 1 - refused[~is_known[test]].mean()
    assert (len(result.known_distances), len(result.stranger_distances)) == (15, 9)


def test_on_noise_strangers_cannot_be_told_from_known_people():
    images, rows = np.random.default_rng(0).integers(0, 255, (600, 8, 8), np.uint8), np.arange(600)
    model = Fisherfaces(features="pixels", false_reject_rate=0.2)
    result = try_strangers(model, images, rows % 10, [(rows[:100], rows[100:])], 5, seed=0)
    assert abs(result.equal_error_rate - 0.5) < 0.07
    assert abs(result.known_refused + result.strangers_let_in - 1) < 0.12
