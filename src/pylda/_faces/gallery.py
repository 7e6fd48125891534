"""Matching in the projected space: the known faces, and who is nearest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pylda import _core
from pylda._runtime.arrays import Array

MATCHES = ("nearest", "vote", "centre")
METRICS = ("cosine", "euclidean")


@dataclass(frozen=True)
class Gallery:
    #: The projected pictures, or one centre per person, and whose each is.
    points: Array
    codes: Array
    n_people: int
    cosine: bool
    #: The pictures that vote; 1 for the nearest alone.
    voters: int

    def _matcher_for(self, width: int) -> _core.Matcher:
        # Along a single axis every cosine is ±1, which ranks nothing.
        return _core.Matcher(self.points[:, :width], self.cosine and width > 1)

    @cached_property
    def _matcher(self) -> _core.Matcher:
        return self._matcher_for(self.points.shape[1])

    def _nearest(self, probes: Array, groups: Array, size: int, count: int) -> tuple[Array, Array]:
        """Probes may have fewer axes than the gallery; its later ones are then left out."""
        width = probes.shape[1]
        matcher = self._matcher if width == self.points.shape[1] else self._matcher_for(width)
        return matcher.nearest(probes, groups, size, min(count, size))

    def ranked(self, probes: Array, count: int) -> tuple[Array, Array]:
        """The ``count`` nearest people to each probe, and their distances."""
        return self._nearest(probes, self.codes, self.n_people, count)

    def identify(self, probes: Array) -> tuple[Array, Array]:
        """The person chosen for each probe, and the distance to the nearest one."""
        if self.voters == 1:
            people, distances = self.ranked(probes, 1)
            return people.ravel(), distances.ravel()
        size = len(self.points)
        pictures, distances = self._nearest(probes, np.arange(size), size, self.voters)
        # Dudani's weights: (dₖ − dᵢ)/(dₖ − d₁), and all 1 when dₖ = d₁.
        span = distances[:, -1:] - distances[:, :1]
        gaps = distances[:, -1:] - distances
        weights = np.divide(gaps, span, np.ones_like(gaps), where=span > 0)
        people, rows = self.codes[pictures], np.arange(len(probes))
        ballots, places = np.unique(rows[:, None] * self.n_people + people, return_inverse=True)
        totals = np.bincount(places.ravel(), weights.ravel(), len(ballots))[places]
        return people[rows, totals.reshape(people.shape).argmax(axis=1)], distances[:, 0]
