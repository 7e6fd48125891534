"""What every reader returns."""

from dataclasses import dataclass, field

from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class Dataset:
    """Rows with their labels.

    Attributes
    ----------
    X : ndarray of shape (n, d)
        Images are flattened row by row, with the channels of each pixel side by side.
    y : ndarray of shape (n,) or None
        Long text labels come as an object array of ``str``.
    image_shape : (int, int) or None
        The height and width, if the rows are images.
    feature_names : list of str or None
    files : list of str or None
        The photograph behind each row.
    skipped : list of str
        The stray files or the columns that were left out unasked.
    label_name : str or None
        The column or variable that the labels came from.
    notes : list of str
        A sentence on each guess that was made, and on all that was left out.
    channels : int
        3 for colour images, and otherwise 1.
    complete : ndarray of bool, of shape (n,), or None
        Which rows have every feature, if ``keep_rows=True`` kept some that do not.
    carried : dict of str to ndarray of shape (n,)
        With ``keep_rows=True``, the columns of a table that identify or label its rows, as text.
    groups : ndarray of shape (n,) or None
        The column or variable that ``groups=`` names.

    Examples
    --------
    >>> import numpy as np
    >>> from pylda.datasets import Dataset
    >>> Dataset(np.zeros((5, 12)), image_shape=(4, 3)).images.shape
    (5, 4, 3)
    """

    X: Array
    y: Array | None = None
    image_shape: tuple[int, int] | None = None
    feature_names: list[str] | None = None
    files: list[str] | None = field(default=None, repr=False)
    skipped: list[str] = field(default_factory=list, repr=False)
    label_name: str | None = None
    notes: list[str] = field(default_factory=list, repr=False)
    channels: int = 1
    complete: Array | None = field(default=None, repr=False)
    carried: dict[str, Array] = field(default_factory=dict, repr=False)
    groups: Array | None = field(default=None, repr=False)

    @property
    def images(self) -> Array:
        """``X`` as a stack of shape (n, h, w), or (n, h, w, 3) in colour."""
        if self.image_shape is None:
            raise ValueError("These rows are not images.")
        return self.X.reshape(-1, *self.image_shape, *[3] * (self.channels == 3))
