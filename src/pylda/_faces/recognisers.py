"""Fisherfaces, and Eigenfaces as its baseline: their settings, and their choice of axes."""

from pylda._faces.axes import gabor_axes, pixel_axes
from pylda._faces.recogniser import Recipe, Recogniser
from pylda._inputs.settings import require_choice
from pylda._model.linear_map import LinearMap
from pylda._model.projection import project_by
from pylda._statistics.statistics import Statistics

# Accuracy levels off well before this, and later components mostly memorise the pictures.
_EIGENFACES = 100


class Fisherfaces(Recogniser):
    """Face recognition along the axes of LDA. It is not fit for access control.

    Parameters
    ----------
    n_components : int, optional
        The number of axes; by default all, which is one fewer than there are people.
    features : {"auto", "gabor", "pixels"}, default="auto"
        What is compared. Gabor features, local contrast by scale and direction, bear small shifts
        and changes of expression, and take pictures of any size in alike proportions. ``"auto"``
        uses them wherever the pictures' shape is known.
    lighting : {"log", "standard", "unit", None}, default="log"
        How each image is normalised. ``"log"`` takes logarithms, standardises and compresses the
        extremes; ``"standard"`` only standardises; ``"unit"`` scales to length 1. All three make
        the pixels' scale irrelevant. ``None`` uses them as they are.
    match : {"nearest", "vote", "centre"}, default="nearest"
        The nearest picture, a vote of the nearest with Dudani's weights, or the nearest mean.
    n_neighbors : int, default=5
        The pictures that vote.
    metric : {"cosine", "euclidean"}, default="cosine"
        With a single axis, as for two people, distance is always Euclidean.
    classic : bool, default=False
        The recipe of Belhumeur, Hespanha and Kriegman (1997), in place of ``features``,
        ``lighting``, ``match`` and ``metric``: unit-length images, PCA to n − c, unit-length axes,
        Euclidean nearest.
    false_reject_rate : float, optional
        Turn strangers away, at the cost of this share of known people's pictures. The threshold
        comes from held-out pictures, which takes five more fits.
    unknown_label : optional
        What ``predict`` calls a stranger; by default ``"unknown"`` among text labels, else −1.
    image_shape : (int, int), optional
        The height and width of images that come as flat rows.

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
    features_ : {"gabor", "pixels"}
    components_ : ndarray of shape (k, features)
    mean_ : ndarray of shape (features,)
        The mean of the features, or of the normalised images.
    image_shape_ : (int, int) or None
        That of the first training picture.
    threshold_ : float or None
        The distance past which a face is a stranger's.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from pylda import Fisherfaces
    >>> digits = load_digits()
    >>> model = Fisherfaces().fit(digits.images[:1000], digits.target[:1000])
    >>> model.rank(digits.images[-1:], top=1).labels
    array([[8]])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        features: str = "auto",
        lighting: str | None = "log",
        match: str = "nearest",
        n_neighbors: int = 5,
        metric: str = "cosine",
        classic: bool = False,
        false_reject_rate: float | None = None,
        unknown_label: object = None,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.n_components = n_components
        self.features = features
        self.lighting = lighting
        self.match = match
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.classic = classic
        self.false_reject_rate = false_reject_rate
        self.unknown_label = unknown_label
        self.image_shape = image_shape

    def _recipe(self) -> Recipe:
        require_choice("features", self.features, ("auto", "gabor", "pixels"))
        chosen = super()._recipe()._replace(features=self.features)
        return Recipe("pixels", "unit", "nearest", "euclidean") if self.classic else chosen

    def _axes(self, statistics: Statistics, count: int | None, features: str) -> LinearMap:
        if self.classic:
            return project_by(
                statistics, "ratio", count or len(statistics.classes), pca=0
            ).projector
        return (gabor_axes if features == "gabor" else pixel_axes)(statistics, count)


class Eigenfaces(Recogniser):
    """Face recognition along principal components: the baseline for :class:`Fisherfaces`.

    It has the same methods and attributes, and always compares pixels.

    Parameters
    ----------
    n_components : int, optional
        The number of axes; by default 100, or as many as the pictures have.
    lighting : {"log", "standard", "unit", None}, default="standard"
    metric : {"cosine", "euclidean"}, default="euclidean"
    match, n_neighbors, false_reject_rate, unknown_label, image_shape
        As for :class:`Fisherfaces`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from pylda import Eigenfaces
    >>> digits = load_digits()
    >>> Eigenfaces(12).fit(digits.images, digits.target).axis_images().shape
    (12, 8, 8)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        lighting: str | None = "standard",
        match: str = "nearest",
        n_neighbors: int = 5,
        metric: str = "euclidean",
        false_reject_rate: float | None = None,
        unknown_label: object = None,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.n_components = n_components
        self.lighting = lighting
        self.match = match
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.false_reject_rate = false_reject_rate
        self.unknown_label = unknown_label
        self.image_shape = image_shape

    def _axes(self, statistics: Statistics, count: int | None, features: str) -> LinearMap:
        return project_by(statistics, "variance", count or _EIGENFACES).projector
