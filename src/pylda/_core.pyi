from collections.abc import Callable
from typing import Any, ClassVar

from numpy.typing import NDArray

_Array = NDArray[Any]

class Rule:
    standard: ClassVar[Rule]
    oas: ClassVar[Rule]
    identity: ClassVar[Rule]
    given_diagonal: ClassVar[Rule]

class Solver:
    standard: ClassVar[Solver]
    svd: ClassVar[Solver]
    lsqr: ClassVar[Solver]
    eigen: ClassVar[Solver]

class Criterion:
    ratio: ClassVar[Criterion]
    inverse_ratio: ClassVar[Criterion]
    margin: ClassVar[Criterion]
    trace_ratio: ClassVar[Criterion]
    variance: ClassVar[Criterion]

class Output:
    values: ClassVar[Output]
    probabilities: ClassVar[Output]
    log_probabilities: ClassVar[Output]

class Lighting:
    unit: ClassVar[Lighting]
    standard: ClassVar[Lighting]
    log: ClassVar[Lighting]

class GaborBank:
    n_features: int
    def __init__(self, shape: tuple[int, int], /) -> None: ...
    def describe(self, x: _Array, /) -> _Array: ...

class Columns:
    def __init__(self, columns: list[_Array], single: bool, /) -> None: ...
    def __len__(self) -> int: ...

class LabelledRows:
    def __init__(
        self,
        x: _Array | Columns | SparseRows,
        codes: _Array,
        weights: _Array | None,
        classes: int,
        first_number: int,
        /,
    ) -> None: ...

class Moments:
    counts: _Array
    origin: _Array
    means: _Array
    squares: _Array
    within: _Array
    def __init__(
        self, counts: _Array, origin: _Array, means: _Array, within: _Array, /
    ) -> None: ...

class Census:
    is_plentiful: bool
    rows: _Array
    levels: _Array
    second: _Array
    third: _Array
    fourth: _Array
    def __init__(
        self, rows: _Array, levels: _Array, second: _Array, third: _Array, fourth: _Array, /
    ) -> None: ...

class Statistics:
    def __init__(
        self, moments: Moments, wide: LabelledRows | None, rows: float, census: Census | None, /
    ) -> None: ...
    def distinct_rows(self) -> _Array: ...
    def within_times(self, directions: _Array, /) -> _Array: ...

class CovarianceOptions:
    def __init__(
        self,
        *,
        rule: Rule,
        solver: Solver,
        shrinkage: float | None,
        added: _Array | None,
        unbiased: bool,
        tol: float,
        temperature: float,
    ) -> None: ...

class Covariance:
    shrinkage: float
    within_factor: float
    added: _Array
    rank: int
    def __init__(self, statistics: Statistics, options: CovarianceOptions, /) -> None: ...

class ClassShrinkage:
    amounts: _Array
    added: _Array

class Discriminant:
    axes: _Array
    centres: _Array
    eigenvalues: _Array
    mean: _Array
    common: _Array
    class_offsets: _Array

class ClassScores:
    weights: _Array
    mean: _Array
    offsets: _Array

class Projection:
    axes: _Array
    mean: _Array
    between: _Array
    within: _Array
    shrinkage: float

class PathScores:
    accuracy: _Array
    smooth: _Array
    expected_loss: _Array
    def temperature(self, step: int, /) -> float: ...

class LinearMap:
    def __init__(self, centre: _Array, weights: _Array, offsets: _Array, /) -> None: ...
    def apply(self, x: _Array | Columns, first_number: int, output: Output, /) -> _Array: ...
    def classify(self, x: _Array | Columns, first_number: int, labels: _Array, /) -> _Array: ...

class SparseRows:
    def __init__(self, starts: _Array, columns: _Array, values: _Array, width: int, /) -> None: ...
    def __len__(self) -> int: ...

class SparseMap:
    def __init__(self, map: LinearMap, /) -> None: ...
    def apply(self, x: SparseRows, output: Output, /) -> _Array: ...
    def classify(self, x: SparseRows, labels: _Array, /) -> _Array: ...

class Matcher:
    def __init__(self, points: _Array, cosine: bool, /) -> None: ...
    def nearest(
        self, probes: _Array, groups: _Array, group_count: int, count: int, /
    ) -> tuple[_Array, _Array]: ...

class Metric:
    accuracy: ClassVar[Metric]
    balanced_accuracy: ClassVar[Metric]
    roc_auc: ClassVar[Metric]

