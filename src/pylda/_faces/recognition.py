"""`Recognition`: all that a recogniser has learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pylda._faces.gallery import Gallery
from pylda._faces.pictures import with_lighting
from pylda._faces.pixel_map import PixelMap, fit_pixel_map
from pylda._faces.preparation import Album, Pixels, Preparation
from pylda._inputs.labels import Labels
from pylda._inputs.rows import ArrayRows, Rows
from pylda._model.linear_map import LinearMap
from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class Recognition:
    classes: Array
    projector: LinearMap
    gallery: Gallery
    preparation: Preparation
    threshold: float | None = None
    #: The training pictures, and who is in each. Only a resumable file keeps them.
    album: Album | None = None
    labels: Labels | None = None
    #: `pixel_map` from a format 2 file, which stored it even without the training images.
    stored_pixel_map: PixelMap | None = None
    #: Whether it derives from a resumable file, so that ``save`` keeps the images by default.
    is_resumable: bool = False

    def project(self, samples: Rows) -> Array:
        return np.asarray(self.projector(self.preparation.rows(samples)))

    def training_set(self, purpose: str) -> tuple[Album, Labels]:
        if self.album is None or self.labels is None:
            raise ValueError(
                f"{purpose} needs the training pictures, which this model's file or pickle left "
                "out. Keep them with pylda.save(model, path, resumable=True), or --resumable."
            )
        return self.album, self.labels

    @cached_property
    def pixel_map(self) -> PixelMap:
        """Fitted on first use: recognising does not need it."""
        if self.stored_pixel_map is not None:
            return self.stored_pixel_map
        album, _ = self.training_set("Mapping Gabor axes to pixels")
        lit = with_lighting(ArrayRows(album.pictures), self.preparation.lighting)
        return fit_pixel_map(self.project(ArrayRows(album.samples)), lit)

    def to_pixels(self, count: int) -> LinearMap:
        """From the first ``count`` scores to a picture with its lighting normalised."""
        if not isinstance(self.preparation, Pixels):
            return self.pixel_map.from_first(count)
        axes = self.projector
        if count < len(axes.weights):
            axes = LinearMap(axes.centre, axes.weights[:count])
        return axes.inverse

    def axes_as_pixels(self) -> Array:
        axes = self.projector.weights
        return axes if isinstance(self.preparation, Pixels) else self.to_pixels(len(axes)).weights.T
