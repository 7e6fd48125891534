"""What the caller of `load` asked for, as the readers receive it."""

from dataclasses import dataclass
from typing import Literal

from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class Request:
    """The options of `load`, which describes them."""

    label: str | int | None
    #: The content of a separate file of labels.
    labels: Array | None
    groups: str | int | None
    images_per_person: int | None
    exclude: list[str]
    columns: list[str | int] | None
    features: list[str] | int | None
    keep_rows: bool
    decimal: str | None
    encoding: str
    sheet: str | int | None
    size: tuple[int, int] | None
    most_pixels: int | None
    image_shape: tuple[int, int] | None
    color: bool | Literal["always"]

    def __post_init__(self) -> None:
        for name in ("images_per_person", "most_pixels"):
            if (count := getattr(self, name)) is not None and count < 1:
                raise ValueError(f"{name} must be at least 1, not {count}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.color not in (False, True, "always"):
            raise ValueError(f"color must be False, True or 'always', not {self.color!r}.")
        if self.size and (min(self.size) < 1 or self.size[0] * self.size[1] > 1 << 28):
            raise ValueError(f"size must be from 1×1 to 268 million pixels, not {self.size}.")

    @property
    def n_features(self) -> int | None:
        return len(self.features) if isinstance(self.features, list) else self.features

    @property
    def has_labels(self) -> bool:
        """Whether the labels come from outside the data."""
        return self.labels is not None or self.images_per_person is not None

    @property
    def is_for_model(self) -> bool:
        """Whether the rows are for a fitted model, which can do without labels."""
        return self.features is not None or self.keep_rows

    def allows_count(self, n: int) -> bool:
        """Whether ``n`` rows would fit the labels. Lines of text may start with a heading."""
        if self.labels is not None:
            return len(self.labels) - n in ((0, 1) if self.labels.dtype == object else (0,))
        return n % (self.images_per_person or 1) == 0
