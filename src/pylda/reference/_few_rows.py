"""The default solver's rule for few rows, by way of the eigenvalues that the C++ avoids."""

from typing import NamedTuple

import numpy as np

from pylda.reference._algebra import Array, inverse
from pylda.reference._duplicates import is_count_table
from pylda.reference._rows import Rows

#: The ridges that are tried, in units of the mean variance.
_RIDGES = np.geomspace(1e-7, 100, 19)


class Shrunk(NamedTuple):
    """Σ = ``factor``ᵀ ``factor`` + diag(``ridge``), and what each class's score gets."""

    factor: Array
    ridge: Array
    amount: float
    offsets: Array


def _class_sizes(rows: Rows) -> Array:
    """How many observations each class has: its distinct rows, unless X is a table of counts."""
    (_, d), c, seen = rows.x.shape, len(rows.counts), set()
    for row, code in zip(rows.x, rows.codes, strict=True):
        seen.add((code, (row.astype(float) + 0).tobytes()))
        if len(seen) >= 5 * d + c:
            return rows.counts
    return rows.counts if is_count_table(rows) else np.bincount([code for code, _ in seen])


def scarce_class_sizes(rows: Rows) -> Array | None:
    """Those sizes, unless rows are plentiful or show no spread within classes."""
    sizes, z = _class_sizes(rows), rows.within_factor()
    varying = np.count_nonzero(z.any(axis=0) | np.ptp(rows.means, axis=0).astype(bool))
    return sizes if 0.5 < sizes.sum() - len(sizes) < 5 * varying and z.any() else None


def _kurtosis(deviations: Array, weights: Array) -> Array:
    squares = (deviations * inverse(np.abs(deviations).max(axis=0))) ** 2
    return np.average(squares**2, 0, weights) * inverse(np.average(squares, 0, weights) ** 2)


def _rivals(means: Array) -> tuple[Array, Array]:
    """Up to 48 classes, from the most crowded to the most remote, and the 8 nearest to each."""
    lengths = (means**2).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * means @ means.T + np.diag(lengths + np.inf)
    nearest = distances.argsort(axis=1)[:, : min(8, len(means) - 1)]
    crowding = np.take_along_axis(distances, nearest, axis=1).sum(axis=1)
    count = min(48, len(means))
    probes = crowding.argsort()[(2 * np.arange(count) + 1) * len(means) // (2 * count)]
    return probes[:, None], nearest[probes]


def _delta(freedoms: Array, weights: Array, unfitted: float) -> float:
    """The root of Σ νₖ / (1 + wₖ δ) = unfitted, by bisection."""
    low, high = (freedoms.sum() / unfitted - 1) / np.array([weights.max(), weights.min()])
    for _ in range(60):
        middle = np.sqrt(low * high)
        is_low = (freedoms / (1 + weights * middle)).sum() > unfitted
        low, high = (middle, high) if is_low else (low, middle)
    return low


def shrink(rows: Rows, sizes: Array, given: float | None) -> Shrunk:
    n, freedom, weight = sizes.sum(), sizes.sum() - len(sizes), rows.counts.sum()
    residuals, centred = rows.residuals, rows.means - np.average(rows.means, 0, rows.counts)
    z = rows.within_factor() * np.sqrt(n / freedom / weight)
    within = (z**2).sum(axis=0)
    total = (within * freedom / n + rows.counts @ centred**2 / weight) * n / (n - 1)
    kurtosis = np.minimum(
        *(_kurtosis(x, rows.weights) for x in (residuals, residuals + centred[rows.codes]))
    )
    target = (freedom * within + 2 * total) / (freedom + 2) * np.maximum(kurtosis / 3, 1) ** 2
    target *= (within * inverse(target)).sum() / np.count_nonzero(target)  # The mean variance is 1.
    scale = np.sqrt(inverse(target))
    _, spread, directions = np.linalg.svd(z * scale, full_matrices=False)
    values, directions = spread[: round(freedom)] ** 2, directions[: round(freedom)]

    freedoms, weights = (sizes - 1).clip(min=0), rows.counts / sizes * n / weight
    freedoms = freedoms * freedom / freedoms.sum()
    features = np.count_nonzero(target)
    own, other = _rivals(centred * scale)
    noise = 1 / sizes[own] + 1 / sizes[other]
    inside = (centred * scale) @ directions.T
    outside = centred * scale - inside @ directions
    squares = (inside[own] - inside[other]) ** 2
    beyond = np.array(
        [((outside[j] - outside[k]) ** 2).sum(axis=1) for j, k in zip(own, other, strict=True)]
    )

    def estimate(g: float) -> tuple[float, float, float]:
        """The loss, or infinity if it rests on few eigenvalues; the temperature; and τ."""
        q, zeros = g / (values + g), freedom - len(values)
        fitted = (1 - q).sum()
        delta = _delta(freedoms, weights, q.sum() + zeros)
        distance = squares @ (1 / (values + g)) + beyond / g
        bias = freedom * delta * (1 + 2 / (freedom + 2) * (1 - fitted / features) ** 2)
        gap = distance - bias * noise
        variance = np.maximum(
            squares @ (values / (values + g) ** 2), noise * fitted**2 / min(freedom, features) / 16
        )
        variance *= freedom / (freedoms * weights / (1 + weights * delta) ** 2).sum()
        z = gap / (2 * np.sqrt(variance))
        support = (q.sum() + zeros) ** 2 / ((q**2).sum() + zeros)
        trust = 1 - np.sqrt(max(1 / support - 1 / freedom, 0)) / 2
        worst = np.arange(len(z)), z.argmin(axis=1)
        floored = np.maximum(gap, np.sqrt(variance * noise))[worst]
        return (
            np.mean(1 / (1 + (trust * z.clip(min=0)) ** 2)) if support >= freedom / 10 else np.inf,
            np.median(variance[worst] / floored + floored / 14),
            min(bias, 4 * (distance / noise).max()),
        )

    if given is None:
        losses = np.array([estimate(g)[0] for g in _RIDGES])
        g = float(_RIDGES[losses <= losses.min() + 0.0005].max())
        amount = g / (1 + g)
    else:
        amount = given
        g = np.clip(amount / max(1 - amount, 1e-9), 1e-9, 1e4)
    _, temperature, bias = estimate(g)
    size = temperature * (1 + g)
    return Shrunk(
        np.sqrt(size * (1 - amount)) * z,
        size * amount * target,
        amount,
        bias / (2 * sizes * temperature),
    )
