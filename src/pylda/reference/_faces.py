"""Resizing, and the Gabor features of a picture."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def resize(picture: ArrayLike, shape: tuple[int, int]) -> Floats:
    """Resize an image by averaging each new pixel's area, which is at least one old pixel wide.

    Examples
    --------
    >>> from pylda import reference
    >>> reference.resize([[0, 2, 4, 6]], (1, 2))
    array([[1., 5.]])
    """
    pixels = np.asarray(picture, dtype=float)
    down, across = map(_overlaps, pixels.shape, shape, strict=True)
    return down @ pixels @ across.T


def gabor_features(picture: ArrayLike) -> Floats:
    """Compute an image's features, without resizing it: by wavelength, direction, row and column.

    Examples
    --------
    >>> import numpy as np
    >>> from pylda import reference
    >>> reference.gabor_features(np.eye(32)).shape
    (4, 8, 11, 11)
    """
    pixels = np.asarray(picture, dtype=float)
    return _contrasts(pixels) + _contrasts(pixels[:, ::-1]) / 2


def _overlaps(old: int, new: int) -> Floats:
    centres, reach = (np.arange(new)[:, None] + 0.5) * old / new, max(old / new, 1) / 2
    overlaps = np.diff(np.clip(np.arange(old + 1), centres - reach, centres + reach))
    return overlaps / overlaps.sum(axis=1, keepdims=True)


def _contrasts(pixels: Floats) -> Floats:
    down, across = map(_pooling, pixels.shape)
    pooled = np.array([down @ _magnitudes(pixels, each) @ across.T for each in (2.5, 4, 6.4, 10)])
    energy = np.sqrt((pooled**2).mean(axis=1, keepdims=True))
    faintest = 1e-4 * (np.ptp(pixels) or np.inf)
    return np.sqrt(pooled / (energy + energy.mean(axis=(2, 3), keepdims=True) / 2 + faintest))


def _positions(size: int, step: int) -> Floats:
    positions = np.arange(0, size, step, dtype=float)
    return positions + (size - 1 - positions[-1]) / 2


def _pooling(size: int) -> Floats:
    weights = np.exp(-((_positions(size, 3)[:, None] - _positions(size, 2)) ** 2) / (2 * 1.2**2))
    return weights / weights.sum(axis=1, keepdims=True)


def _magnitudes(pixels: Floats, wavelength: float) -> Floats:
    """Directions × rows × columns, with each filter written out in two dimensions."""
    sigma, margin = wavelength / 2, 16
    rows, columns = (_positions(size, 2) for size in pixels.shape)
    y, x = (np.arange(-margin, margin + 1) - each[0] for each in (rows, columns))
    y, x = y[:, None], x[None, :]
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2)) * (np.maximum(abs(x), abs(y)) <= 3 * sigma)
    envelope /= envelope.sum()
    angles = (np.arange(8)[:, None, None] + 0.5) * np.pi / 8
    waves = np.exp(2j * np.pi * (x * np.cos(angles) + y * np.sin(angles)) / wavelength)
    filters = envelope * (waves - (envelope * waves).sum(axis=(1, 2), keepdims=True))
    padded = np.pad(pixels, margin, "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, envelope.shape)[::2, ::2]
    return abs(np.tensordot(filters, windows, ((1, 2), (2, 3))))
