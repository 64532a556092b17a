"""From what the user gives to what the engine works on: chosen, cleaned, resampled, judged."""

import numpy as np

from streambss.audio.health import Cleaner, Health
from streambss.dsp import Real
from streambss.dsp.resample import Resampler
from streambss.live.timing import STEP_MS
from streambss.live.wiring import Wiring
from streambss.tracking.snapshot import News


class Intake:
    def __init__(self, wiring: Wiring, channels: int, rate: int) -> None:
        self._wiring, self._rate = wiring, rate
        self._spell = np.zeros((rate * STEP_MS // 1000, channels), np.float32)
        self.room = len(self._spell)  # the most samples that the next call may bring
        self._order, self.rotation = wiring.channels, 0
        self.health = Health(channels, wiring.microphones)
        self.news: list[News] = []  # for the caller to take
        self._faults: dict[int, str] = {}  # as last announced
        self.restart()
        # Silence that goes before the input, so that its blocks end where the engine's do.
        whole = rate % wiring.rate == 0
        self.lead_in = round(self.resampler.lookahead_s * wiring.rate) if whole else 0

    @property
    def usable(self) -> tuple[int, ...]:
        """The microphones to separate with, as the engine numbers them."""
        return tuple(sorted(self._order.index(channel) for channel in self.health.usable))

    def restart(self) -> None:
        """What comes next does not continue what came before."""
        self._cleaner = Cleaner(self._order, self._rate)
        self.resampler = Resampler(len(self._order), self._rate, self._wiring.rate)

    def rotate(self, rotation: int) -> None:
        self.rotation, self._order = rotation, self._wiring.rotated(rotation)
        self._cleaner.channels[:] = self._order
        self.health = Health(self._spell.shape[1], self._order[: len(self._wiring.microphones)])

    def process(self, samples: Real) -> Real:
        """(samples, input channels) to the engine's (channels, samples)."""
        raw = self._spell[-self.room : len(samples) - self.room or None]
        raw[:] = samples
        self.room -= len(samples)
        if not self.room:
            self.health.judge(self._spell.T)
            self.room = len(self._spell)
        if self.health.faults is not self._faults:
            self._announce_faults()
        return self.resampler.process(self._cleaner.process(raw))

    def _announce_faults(self) -> None:
        before, self._faults = self._faults, self.health.faults
        for channel in sorted(before.keys() ^ self._faults.keys()):
            if fault := self._faults.get(channel):
                self.news.append(("channel_fault", {"channel": channel, "fault": fault}))
            else:
                self.news.append(("channel_ok", {"channel": channel}))
