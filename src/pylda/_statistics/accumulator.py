"""Statistics that grow a batch at a time."""

from dataclasses import dataclass, field

from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import require_same_kind
from pylda._inputs.rows import Rows
from pylda._runtime.arrays import Array
from pylda._runtime.memory import BLOCK_BYTES
from pylda._statistics.buffer import RowBuffer
from pylda._statistics.statistics import Statistics, merged, tall_statistics, wide_statistics

# With this many rows buffered, the fixed costs of adding them to Sw no longer show.
_MOST_BUFFERED = 1 << 15


@dataclass(frozen=True)
class Accumulator:
    """Tall statistics, and the buffered rows that are not yet part of them.

    Each step returns a new accumulator, so a step that fails loses nothing.
    """

    n_features: int
    tall: Statistics | None = None
    buffer: RowBuffer = field(default_factory=RowBuffer)
    _cache: list[Statistics] = field(default_factory=list, init=False, repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Accumulator, (self.n_features, self.tall, self.buffer)

    @property
    def n_rows(self) -> int:
        return self.buffer.size + (int(self.tall.n_rows) if self.tall else 0)

    def statistics(self) -> Statistics:
        """Of all the rows. They are wide until there are as many rows as features."""
        if not self.buffer.size:
            if self.tall is None:
                raise ValueError("There are no rows yet, or every sample weight is zero.")
            return self.tall
        if not self._cache:
            rows = self.buffer.rows()
            self._cache.append(
                tall_statistics(rows, onto=self.tall) if self.tall else wide_statistics(rows)
            )
        return self._cache[0]

    def with_batch(self, batch: LabelledRows, allow_single: bool = False) -> Accumulator:
        self.require_like(batch.rows.shape[1], batch.labels.classes)
        if not batch.n_weighted:
            return self
        d, tall, buffer = self.n_features, self.tall, self.buffer
        if tall and self._cache:  # The buffered rows have been added for a result already.
            tall, buffer = self._cache[0], RowBuffer()
        enough = _rows_worth_adding(batch.rows, tall) if tall else d
        if batch.n_weighted < enough and not _is_dearer_to_buffer(batch.rows, tall):
            capacity = enough + batch.n_weighted if tall else 0
            buffer = buffer.with_batch(batch, capacity)
            if buffer.size < enough:
                return Accumulator(d, tall, buffer)
            batch, buffer = buffer.rows(), RowBuffer()
        return Accumulator(d, tall_statistics(batch, allow_single, onto=tall), buffer)

    def __add__(self, other: Accumulator) -> Accumulator:
        self.require_like(other.n_features, other._some_classes())
        a, b = self.tall, other.tall
        total = Accumulator(self.n_features, merged(a, b) if a and b else a or b, self.buffer)
        return total.with_batch(other.buffer.rows()) if other.buffer.size else total

    def _some_classes(self) -> Array | None:
        return self.tall.classes if self.tall else self.buffer.some_classes

    def require_like(self, n_features: int, classes: Array | None) -> None:
        if n_features != self.n_features:
            raise ValueError(
                f"X has {n_features} features, but Scatter is expecting {self.n_features} "
                "features as input."
            )
        if classes is not None and (known := self._some_classes()) is not None:
            require_same_kind(known, classes)


def accumulator_of(statistics: Statistics) -> Accumulator:
    rows, d = statistics.wide_rows, statistics.n_features
    return Accumulator(d, statistics) if rows is None else Accumulator(d).with_batch(rows)


def _rows_worth_adding(rows: Rows, tall: Statistics) -> int:
    """How many rows hide the cost of a merge: that of two rows per class, and a few d × d."""
    d = rows.shape[1]
    block = BLOCK_BYTES // (d * rows.dtype.itemsize)
    return max(d, min(max(block // 2, 32 * len(tall.classes)), 4 * block, _MOST_BUFFERED))


def _is_dearer_to_buffer(rows: Rows, tall: Statistics | None) -> bool:
    """Whether copying this batch would cost more than a merge of its own."""
    n, d = rows.shape
    is_large = rows.dtype.itemsize == 8 and n * d > 1 << 17 and n > 1.5 * d
    return is_large and tall is not None and n > 32 * len(tall.classes)
