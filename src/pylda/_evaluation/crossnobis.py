"""Cross-validated Mahalanobis distances."""

import numpy as np
from numpy.typing import ArrayLike

from pylda import _core
from pylda._evaluation.engines import has_times, problems_of
from pylda._inputs.conversion import convert_tensor, require_collected
from pylda._inputs.distributed import compute_together
from pylda._inputs.labels import as_labels
from pylda._runtime.arrays import Array, MatrixLike


def crossnobis(X: MatrixLike, y: ArrayLike, groups: ArrayLike) -> Array:
    """Compute squared Mahalanobis distances between classes that noise does not inflate.

    Each is the mean of uₐᵀ Σ⁻¹ u_b over pairs of different groups a and b, where u is the gap
    between the two classes' means. It is 0 on average for equal classes, and so can be negative.

    Σ is the covariance about each class's mean in each group, shrunk by the OAS formula if rows are
    few. If no class has two rows in a group it is that about the groups' means, which keeps equal
    classes at 0 but shortens long distances.

    Parameters
    ----------
    X : array-like of shape (n, d) or (n, d, t)
    y : array-like of shape (n,)
    groups : array-like of shape (n,)
        The run or session of each row. Any two classes must share at least two.

    Returns
    -------
    ndarray of shape (c, c) or (t, c, c)
        In the order of the sorted classes.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from pylda import crossnobis
    >>> crossnobis(*load_iris(return_X_y=True), groups=np.arange(150) % 5).round()[0]
    array([  0.,  87., 175.])
    """
    require_collected(X, "X")
    X, y, groups = compute_together(convert_tensor(X), y, groups)
    X = X if hasattr(X, "shape") else np.asarray(X)
    n = X.shape[0]
    labels, runs = as_labels(y, n), as_labels(groups, n)
    c, n_runs = len(labels.classes), len(runs.classes)
    has = np.zeros((c, n_runs))
    has[labels.codes, runs.codes] = 1
    if c < 2:
        raise ValueError(f"There must be at least 2 classes, but y has {c}.")
    if (unshared := np.argwhere(np.triu(has @ has.T < 2, 1))).size:
        first, second = labels.classes[unshared[0]].tolist()
        raise ValueError(
            f"Any two classes must share two groups or more, but {first!r} and {second!r} do not."
        )
    cells = as_labels(labels.codes.astype(int) * n_runs + runs.codes, n)
    noise = cells if len(cells.classes) < n else runs
    distances = _core.crossnobis(
        problems_of(X), labels.codes, c, runs.codes, n_runs, noise.codes, len(noise.classes)
    )
    return distances.reshape(-1, c, c) if has_times(X) else distances.reshape(c, c)
