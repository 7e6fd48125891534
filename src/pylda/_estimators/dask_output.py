"""Keeps ``transform`` lazy on Dask input under ``set_output``."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn import get_config

from pylda._inputs.distributed import is_dask
from pylda._runtime.arrays import MatrixLike


class DaskOutputMixin:
    """Precedes `Estimator` in the MRO, to bypass scikit-learn's eager ``set_output`` wrapper."""

    def transform(self: Any, X: MatrixLike) -> MatrixLike:
        """Project samples onto the axes.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, k)
            float32 if ``X`` is. For Dask input it is a Dask array, or under
            ``set_output(transform="pandas")`` a Dask DataFrame.
        """
        if not _returns_dask_table(self, X):
            return super().transform(X)  # type: ignore[misc]
        project = self._projector().apply_to_block
        return self._rows(X).map_to_table(project, X, self.get_feature_names_out())

    def fit_transform(
        self: Any, X: MatrixLike, y: ArrayLike | None = None, **fit_params: Any
    ) -> MatrixLike:
        """Call ``fit``, then ``transform`` on the same samples.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
        **fit_params
            Passed to ``fit``.

        Returns
        -------
        ndarray of shape (n, k)
        """
        if not _returns_dask_table(self, X):
            return super().fit_transform(X, y, **fit_params)  # type: ignore[misc]
        return self.fit(X, y, **fit_params).transform(X)


def _returns_dask_table(model: object, X: MatrixLike) -> bool:
    if not is_dask(X):
        return False
    configured = getattr(model, "_sklearn_output_config", {})
    output = configured.get("transform", get_config()["transform_output"])
    if output not in ("default", "pandas"):
        raise ValueError(
            f"The transform output is set to {output!r}, but Dask input supports only 'default' "
            "and 'pandas'. Change it with set_output, or pass X.compute()."
        )
    return output == "pandas"
