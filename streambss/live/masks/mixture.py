"""The cACG mixture, by incremental EM: a round at each step over the latest frames, which then
settle into each class's sums."""

import numpy as np
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import covariance, trace
from streambss.live.masks.masker import FRAME_MS
from streambss.live.memory import Memory, Sum
from streambss.live.source import Source
from streambss.models import cacg, masking
from streambss.tracking.measure import SLOT_MS

STRIDE_MS = 32  # between the frames that it learns from; those between them add little
WINDOW = 96  # frames, 3 s
PRESENT = 27  # a talker learns only from the 1.3 s of slots around their speech, and not from noise
MEMORY, FIRST = 400.0, 12.0  # points in a bin: that a class remembers, and that its start is worth
NEWCOMER_ROUNDS = 4
PRIOR_ROUNDS = 2


class Mixture:
    """Its memory forgets by the point, so the sums' seconds mean nothing."""

    def __init__(self, mics: int, rate: int) -> None:
        self._rate, bins = rate, rate * FRAME_MS // 2000 + 1
        self._unit = np.zeros((WINDOW, mics, bins), np.complex64)
        self.arrays: dict[str, Complex] = {"heard": np.zeros((mics, mics, bins), np.complex64)}
        self.memory = Memory(np.inf)
        self._shapes: dict[Source, Complex] = {}

    def empty_sum(self) -> Complex:
        return np.zeros_like(self.arrays["heard"])

    def shapes(self, sources: list[Source], known: Real) -> Complex:
        """Of these sources, at these bearings, and of the room."""
        shapes = masking.first_shapes(known, self.arrays["heard"])
        for n, source in enumerate(sources):
            if source not in self._shapes and source in self.memory.sums:
                self._shapes[source] = self._shape(self.memory.sums[source].matrices, shapes[n])
            shapes[n] = self._shapes.get(source, shapes[n])
        return shapes

    def learn(self, spectra: Complex, sources: list[Source], known: Real) -> bool:
        """Take in a step's frames. False if they changed no talker's shape."""
        count, new, sums = len(spectra), cacg.directions(spectra), self.memory.sums
        self._unit = unit = np.concatenate([self._unit[count:], new])
        if new.any():
            kept = np.float32(1 - count / MEMORY)
            self.arrays["heard"] = self.arrays["heard"] * kept + covariance(new)
        if not sources or not (present := self._presence(sources)).any():
            return False
        first = masking.first_shapes(known, self.arrays["heard"])
        shapes = self.shapes(sources, known)
        settled = np.stack([sums[s].matrices if s in sums else self.empty_sum() for s in sources])
        for _ in range(1 if self._shapes.keys() >= set(sources) else NEWCOMER_ROUNDS):
            masks, forms = masking.posteriors(unit, shapes, self._rate, PRIOR_ROUNDS)
            weights = masks[:-1] * present[..., None] / forms[:-1]
            for n, total in enumerate(settled + covariance(unit, weights)):
                shapes[n] = self._shape(total, first[n])
        settled += covariance(unit[:count], weights[:, :count])
        for source, total in zip(sources, settled, strict=True):
            most = MEMORY * source.trust / len(total)
            sums[source] = Sum(total * np.minimum(most / (trace(total) + TINY), 1), 1)
        self._shapes = dict(zip(sources, shapes, strict=False))
        return True

    @staticmethod
    def _shape(sums: Complex, first: Complex) -> Complex:
        """A point adds about 1 / channels to the trace of the sums."""
        return np.asarray(masking.normalised((sums + FIRST / len(sums) * first)[None])[0])

    @staticmethod
    def _presence(sources: list[Source]) -> Real:
        slots = np.arange(-WINDOW, 0) * STRIDE_MS // SLOT_MS
        activity = np.stack([source.talker.activity for source in sources])
        near = ndimage.maximum_filter1d(activity, PRESENT, mode="constant")
        return np.asarray(np.minimum(2 * near[:, slots], 1))
