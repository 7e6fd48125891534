"""What the face recognisers share: everything but their choice of axes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from pylda._estimators.base import Estimator, FittedArray, Scoring, accuracy
from pylda._faces.gallery import MATCHES, METRICS, Gallery
from pylda._faces.pictures import LIGHTINGS, Shape, as_grey_rows, with_lighting
from pylda._faces.preparation import Album, Gabor, Pixels, Preparation
from pylda._faces.recognition import Recognition
from pylda._faces.rejection import threshold_for
from pylda._faces.sizes import Batch, batches_of
from pylda._inputs.conversion import convert_tensor
from pylda._inputs.distributed import load_dask_table
from pylda._inputs.images import LUMA
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import Labels, as_labels, decoded, joined, require_same_kind
from pylda._inputs.rows import ArrayRows, Rows, in_memory
from pylda._inputs.settings import is_number, require_choice, require_count
from pylda._inputs.tables import feature_names
from pylda._model.linear_map import LinearMap
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.locking import get_update_lock
from pylda._statistics.accumulator import Accumulator
from pylda._statistics.statistics import Statistics, require_classes


class Recipe(NamedTuple):
    features: str
    lighting: str | None
    match: str
    metric: str


class Matches(NamedTuple):
    """The result of ``rank``: the best matches of each image, nearest first.

    Attributes
    ----------
    labels : ndarray of shape (n, top)
    distances : ndarray of shape (n, top)

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> model = pylda.Eigenfaces(20).fit(digits.images, digits.target)
    >>> labels, distances = model.rank(digits.images[:2], top=3)
    >>> labels[:, 0].tolist(), distances.shape
    ([0, 1], (2, 3))
    """

    labels: Array
    distances: Array


class Recogniser(Scoring, Estimator[Recognition]):
    n_components: int | None
    lighting: str | None
    match: str
    n_neighbors: int
    metric: str
    false_reject_rate: float | None
    unknown_label: object
    image_shape: Shape | None

    components_ = FittedArray(lambda model: model._projector().weights.copy())
    mean_ = FittedArray(lambda model: model._projector().centre.copy())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        # Normalising each row suits images, not the two-column blobs that checks score on.
        tags.classifier_tags.poor_score = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _axes(self, statistics: Statistics, count: int | None, features: str) -> LinearMap:
        """Up to ``count`` axes for the statistics of these features."""
        raise NotImplementedError

    def _recipe(self) -> Recipe:
        require_choice("lighting", self.lighting, LIGHTINGS)
        require_choice("match", self.match, MATCHES)
        require_choice("metric", self.metric, METRICS)
        require_count("n_neighbors", self.n_neighbors)
        if self.n_components is not None:
            require_count("n_components", self.n_components)
        rate = self.false_reject_rate
        if rate is not None and not (is_number(rate, 0, 1) and 0 < rate < 1):
            raise ValueError(f"false_reject_rate must be above 0 and below 1, not {rate!r}.")
        return Recipe("pixels", self.lighting, self.match, self.metric)

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Learn people from their pictures.

        Parameters
        ----------
        X : array-like of shape (n, h, w), (n, h, w, channels) or (n, pixels)
            Colour is turned to grey. The model keeps a copy, for ``enroll`` and ``remove``. For
            Gabor features a list may hold pictures of unlike sizes, and large ones are reduced.
        y : array-like of shape (n,)
            Who is in each.

        Returns
        -------
        self
        """
        recipe, (X, y) = self._recipe(), load_dask_table(X, y)
        batches = iter([Batch(*as_grey_rows(X))]) if recipe.features == "pixels" else batches_of(X)
        first = next(batches)
        preparation = _preparation_for(recipe, first.shape or self._flat_shape(first.rows))
        album = preparation.album(chain([first], batches))
        known = self._learn(preparation, album, as_labels(y, len(album.pictures)))
        if (self.n_components or 0) > (most := len(known.projector.weights)):
            raise ValueError(f"n_components must be from 1 to {most}, not {self.n_components}.")
        return self._adopt(known, first.rows.shape[1], feature_names(X, first.rows))

    def _flat_shape(self, rows: Rows) -> Shape | None:
        if self.image_shape is None:
            return None
        shape = (self.image_shape[0], self.image_shape[1])
        if np.prod(shape) != rows.shape[1] or min(shape) < 1:
            raise ValueError(f"image_shape is {shape}, but X has {rows.shape[1]} pixels.")
        return int(shape[0]), int(shape[1])

    def _train(self, preparation: Preparation, samples: Array, labels: Labels) -> Recognition:
        recipe = self._recipe()
        data = LabelledRows(preparation.rows(ArrayRows(samples)), labels)
        statistics = Accumulator(data.rows.shape[1]).with_batch(data).statistics()
        require_classes(statistics, and_spread=False)
        axes = self._axes(statistics, self.n_components, preparation.name)
        n_people = len(labels.classes)
        if recipe.match == "centre":
            points, codes = axes(ArrayRows(statistics.means)), np.arange(n_people, dtype=np.int32)
        else:
            points, codes = axes((statistics.wide_rows or data).rows), labels.codes
        voters = self.n_neighbors if recipe.match == "vote" else 1
        gallery = Gallery(points, codes, n_people, recipe.metric == "cosine", voters)
        return Recognition(labels.classes, axes, gallery, preparation)

    def _learn(self, preparation: Preparation, album: Album, labels: Labels) -> Recognition:
        train = partial(self._train, preparation)
        known = replace(train(album.samples, labels), album=album, labels=labels)
        if self.false_reject_rate is None:
            return known
        self._with_unknown(known.classes)
        return replace(known, threshold=threshold_for(known, self.false_reject_rate, train))

    def _with_unknown(self, classes: Array) -> Array:
        """The classes, then the label of a stranger."""
        is_text = classes.dtype.kind in "US"
        unknown = self.unknown_label
        if unknown is None:
            unknown = np.array("unknown", classes.dtype.kind).item() if is_text else -1
        if unknown in classes.tolist():
            raise ValueError(f"Someone is called {unknown!r}. Choose another unknown_label.")
        labels = np.array([*classes.tolist(), unknown], dtype=object)
        alike = len({type(label) for label in labels}) == 1
        return np.array(labels.tolist()) if alike else labels

    def _batches(self, X: MatrixLike) -> Iterator[Batch]:
        """``X``, checked against the training pictures."""
        preparation, shape = self._fitted().preparation, getattr(X, "shape", ())
        if _is_one_picture(shape, preparation):
            raise ValueError("X is a single image, but a stack is needed: pass [image].")
        for batch in preparation.batches(X):
            if batch.shape is None or isinstance(preparation, Pixels):
                self._checked(batch.rows, X)
            yield batch

    def _samples(self, X: MatrixLike) -> Rows:
        return self._fitted().preparation.samples(self._batches(X))

    def _album(self, X: MatrixLike) -> Album:
        return self._fitted().preparation.album(self._batches(X))

    def _rows(self, X: MatrixLike) -> Rows:
        return self._fitted().preparation.rows(self._samples(X))

    def _probes(self, X: MatrixLike) -> Array:
        return self._fitted().project(self._samples(X))

    def inverse_transform(self, X: MatrixLike) -> Array:
        """Rebuild pictures, with their lighting normalised, from their projections.

        Parameters
        ----------
        X : array-like of shape (n, k)

        Returns
        -------
        ndarray of shape (n, pixels)
        """
        scores = self._projections(X)
        return self._fitted().to_pixels(scores.shape[1])(scores)

    def predict(self, X: MatrixLike) -> Array:
        """Say who is in each image.

        Parameters
        ----------
        X : array-like of shape (n, h, w), (n, h, w, channels) or (n, pixels)

        Returns
        -------
        ndarray of shape (n,)
            With a ``false_reject_rate``, strangers get ``unknown_label``.
        """
        known = self._fitted()
        people, distances = known.gallery.identify(self._probes(X))
        if known.threshold is None:
            return decoded(self._labels(), people)
        people = np.where(distances > known.threshold, -1, people)
        return decoded(self._with_unknown(self._labels()), people)

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the fraction of images that ``predict`` labels correctly.

        Parameters
        ----------
        X : array-like of images
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        return super().score(*load_dask_table(X, y, sample_weight))

    def rank(self, X: MatrixLike, top: int = 5) -> Matches:
        """List the people nearest to each image.

        Parameters
        ----------
        X : array-like of images
        top : int, default=5
            How many; fewer if fewer people are known.

        Returns
        -------
        Matches
            ``labels`` and ``distances``, each of shape (n, top), nearest first.
        """
        require_count("top", top)
        people, distances = self._fitted().gallery.ranked(self._probes(X), top)
        return Matches(decoded(self._labels(), people), distances)

    def accuracy_by_axes(self, X: MatrixLike, y: ArrayLike) -> Array:
        """Score the first 1, 2, … k axes of this one fit. Nobody is turned away.

        Parameters
        ----------
        X : array-like of images
        y : array-like of shape (n,)

        Returns
        -------
        ndarray of shape (k,)
        """
        X, y = load_dask_table(X, y)
        probes, gallery = self._probes(X), self._fitted().gallery
        chosen = (gallery.identify(probes[:, : k + 1])[0] for k in range(probes.shape[1]))
        return np.array([accuracy(decoded(self._labels(), people), y) for people in chosen])

    def axis_images(self) -> Array:
        """Show the axes as images: the fisherfaces or eigenfaces.

        For Gabor features, each is how pixels change along its axis, by least squares. That needs
        the training images, which a model file keeps only with ``resumable=True``.

        Returns
        -------
        ndarray of shape (k, h, w)
        """
        known = self._fitted()
        if (shape := known.preparation.kept_shape) is None:
            raise ValueError("The model was fitted on flat rows. Set image_shape and fit again.")
        return known.axes_as_pixels().reshape(-1, *shape).copy()

    def reconstruct(self, X: MatrixLike, n_axes: int | None = None) -> Array:
        """Rebuild images from their projections, at their own brightness and contrast.

        Parameters
        ----------
        X : array-like of images
        n_axes : int, optional
            Use only the first axes.

        Returns
        -------
        ndarray of shape (n, h, w), or (n, pixels) if the image shape is unknown
            In the shape of ``axis_images``.
        """
        known, most = self._fitted(), self._n_features_out
        if n_axes is not None and not is_number(n_axes, 1, most):
            raise ValueError(f"n_axes must be from 1 to {most}, not {n_axes!r}.")
        album, lighting = self._album(X), known.preparation.lighting
        scores = known.project(ArrayRows(album.samples))[:, :n_axes]
        rebuilt = known.to_pixels(scores.shape[1])(ArrayRows(scores))
        if lighting is not None:
            pictures = album.pictures
            rows = in_memory(with_lighting(ArrayRows(pictures), lighting))
            spread = rows.std(axis=1, keepdims=True)
            gain = pictures.std(axis=1, keepdims=True) / np.where(spread > 0, spread, 1)
            rebuilt = (rebuilt - rows.mean(axis=1, keepdims=True)) * gain
            rebuilt += pictures.mean(axis=1, keepdims=True)
        return rebuilt.reshape(len(rebuilt), *(known.preparation.kept_shape or (-1,)))

    def _training_set(self, action: str) -> tuple[Album, Labels]:
        self._require_own_classes(action)
        return self._fitted().training_set(action)

    def _relearn(self, album: Album, labels: Labels) -> Self:
        preparation = replace(self._fitted().preparation, lighting=self._recipe().lighting)
        known = self._learn(preparation, album, labels)
        known = replace(known, is_resumable=self._fitted().is_resumable)
        return self._adopt(known, self.n_features_in_, vars(self).get("feature_names_in_"))

    def enroll(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Add people, or more pictures of known ones. The result is that of fitting on them all.

        Parameters
        ----------
        X : array-like of images
        y : array-like of shape (n,), or one label for all the images

        Returns
        -------
        self
        """
        X, y = load_dask_table(X, convert_tensor(y))
        with get_update_lock(self):
            (old_album, old_labels), album = self._training_set("enroll"), self._album(X)
            n = len(album.pictures)
            labels = as_labels(np.full(n, y) if np.ndim(y) == 0 else y, n)
            require_same_kind(old_labels.classes, labels.classes)
            return self._relearn(old_album.joined(album), joined([old_labels, labels]))

    def remove(self, person: object) -> Self:
        """Forget a person entirely: their pictures go, and the axes are fitted again without them.

        Parameters
        ----------
        person : label

        Returns
        -------
        self
        """
        with get_update_lock(self):
            album, labels = self._training_set("remove")
            if person not in labels.classes.tolist():
                raise ValueError(f"The model does not know {person!r}.")
            kept = labels.codes != labels.classes.tolist().index(person)
            return self._relearn(album.take(kept), labels.take(kept))

    @property
    def image_shape_(self) -> Shape | None:
        return self._fitted().preparation.image_shape

    @property
    def features_(self) -> str:
        return self._fitted().preparation.name

    @property
    def threshold_(self) -> float | None:
        return self._fitted().threshold


def pictures_for(model: Recogniser, X: MatrixLike) -> Array:
    """Images as grey rows, in the shape of a fitted model's ``axis_images``."""
    return model._album(X).pictures


def _preparation_for(recipe: Recipe, shape: Shape | None) -> Preparation:
    if recipe.features == "gabor" and shape in (None, (1, 1)):
        raise ValueError(
            "Gabor features need pictures, but X has flat rows or single pixels. Pass an array of "
            "shape (n, h, w), or set image_shape."
        )
    if recipe.features == "pixels" or shape is None or shape == (1, 1):
        return Pixels(recipe.lighting, shape)
    return Gabor(recipe.lighting, shape)


def _is_one_picture(shape: tuple[int, ...], preparation: Preparation) -> bool:
    expected = preparation.image_shape
    if expected is None or shape[1:] in (expected, (expected[0] * expected[1],)):
        return False
    has_channels = len(shape) == 3 and shape[2] in LUMA
    return shape == expected or (
        has_channels and (shape[:2] == expected or shape[2] < expected[1] / 2)
    )
