"""All that has been learnt about the room, and the order in which its parts learn."""

import numpy as np

from streambss.audio.ring import Ring
from streambss.live.canceller import Canceller
from streambss.live.layout import Layout
from streambss.live.masks.front import Front, frames_at
from streambss.live.masks.masker import Masker
from streambss.live.masks.mixture import STRIDE_S, Mixture
from streambss.live.masks.poll import Poll, Spot
from streambss.live.masks.reverberation import Reverberation
from streambss.live.talkers.roster import Roster
from streambss.live.talkers.talker import STEP_S
from streambss.live.timing import Timing
from streambss.live.wiring import Wiring
from streambss.models.bearings import direct_shapes
from streambss.models.direction import direction

LOCATING_BINS, LOCATING_STEPS = 65, 10  # of the direct sound; between renewals of a direction


class MaskModel:
    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self.wiring, self._dereverb = ring, timing, wiring, dereverb
        mics, self._stft = len(wiring.microphones), frames_at(timing.rate)
        self.poll = Poll(mics, timing.rate)
        self.roster = Roster(self.poll, wiring)
        playback = len(wiring.playback)
        self._canceller = Canceller(ring, timing, mics, playback) if playback else None
        self._echo_lead = timing.lead + timing.block - self._stft.size
        self.use(list(range(mics)))

    def use(self, microphones: list[int]) -> None:
        """Work with these from now on. Of the talkers, only the bearings are kept."""
        self.microphones, count = microphones, len(microphones)
        self.poll.use(microphones)
        self.mixture = Mixture(count, self._stft.bins, self._timing.rate)
        self._reverberation = Reverberation(self._stft, count) if self._dereverb else None
        self._unlearnt = 0  # steps since WPE began to wait
        for spot in self.poll.places:
            spot.settled = spot.settled[:0]
        self.announce()

    def announce(self) -> None:
        """The talkers join, unless one microphone is all there is to tell them apart by."""
        if len(self.microphones) > 1:
            self.roster.announce()
        else:
            self.roster.news = self.roster.dismiss("one_microphone")
        self.publish()

    def learn(self, end: int) -> None:
        """From the step that ends there. A lone microphone can only be passed on."""
        changed = bool(self._canceller and self._canceller.follow(end))
        if len(self.microphones) > 1:
            changed |= self._learn(end - self._echo_lead - self._timing.step, end - self._echo_lead)
        if changed:
            self.publish()

    def publish(self) -> None:
        """Make the `masker` from what is known now."""
        front, rate, layout = self._front(), self._timing.rate, self.roster.layout
        spots, mics = self.poll.places, self.microphones
        if len(mics) < 2:
            layout, spots = Layout(layout.streams, layout.echo), []
        streams = {talker.place: talker.stream or 0 for talker in self.roster.seated}
        self.masker = Masker(
            front,
            rate,
            layout,
            self.mixture.shapes(spots, self.poll.known) if spots else None,
            tuple(mics.index(spot.ear) if spot.ear in mics else 0 for spot in spots),
            tuple(streams.get(spot, layout.remainder) for spot in spots),
        )

    def locate(self) -> None:
        if (positions := self.wiring.array.positions_m) is None:
            return
        hertz = np.linspace(0, self._timing.rate / 2, LOCATING_BINS)
        shapes = direct_shapes(self.poll.known, LOCATING_BINS)
        for talker, shape in zip(self.roster.talkers, shapes, strict=True):
            if (
                not 0
                <= talker.speech_s - talker.located_s
                < LOCATING_STEPS * STEP_S * talker.joined
            ):
                talker.located_s = talker.speech_s
                talker.direction = direction(shape, hertz, [positions[m] for m in self.microphones])

    def _learn(self, start: int, end: int) -> bool:
        poll, roster, front, read = self.poll, self.roster, self._front(), self._ring.read
        before = roster.layout, list[Spot](poll.places)
        signals, echo = front.signals(read, start - poll.voter.stft.overlap, end)
        if self._canceller and echo is not None:
            echo *= np.float32(self._canceller.miss**0.5)
        voted = poll.hear(signals, echo)
        if voted and (bearing := poll.search()) is not None:
            if self._canceller and self._canceller.relearn_if_stale(end):
                poll.use(self.microphones)  # the votes were the loudspeaker's
            else:
                roster.admit(poll.admit(bearing))
        self.locate()
        roster.advance()
        stride = self._timing.samples(1000 * STRIDE_S) // self._stft.hop
        dry = front.dry(front.wet(read, start, end))[stride - 1 :: stride]
        changed = self.mixture.learn(dry, poll.places, poll.known)
        self._unlearnt += voted or self._unlearnt > 0
        if self._reverberation and self._unlearnt * STEP_S >= self._reverberation.wait_s:
            self._reverberation.learn(front.wet(read, end - self._unlearnt * (end - start), end))
            self._unlearnt, changed = 0, True
        return changed or before != (roster.layout, poll.places)

    def _front(self) -> Front:
        lead, length = self._echo_lead, self._echo_lead + self._timing.taps
        echo = self._canceller.echo.cut(lead, length) if self._canceller else None
        late = self._reverberation.late if self._reverberation else None
        return Front(self._stft, self.microphones, echo, late)
