"""A seeded sweep of resizing and Gabor features over the edges of vectors, tiles and tasks.

A kernel that overruns a buffer often still gives the right answer, so CI runs this under
AddressSanitizer.
"""

import os

import numpy as np
import pytest
from helpers import LAYOUTS, close

from pylda import _core, reference
from pylda._inputs.rows import as_array
from pylda._runtime import threads

pytestmark = [pytest.mark.sanitizer, pytest.mark.race, pytest.mark.emulated]

SEEDS = range(int(os.environ.get("PYLDA_SWEEP_SEEDS", 12)))
DTYPES = ["f8", "f4", "f2", "u1", "u2", "i2", "i8"]
THREADS = [1, 2, 3, 7, 16, 64]
#: Around twice the widths of vectors and the heights of tiles: every second pixel is filtered.
SIDES = [1, 2, 3, 8, 11, 12, 13, 16, 17, 24, 25, 31, 32, 33, 35, 48, 63, 64, 65, 128]


@pytest.fixture(params=SEEDS)
def rng(request, kernel, monkeypatch):
    """A generator for each seed and kernel, with a number of threads drawn from it."""
    rng = np.random.default_rng([request.param, *kernel.encode()])
    count = int(rng.choice(THREADS))
    monkeypatch.setattr(threads, "thread_limit", lambda: count)
    return rng


def some_shape(rng):
    return tuple(rng.choice(SIDES, 2).tolist())


def some_pictures(rng, shape):
    """Three pictures, and rows that repeat them often enough to be shared among threads."""
    pictures = rng.uniform(0, 250, (3, *shape)).astype(rng.choice(DTYPES))
    rows = np.resize(pictures, (rng.choice([1, 7, 8, 9, 17, 257]), shape[0] * shape[1]))
    return pictures, as_array(LAYOUTS[rng.choice(list(LAYOUTS))](rows))


def test_resizing_matches_numpy(rng):
    for _ in range(4):
        old, new = some_shape(rng), some_shape(rng)
        pictures, rows = some_pictures(rng, old)
        expected = [reference.resize(each, new) for each in pictures]
        found = _core.resize(rows, 0, old, new)
        close(found, np.resize(expected, (len(rows), new[0] * new[1])), 1e-7)


def test_gabor_features_match_numpy(rng):
    # Across fewer pixels the longer waves are all but flat, and their responses mere rounding.
    shape = tuple(max(8, side) for side in some_shape(rng))
    pictures, rows = some_pictures(rng, shape)
    expected = [reference.gabor_features(each) for each in pictures]
    found = _core.GaborBank(shape).describe(rows)
    close(found, np.resize(expected, (len(rows), expected[0].size)), 1e-5)


def test_the_narrowest_pictures_give_finite_features(rng):
    shape = tuple(rng.permutation([rng.integers(1, 8), rng.choice(SIDES)]).tolist())
    found = _core.GaborBank(shape).describe(some_pictures(rng, shape)[1])
    assert ((found >= 0) & (found < 3)).all()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda rows: _core.resize(rows, 0, (3, 5), (2, 2)),
        lambda rows: _core.resize(rows, 0, (-3, -4), (2, 2)),
        lambda rows: _core.resize(rows, 0, (3, 4), (0, 2)),
        lambda rows: _core.GaborBank((4, 4)).describe(rows),
        lambda _: _core.GaborBank((0, 4)),
    ],
)
def test_shapes_that_do_not_fit_are_refused(mistake):
    with pytest.raises(ValueError, match="picture"):
        mistake(np.ones((2, 12)))
