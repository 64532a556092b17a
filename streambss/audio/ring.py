"""The latest input, written by the audio path and read by the learner without a lock."""

import numpy as np

from streambss.dsp import Real


class Overrun(Exception):
    """The reader fell so far behind that its samples are gone."""


class Ring:
    def __init__(self, channels: int, capacity: int) -> None:
        self.samples = np.zeros((channels, capacity), np.float32)  # n is at n % capacity
        self._claimed = 0  # moves before a write, as `end` does after it
        self.end = 0

    def write(self, signals: Real) -> None:
        """Append at most `capacity` samples."""
        self._claimed = self.end + signals.shape[1]
        start = self.end % self.samples.shape[1]
        if start + signals.shape[1] <= self.samples.shape[1]:
            self.samples[:, start : start + signals.shape[1]] = signals
        else:
            first, second = self._views(self.end, self._claimed)
            first[:], second[:] = signals[:, : first.shape[1]], signals[:, first.shape[1] :]
        self.end = self._claimed

    def read(self, start: int, end: int) -> Real:
        """A copy of those samples. Before the first there is silence."""
        signals = np.concatenate(self._views(start, end), axis=1)
        if self._claimed - start > self.samples.shape[1]:
            raise Overrun
        return signals

    def _views(self, start: int, end: int) -> tuple[Real, Real]:
        first = self.samples[:, start % self.samples.shape[1] :][:, : end - start]
        return first, self.samples[:, : end - start - first.shape[1]]
