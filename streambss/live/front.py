"""The front end of both modes: the microphones in use, less their echo and late reverberation."""

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import Real
from streambss.dsp.fir import Fir
from streambss.live.canceller import Canceller
from streambss.live.dereverberator import Dereverberator
from streambss.live.segment import Segment
from streambss.live.source import Source
from streambss.live.timing import Timing
from streambss.live.wiring import Wiring

DEREVERB_AFTER_S = 1.5  # of speech; with less, caution leaves hardly any filter


class Front:
    clean: Fir  # from the ring to the microphones without their echo
    _dry: Fir | None  # made when it is asked for

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self._channels = ring, timing, len(wiring.channels)
        mics, playback = len(wiring.microphones), len(wiring.playback)
        self.microphones = list(range(mics))  # those in use; the first is the reference
        self.canceller = Canceller(ring, timing, mics, playback) if playback else None
        self.dereverberator = (
            Dereverberator(mics, timing.rate, wiring.by_masks) if dereverb else None
        )
        self.seen = 0  # the end of the input that the dereverberator has learnt from
        self.compose()

    @property
    def dry(self) -> Fir:
        """From the ring to the end of the front. It is the same object until something changes."""
        if self._dry is None:
            self._dry = self.clean
            if self.dereverberator and self.dereverberator.memory.sums:
                response = self.dereverberator.response()
                self._dry = self.clean.then(response).cut(0, self._timing.taps)
        return self._dry

    def listen(self, start: int, end: int) -> tuple[Real, Real | None]:
        """The microphones without their echo, and a signal as loud as what may be left of that.
        With an echo they lag by the canceller's lead."""
        if not (canceller := self.canceller):
            return self._ring.read(start, end)[self.microphones], None
        if canceller.follow(end):
            self.compose()
        start, end = start - canceller.lead, end - canceller.lead
        echo = canceller.echo.read(self._ring.read, start, end)[self.microphones]
        signals = self._ring.read(start, end)[self.microphones] - echo
        return signals, echo * np.float32(canceller.miss**0.5)

    def echo_escaped(self, end: int, now: bool) -> bool:
        """Whether the latest sound is echo by a changed path. If so, that path is learnt.
        Unless it must be known `now`, this is looked into only every so often."""
        if escaped := self.canceller is not None and self.canceller.relearn_if_stale(end, now):
            self.compose()
        return escaped

    def learn(self, segment: Segment) -> bool:
        """The dereverberator takes what it has not seen of this. False if that was nothing."""
        unseen = segment[max(0, self.seen - segment.start) // segment.step :]
        heard_s = sum(source.speech_s for source in segment.sources)
        if not self.dereverberator or not unseen.heard.any() or heard_s <= DEREVERB_AFTER_S:
            return False
        self.dereverberator.learn(unseen, self.clean)
        self.seen, self._dry = segment.end, None
        return True

    def keep(self, sources: list[Source]) -> None:
        """What was learnt from anyone else is forgotten."""
        if self.dereverberator:
            self.dereverberator.memory.keep(sources)

    def use(self, microphones: list[int]) -> list[int]:
        """Go on with these. Returns each one's index among those before, or -1."""
        before, self.microphones = self.microphones, microphones
        origins = [before.index(m) if m in before else -1 for m in microphones]
        if self.dereverberator:
            self.dereverberator.regroup(origins)
        self.compose()
        return origins

    def compose(self) -> None:
        self._dry = None
        self.clean = Fir(np.eye(self._channels, dtype=np.float32)[:, self.microphones, None])
        if self.canceller:
            taps = -self.canceller.echo.cut(0, self._timing.taps).taps[:, self.microphones]
            taps[..., :1] += self.clean.taps
            self.clean = Fir(taps)
