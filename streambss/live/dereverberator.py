"""Block-online WPE: covariances accumulate, and the filter is solved afresh from them."""

import numpy as np

from streambss.dsp import Complex
from streambss.dsp.fir import Fir
from streambss.dsp.linalg import regrouped
from streambss.dsp.stft import Stft
from streambss.live.memory import Memory, Sum
from streambss.live.segment import Segment
from streambss.live.timing import FILTER_MS
from streambss.models.wpe import Predictor

# Half overlap and few taps cost a tenth of the usual sizes. Their aliasing never reaches the
# output, because only the filter's time-invariant part is applied.
FRAME_MS, HOP_MS, TAPER = 96, 48, 1.4
UNKNOWNS = 24  # per bin and microphone predicted; sets the number of taps
FEWEST_TAPS, MOST_TAPS = 2, 5
# Masks apply it in their own frames, where there is room for the sizes that suit recordings.
MASKS_FRAME_MS, MASKS_HOP_MS, MASKS_DELAY, MASKS_UNKNOWNS = 64, 16, 2, 40
MASKS_TUNING = 3, 1e-3, 0.03, 0.5  # see `Predictor`
MEMORY_S = 20.0
RESTING = 0.2  # the filter cannot suit everyone, so it favours who is talking
OTHERS_WORTH = 0.1  # of what is remembered, as evidence about a newcomer

Late = tuple[Predictor, Complex]  # and its filters


class Dereverberator:
    def __init__(self, mics: int, rate: int, by_masks: bool) -> None:
        if by_masks:
            lags = range(MASKS_DELAY, MASKS_DELAY + round(MASKS_UNKNOWNS / mics))
            stft = Stft.of(rate, MASKS_FRAME_MS, MASKS_HOP_MS)
            self._predictor = Predictor(stft, lags, *MASKS_TUNING)
        else:
            lags = range(1, 1 + min(max(round(UNKNOWNS / mics), FEWEST_TAPS), MOST_TAPS))
            stft = Stft.of(rate, FRAME_MS, HOP_MS, TAPER)
            self._predictor = Predictor(stft, lags)
        self.arrays: dict[str, Complex] = {
            "wpe": np.zeros((len(lags) * mics, mics, stft.bins), np.complex64)
        }
        self._length, self._frames_per_s = rate * FILTER_MS // 1000, rate / stft.hop
        self.memory = Memory(MEMORY_S)

    @property
    def late(self) -> Late:
        return self._predictor, self.arrays["wpe"]

    def empty_sum(self) -> Complex:
        unknowns, mics, bins = self.arrays["wpe"].shape
        return np.zeros((unknowns + mics, unknowns + mics, bins), np.complex64)

    def learn(self, segment: Segment, before: Fir) -> None:
        predictor, stft, depth = self._predictor, self._predictor.stft, self._predictor.lags[-1]
        spectra = stft.analyse(segment.signals(before, stft.overlap + depth * stft.hop))
        sums = predictor.own_statistics(spectra, self.arrays["wpe"])
        self.memory.add(Sum(sums, segment.seconds), segment.shares)
        total = self.memory.total({t: RESTING for t in segment.sources if t.resting}, sums)
        seconds = self.memory.seconds
        self._solve(total, min(seconds, segment.youngest_s + OTHERS_WORTH * seconds))

    def regroup(self, origins: list[int]) -> None:
        mics, taps = self.arrays["wpe"].shape[1], len(self._predictor.lags)
        rows = [tap * mics + m if m >= 0 else -1 for tap in range(taps + 1) for m in origins]
        self.memory.change(lambda matrices: regrouped(matrices, rows))
        shape = taps * len(origins), len(origins), self._predictor.stft.bins
        self.arrays["wpe"] = np.zeros(shape, np.complex64)
        if (total := self.memory.total()).seconds:
            self._solve(total, total.seconds)

    def response(self) -> Fir:
        late = self._predictor.response(self.arrays["wpe"])
        taps = -late.cut(0, self._length).taps
        taps[..., 0] += np.eye(len(taps), dtype=np.float32)
        return Fir(taps)

    def _solve(self, total: Sum, evidence_s: float) -> None:
        unknowns, frames = len(self.arrays["wpe"]), evidence_s * self._frames_per_s
        self.arrays["wpe"] = self._predictor.solve(total.matrices, unknowns, frames)