class Problems:
    def __init__(self, x: _Array | SparseRows, features: int = ..., /) -> None: ...

class Refits:
    scores: _Array
    terms: _Array
    predictions: _Array

class Study:
    def __init__(
        self,
        problems: Problems,
        splits: list[tuple[_Array | None, _Array]],
        classes: int,
        options: CovarianceOptions,
        priors: _Array | None,
        metric: Metric,
        generalize: bool,
        first_copy: _Array | None,
        /,
    ) -> None: ...
    def refit(self, labellings: _Array, report: Callable[[float], object] | None, /) -> Refits: ...
    def score_shuffles(
        self, labellings: _Array, report: Callable[[float], object] | None, /
    ) -> _Array | None: ...

def find_first_copies(rows: LabelledRows, /) -> _Array: ...
def compute_pooling_weights(
    metric: Metric, tests: list[_Array], codes: _Array, classes: int, /
) -> _Array: ...
def measure_predictions(
    metric: Metric, classes: int, predictions: _Array, truth: _Array, pooling_weights: _Array, /
) -> tuple[float, float]: ...
def measure_rankings(
    rankings: _Array, truth: _Array, pooling_weights: _Array, /
) -> tuple[float, float]: ...
def crossnobis(
    problems: Problems,
    codes: _Array,
    classes: int,
    groups: _Array,
    group_count: int,
    noise_codes: _Array,
    noise_count: int,
    /,
) -> _Array: ...

class Mahalanobis:
    def __init__(
        self, statistics: Statistics, factor: float, added: _Array, rank: int, /
    ) -> None: ...
    def distances(self, x: _Array | Columns | SparseRows, first_number: int, /) -> _Array: ...

def box_m(rows: LabelledRows, /) -> float | None: ...
def plan_gram(
    rows: int, cols: int, extra: int, of_bytes: bool, threads: int, /
) -> dict[str, Any]: ...
def supported_kernels() -> list[str]: ...
def current_kernel() -> str: ...
def use_kernel(name: str, /) -> None: ...
def number_labels(labels: _Array, /) -> tuple[_Array, _Array]: ...
def renumber(codes: _Array, order: _Array, /) -> None: ...
def copy_finite(x: _Array, out: _Array, first_number: int, /) -> None: ...
def require_finite(x: _Array | SparseRows, first_number: int, /) -> None: ...
def accumulate(rows: LabelledRows, allow_single: bool, /) -> Moments: ...
def accumulate_columns(rows: LabelledRows, /) -> Moments: ...
def merge(
    a: Moments, a_places: _Array, b: Moments, b_places: _Array, classes: int, /
) -> Moments: ...
def take_census(rows: LabelledRows, moments: Moments, is_plentiful: bool, /) -> Census: ...
def merge_census(
    a: Census,
    a_moments: Moments,
    a_places: _Array,
    b: Census,
    b_moments: Moments,
    b_places: _Array,
    merged: Moments,
    /,
) -> Census: ...
def between(moments: Moments, /) -> _Array: ...
def generalized_eigh(a: _Array, b: _Array, count: int, /) -> tuple[_Array, _Array]: ...
def solve(
    covariance: Covariance, priors: _Array, min_axes: int, with_common: bool, /
) -> Discriminant: ...
def class_scores(covariance: Covariance, priors: _Array, /) -> ClassScores: ...
def ledoit_wolf(rows: LabelledRows, weight_unit: float, /) -> ClassShrinkage: ...
def project_by(
    statistics: Statistics,
    criterion: Criterion,
    count: int,
    ridge: float,
    pca: int | None,
    whiten: bool,
    /,
) -> Projection: ...
def leave_one_out(
    statistics: Statistics, rows: LabelledRows, options: CovarianceOptions, priors: _Array, /
) -> _Array: ...
def score_path(
    statistics: Statistics,
    rows: LabelledRows,
    options: CovarianceOptions,
    priors: _Array,
    path: _Array,
    weights_are_counts: bool,
    /,
) -> PathScores: ...
def times_transpose(a: _Array, b: _Array, /) -> _Array: ...
def pseudo_inverse(axes: _Array, /) -> _Array: ...
def resize(
    x: _Array, first_number: int, old: tuple[int, int], new: tuple[int, int], /
) -> _Array: ...
def normalise_lighting(x: _Array, first_number: int, lighting: Lighting, /) -> _Array: ...
def cluster_near_duplicates(thumbnails: LabelledRows, shape: tuple[int, int], /) -> _Array: ...
