"""The raw microphone and the streams, side by side on one timeline."""

import numpy as np

from streambss.audio.health import Cleaner
from streambss.daemon.dashboard.tap import Captured
from streambss.dsp import Real
from streambss.dsp.resample import Resampler
from streambss.live.output import Output

HELD_S = 5  # of the microphone, which is ahead of the streams by the latency


class Tracks:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._resampler: Resampler | None = None
        self._expected = 0  # the next input sample
        self._held: Real = np.zeros(0, np.float32)
        self._start = 0  # of `_held`, on the streams' timeline

    def join(self, items: list[Captured | Output], channel: int) -> Real | None:
        """(1 + streams, samples), with that input channel first. A gap is closed up."""
        pieces = []
        for item in items:
            if isinstance(item, Captured):
                self._hold(item, channel)
            else:
                pieces.append((self._microphone(item.sample, item.audio.shape[1]), item.audio))
        if not pieces:
            return None
        pieces = [piece for piece in pieces if len(piece[1]) == len(pieces[-1][1])]  # a reload
        microphone, streams = (np.hstack(side) for side in zip(*pieces, strict=True))
        return np.vstack([microphone, streams])

    def _hold(self, item: Captured, channel: int) -> None:
        if not self._resampler or item.position != self._expected:
            self._cleaner = Cleaner([0], item.rate)
            self._resampler = Resampler(1, item.rate, self._rate)
            self._held, self._start = self._held[:0], round(item.position * self._rate / item.rate)
        self._expected = item.position + len(item.samples)
        [samples] = self._resampler.process(self._cleaner.process(item.samples.take([channel], 1)))
        self._held = np.concatenate([self._held, samples])
        self._drop_before(self._start + len(self._held) - HELD_S * self._rate)

    def _microphone(self, sample: int, length: int) -> Real:
        """Silence stands in for what was captured before the page opened."""
        self._drop_before(sample)
        samples = np.zeros(length, np.float32)
        known = samples[max(0, self._start - sample) :][: len(self._held)]
        known[:] = self._held[: len(known)]
        return samples

    def _drop_before(self, sample: int) -> None:
        count = min(max(0, sample - self._start), len(self._held))
        self._held, self._start = self._held[count:], self._start + count
