"""From what the user gives to what the engine works on: put on one clock and in order, cleaned,
resampled and judged."""

import numpy as np

from streambss.audio.clocks.correction import Jump, Synchroniser
from streambss.audio.health import Cleaner, Health
from streambss.audio.loopback import LoopbackSearch
from streambss.audio.recording import Clock
from streambss.dsp import Real
from streambss.dsp.resample import Resampler
from streambss.live.timing import STEP_MS
from streambss.live.wiring import Wiring
from streambss.tracking.snapshot import News

RETOLD_PPM, RETOLD_SPELLS = 0.5, 50  # the least change and time for a drift to be announced again


class Intake:
    def __init__(self, wiring: Wiring, channels: int, rate: int, synchronise: bool = True) -> None:
        self._wiring, self._rate = wiring, rate
        self._spell = np.zeros((rate * STEP_MS // 1000, channels), np.float32)
        self.room = len(self._spell)  # the most samples that the next call may bring
        self.order = wiring.channels  # where the engine's channels are in the input
        self.rotation = 0  # as the learner has asked for
        self.shift = 0  # as is in force, for the loopbacks may know better
        self.absent: set[int] = set()
        self.health = Health(channels, wiring.microphones)
        self.news: list[News] = []  # for the caller to take
        self._faults: dict[int, str] = {}  # as last announced
        self._clocks: list[Clock] = []  # the same
        self._spells = self._told = 0
        self._synchroniser = (
            Synchroniser(channels, wiring.microphones, rate, self.room) if synchronise else None
        )
        self.restart()
        # Silence that goes before the input, so that its blocks end where the engine's do.
        whole = rate % wiring.rate == 0
        self.lead_in = round(self.resampler.lookahead_s * wiring.rate) if whole else 0

    @property
    def usable(self) -> tuple[int, ...]:
        """The microphones to separate with, as the engine numbers them."""
        return tuple(sorted(self.order.index(channel) for channel in self.health.usable))

    @property
    def jump(self) -> Jump | None:
        """The latest of a second clock's channels, which outdates what was learnt before."""
        return self._synchroniser.jump if self._synchroniser else None

    def restart(self) -> None:
        """What comes next does not continue what came before."""
        self._cleaner = Cleaner(self.order, self._rate)
        self.resampler = Resampler(len(self.order), self._rate, self._wiring.rate)
        self._search = self._wiring.loopback_search(self._spell.shape[1], self._rate)
        self._settled = False  # whether the loopbacks have shown the order
        if self._synchroniser:
            self._synchroniser.clocks.restart()

    def rotate(self, rotation: int) -> None:
        by, self.rotation = rotation - self.rotation, rotation
        if not self._settled:
            self._shift(self.shift + by)

    def do_without(self, absent: set[int]) -> None:
        """These channels have no input for now. The others are judged afresh."""
        microphones = self.order[: len(self._wiring.microphones)]
        present = [channel for channel in microphones if channel not in absent]
        self.absent, self.health = absent, Health(self._spell.shape[1], present or microphones)

    def process(self, samples: Real, judged: Real | None = None) -> Real:
        """(samples, input channels) to the engine's (channels, samples). If they were
        interpolated, `judged` has the device's own values."""
        self._spell[-self.room : len(samples) - self.room or None] = (
            samples if judged is None else judged
        )
        self.room -= len(samples)
        if self._synchroniser:
            samples = self._synchroniser.process(samples)
        if not self.room:
            self._end_spell(self._spell.T)
        if self.health.faults is not self._faults:
            self._announce_faults()
        return self.resampler.process(
            self._cleaner.process(np.require(samples, np.float32, ["C", "W"]))
        )

    def _end_spell(self, spell: Real) -> None:
        self.room, self._spells = len(self._spell), self._spells + 1
        if self._synchroniser:
            spell = self._synchroniser.end_spell(spell)
            if self._synchroniser.clocks.several:
                self._announce_clocks(self._synchroniser.clocks.others)
        if self._search and not self._settled:
            self._find_loopbacks(self._search, spell)
        self.health.judge(spell)

    def _find_loopbacks(self, search: LoopbackSearch, spell: Real) -> None:
        if (shift := search.hear(spell)) is not None:
            self._settled = True
            if by := (shift - self.shift) % len(self._wiring.rotations):
                self.news.append(("channels_rotated", {"by": by}))
                self._shift(shift)

    def _shift(self, shift: int) -> None:
        self.shift, self.order = shift, self._wiring.rotated(shift)
        self._cleaner.reorder(self.order)
        self.do_without(self.absent)

    def _announce_clocks(self, clocks: list[Clock]) -> None:
        same = [clock.channels for clock in clocks] == [clock.channels for clock in self._clocks]
        if not same or (
            self._spells > self._told + RETOLD_SPELLS
            and any(
                abs(a.ppm - b.ppm) > RETOLD_PPM for a, b in zip(clocks, self._clocks, strict=True)
            )
        ):
            self._clocks, self._told = clocks, self._spells
            self.news.append(("clock_drift", {"clocks": [clock._asdict() for clock in clocks]}))

    def _announce_faults(self) -> None:
        before, self._faults = self._faults, self.health.faults
        for channel in sorted(before.keys() ^ self._faults.keys()):
            if fault := self._faults.get(channel):
                self.news.append(("channel_fault", {"channel": channel, "fault": fault}))
            else:
                self.news.append(("channel_ok", {"channel": channel}))
