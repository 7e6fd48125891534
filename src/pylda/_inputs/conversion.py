"""Converts the containers that ``np.asarray`` rejects or converts incorrectly."""

from typing import Any

import numpy as np

from pylda._runtime.arrays import Array


def convert_tensor(value: Any) -> Any:
    """Return a PyTorch tensor as a NumPy array on the host, and any other value unchanged."""
    if not hasattr(type(value), "detach"):
        return value
    tensor = value.detach().cpu()
    is_short_float = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if is_short_float else tensor).numpy()


def require_collected(value: object, name: str) -> None:
    """Reject a Polars LazyFrame: X and y, collected separately, can differ in row order."""
    if hasattr(type(value), "sink_parquet"):
        raise TypeError(
            f"{name} is a Polars LazyFrame; expected a DataFrame or Series. Call .collect() once, "
            "then select X and y from the result."
        )


def convert_column(value: Any, name: str) -> Array:
    """Return a column of features, labels or weights as an array, with its nulls preserved."""
    require_collected(value, name)
    if hasattr(type(value), "column_names"):  # An Arrow table.
        return np.column_stack([convert_column(column, name) for column in value.columns])
    # NumPy would replace the nulls of a chunked Arrow dictionary with its last category.
    if hasattr(arrow_type := getattr(value, "type", None), "index_type"):
        value = value.cast(arrow_type.value_type)  # type: ignore[union-attr]
    return np.asarray(convert_tensor(value))
