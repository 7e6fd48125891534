"""Leave-one-out posteriors."""

from numpy.typing import ArrayLike
from sklearn import clone

from pylda import _core
from pylda._estimators.cv import LinearDiscriminantAnalysisCV
from pylda._estimators.lda import LinearDiscriminantAnalysis, options_of
from pylda._inputs.containers import as_rows
from pylda._inputs.labelled import LabelledRows
from pylda._model.covariance import kernel_options
from pylda._model.options import priors_of
from pylda._runtime.arrays import Array, MatrixLike
from pylda._statistics.statistics import require_classes, statistics_of


def leave_one_out(model: LinearDiscriminantAnalysis, X: MatrixLike, y: ArrayLike) -> Array:
    """Compute each row's posteriors under the model fitted without it, mostly in closed form.

    The priors keep their values from all the rows, as in R's ``lda(CV=TRUE)``. A row that is alone
    in its class has posterior 0 for that class, which the model would never have seen. Identical
    samples are held out together, except in a table of counts.

    Parameters
    ----------
    model : LinearDiscriminantAnalysis
        Only its settings are used, and it is not changed. A ``LinearDiscriminantAnalysisCV``
        lends the shrinkage that it chose, or if it is not fitted, chooses one on these rows.
    X : array-like of shape (n, d)
    y : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (n, c)
        Columns follow the sorted classes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pylda import LDA, leave_one_out
    >>> X, y = load_iris(return_X_y=True)
    >>> int((leave_one_out(LDA(), X, y).argmax(axis=1) != y).sum())
    3
    """
    if not isinstance(model, LinearDiscriminantAnalysis):
        raise TypeError(f"model must be a pylda.LDA, not {type(model).__name__}.")
    options = options_of(model).require_pooled("leave_one_out")
    if isinstance(model, LinearDiscriminantAnalysisCV) and options.shrinkage is None:
        options = options_of(clone(model).fit(X, y))
    data = LabelledRows.of(as_rows(X), y).loaded()
    statistics = statistics_of(data)
    require_classes(statistics)
    return _core.leave_one_out(
        statistics.for_kernels(),
        data.for_kernels(),
        kernel_options(options),
        priors_of(options, statistics),
    )
