"""The cACG mixture, by incremental EM: a round at each step over the latest frames, which then
settle into each class's sums."""

import numpy as np
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import covariance, trace
from streambss.live.masks.poll import Spot
from streambss.live.talkers.census import FRAME_S
from streambss.models import cacg, masking

STRIDE_S = 0.032  # between the frames that it learns from; those between them add little
WINDOW = 96  # frames, 3 s
PRESENT = 41  # a talker learns only from the 1.3 s around their votes, and so not from noise
MEMORY, FIRST = 400.0, 12.0  # points in a bin: that a class remembers, and that its start is worth
NEWCOMER_ROUNDS = 4
PRIOR_ROUNDS = 2


class Mixture:
    def __init__(self, mics: int, bins: int, rate: int) -> None:
        self._rate = rate
        self._unit = np.zeros((WINDOW, mics, bins), np.complex64)
        self.heard = np.zeros((mics, mics, bins), np.complex64)  # the sums of all the frames
        self._shapes: dict[Spot, Complex] = {}

    def shapes(self, spots: list[Spot], known: Real) -> Complex:
        """Of these places, at these bearings, and of the room."""
        shapes = masking.first_shapes(known, self.heard)
        for n, spot in enumerate(spots):
            if spot not in self._shapes and spot.settled.size:
                self._shapes[spot] = self._shape(spot.settled, shapes[n])
            shapes[n] = self._shapes.get(spot, shapes[n])
        return shapes

    def learn(self, spectra: Complex, spots: list[Spot], known: Real) -> bool:
        """Take in a step's frames. False if they changed no talker's shape."""
        count, new = len(spectra), cacg.directions(spectra)
        self._unit = unit = np.concatenate([self._unit[count:], new])
        if new.any():
            self.heard = self.heard * np.float32(1 - count / MEMORY) + covariance(new)
        if not spots or not (present := self._presence(spots)).any():
            return False
        first, shapes = masking.first_shapes(known, self.heard), self.shapes(spots, known)
        for spot in spots:
            spot.settled = spot.settled if spot.settled.size else np.zeros_like(self.heard)
        settled = np.stack([spot.settled for spot in spots])
        for _ in range(1 if self._shapes.keys() >= set(spots) else NEWCOMER_ROUNDS):
            masks, forms = masking.posteriors(unit, shapes, self._rate, PRIOR_ROUNDS)
            weights = masks[:-1] * present[..., None] / forms[:-1]
            for n, sums in enumerate(settled + covariance(unit, weights)):
                shapes[n] = self._shape(sums, first[n])
        for spot, leaving in zip(spots, covariance(unit[:count], weights[:, :count]), strict=True):
            sums = spot.settled + leaving
            spot.settled = sums * np.minimum(MEMORY / len(sums) / (trace(sums) + TINY), 1)
        self._shapes = dict(zip(spots, shapes, strict=False))
        return True

    @staticmethod
    def _shape(sums: Complex, first: Complex) -> Complex:
        """A point adds about 1 / channels to the trace of the sums."""
        return np.asarray(masking.normalised((sums + FIRST / len(sums) * first)[None])[0])

    @staticmethod
    def _presence(spots: list[Spot]) -> Real:
        each = round(STRIDE_S / FRAME_S)
        votes = np.stack([spot.history[-WINDOW * each :] for spot in spots])
        near = ndimage.maximum_filter1d(
            votes.reshape(len(spots), WINDOW, each).sum(axis=2), PRESENT
        )
        return np.asarray(np.minimum(near / 4, 1))
