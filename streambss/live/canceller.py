"""The echo of the playback channels, predicted by the same weighted least squares as WPE."""

import sys

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import TINY, Complex
from streambss.dsp.fir import Fir
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import power, solve
from streambss.dsp.stft import Stft
from streambss.live.memory import Memory, Sum
from streambss.live.timing import STEP_MS, Timing
from streambss.models.wpe import Predictor

FRAME_MS, HOP_MS = 96, 24
LEAD_MS = 48  # by which the playback may come after its own echo
TAPS = 16  # frames, which span that lead and the filter's length
MEMORY_S = 20.0  # of playback
GROWTH, LONGEST_WAIT_S = 0.25, 6.0  # fit again after this much more playback
LONGEST_STEPS = 16  # the latest, of those since the last fit
YOUNG_STEPS = 16  # are learnt again by each fit, with the better weights of a better filter
AUDIBLE = 1e-4  # of the loudest playback lately
PRIOR_ROUNDS = 2
OVERCOUNT = 2.0  # overlapping frames hold the same evidence this many times
MISS = 0.002  # the share of the echo that is left,
EARLY_MISS_S = 1.0  # and the playback after which it is still twice that
CHECKED_STEPS = 8
STALE = 0.35  # the coherence of what is left with the echo, when the echo's path has changed


class Canceller:
    """Works on all the microphones, whichever are in use, so that none starts from nothing."""

    def __init__(self, ring: Ring, timing: Timing, mics: int, playback: int) -> None:
        self._ring, self._timing, self._mics = ring, timing, mics
        self._predictor = Predictor(Stft.of(timing.rate, FRAME_MS, HOP_MS), range(TAPS))
        self.lead = timing.samples(LEAD_MS)
        shape = TAPS * playback, mics, self._predictor.stft.bins
        self.arrays: dict[str, Complex] = {"echo": np.zeros(shape, np.complex64)}
        self.memory = Memory(MEMORY_S)
        self._waiting, self._loudest = 0, 0.0  # steps of playback not yet learnt from
        self._began = self._checked = -sys.maxsize  # where its memory starts; the last check
        self.respond()

    @property
    def miss(self) -> float:
        """The share of the echo that cancelling is likely to leave."""
        return MISS * (1 + (EARLY_MISS_S / (self.memory.seconds + 0.1)) ** 2)

    def empty_sum(self) -> Complex:
        unknowns, mics, bins = self.arrays["echo"].shape
        return np.zeros((unknowns + mics, unknowns + mics, bins), np.complex64)

    def follow(self, end: int) -> bool:
        """Take in one more step. True if there is a new `echo`."""
        step = self._timing.step
        level = float(np.square(self._ring.read(end - step, end)[self._mics :]).mean())
        self._loudest = max(0.99 * self._loudest, level)
        self._waiting += self._waiting > 0 or level > AUDIBLE * self._loudest + TINY
        wait_s = min(GROWTH * self.memory.seconds, LONGEST_WAIT_S)
        if not self._waiting or self._waiting * STEP_MS / 1000 < wait_s:
            return False
        if not self.memory.sums:
            self._began = end - self._waiting * step
        if (steps := (end - self._began) // step) <= YOUNG_STEPS:
            for _ in range(2):
                self.memory.keep([])
                self._learn(end, steps)
        else:
            self._learn(end, min(self._waiting, LONGEST_STEPS))
        return True

    def relearn_if_stale(self, end: int, now: bool = True) -> bool:
        """If what is left still follows the playback, its path has changed: start again."""
        wait = 0 if now else min(CHECKED_STEPS, int(self.memory.seconds)) * self._timing.step
        if end <= self._checked + wait:
            return False
        self._checked, stacked = end, self._stack(end, CHECKED_STEPS // 2)
        left = self._predictor.errors(stacked, self.arrays["echo"])
        echo = stacked[:, -self._mics :] - left
        shared = power(smooth((left * echo.conj()).sum(axis=0), 3))
        following = shared / (smooth(power(echo).sum(axis=0), 3) + TINY)
        if following.sum() <= STALE * power(left).sum():
            return False
        self.memory.keep([])
        self._waiting = CHECKED_STEPS // 2 - 1
        self.follow(end)
        return True

    def respond(self) -> None:
        """Make `echo`, the filter from all channels to each microphone's echo."""
        response = self._predictor.response(self.arrays["echo"])
        length = self.lead + self._timing.taps
        taps = Fir(response.taps, response.lead + self.lead).cut(self.lead, length).taps
        self.echo = Fir(np.pad(taps, ((self._mics, 0), (0, 0), (0, 0))), self.lead)

    def _stack(self, end: int, steps: int) -> Complex:
        stft = self._predictor.stft
        start = end - steps * self._timing.step - stft.overlap - (TAPS - 1) * stft.hop
        signals = self._ring.read(start - self.lead, end)
        played, heard = signals[self._mics :, self.lead :], signals[: self._mics, : -self.lead]
        return self._predictor.stack(stft.analyse(played), stft.analyse(heard))

    def _learn(self, end: int, steps: int) -> None:
        predictor, stacked = self._predictor, self._stack(end, steps)
        unknowns, part = len(self.arrays["echo"]), steps * STEP_MS / 1000
        weights = predictor.weights(predictor.errors(stacked, self.arrays["echo"]))
        self.memory.add(Sum(predictor.statistics(stacked, weights), part), {"playback": 1})
        total, diagonal = self.memory.total().matrices, np.arange(unknowns)
        evidence = np.diagonal(total).real.T + TINY
        played, heard = evidence[:unknowns], evidence[unknowns:]
        # A tap is expected to be as strong in one bin as it is in the others. That keeps it
        # modest in bins, and at delays, that the playback has hardly reached.
        expected, say = (
            np.full(unknowns, heard.mean() / played.mean()),
            played.clip(0, played.mean()),
        )
        for _ in range(PRIOR_ROUNDS):
            normal = total[:unknowns, :unknowns].copy()
            normal[diagonal, diagonal] += OVERCOUNT / (expected[:, None] + TINY)
            filters = solve(normal, total[:unknowns, unknowns:], 1e-5)
            expected = np.average(power(filters).mean(axis=1), axis=1, weights=say)
            expected += 1e-4 * expected.max()
        self.arrays["echo"], self._waiting = filters, 0
        self.respond()
