"""The masks mode: a round of EM at every step, and a new masker from it."""

from dataclasses import replace

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import Real
from streambss.live.front import Front
from streambss.live.layout import Layout
from streambss.live.masks.masker import Analysis, Masker
from streambss.live.masks.mixture import STRIDE_MS, Mixture
from streambss.live.segment import Segment
from streambss.live.source import STEP_S, Source, listen
from streambss.live.timing import Timing
from streambss.live.wiring import Wiring
from streambss.models import bearings

GROWTH, WAITS_S = 0.25, (0.5, 1.5)  # WPE learns again after this much more speech


class Masks:
    reader: Masker

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, front: Front) -> None:
        self._ring, self._timing, self._front = ring, timing, front
        self._layout = Layout(wiring.streams, bool(wiring.playback))
        self.sources: list[Source] = []
        self._published: object = None  # what `reader` was made from
        self._mixture = Mixture(len(front.microphones), timing.rate)

    @property
    def separates(self) -> bool:
        return len(self._front.microphones) > 1

    @property
    def stages(self) -> dict[str, Mixture]:
        return {"shape": self._mixture}

    def softness(self, source: Source) -> float:
        """Masks turn down what lies between syllables by themselves."""
        return 0.0

    def filter(self) -> Masker:
        return self.reader

    def restart(self, start: int) -> None:
        """The input before `start` is not to be learnt from."""
        self._front.seen = start

    def resume(self, sources: list[Source], microphones: list[int]) -> None:
        """Make room in the stages for a saved state."""
        self.use(tuple(microphones), 0, 0)
        self.sources = sources

    def use(self, usable: tuple[int, ...], start: int, resumed: int) -> None:
        """Work with these microphones from `start` on. The masks begin again, from the places."""
        self._front.use(list(usable))
        self._mixture, self._published = Mixture(len(usable), self._timing.rate), None
        self.restart(start)

    def learn(self, sources: list[Source], end: int) -> None:
        front, changed = self._front, False
        if sources != self.sources:
            self.sources = sources
            self._mixture.memory.keep(sources)
            front.keep(sources)
        if self.separates and end > front.seen:
            end -= self._analysis().echo_lead
            changed = self._dereverberate(end)
            spectra = self._analysis().dry(self._ring.read, end - self._timing.step, end, STRIDE_MS)
            changed |= self._mixture.learn(spectra, sources, self._bearings())
        if changed or self._published != (front.clean, [source.stream for source in sources]):
            self._publish()

    def _dereverberate(self, end: int) -> bool:
        front, step = self._front, self._timing.step
        if not front.dereverberator:
            return False
        wait_s = np.clip(GROWTH * front.dereverberator.memory.seconds, *WAITS_S)
        if end - front.seen < (steps := round(wait_s / STEP_S)) * step:
            return False
        return front.learn(Segment.latest(self._ring, end, step, self.sources, steps))

    def _analysis(self) -> Analysis:
        front, timing = self._front, self._timing
        late = front.dereverberator.late if front.dereverberator else None
        return Analysis.of(timing, front.microphones, front.canceller, late)

    def _bearings(self) -> Real:
        microphones = self._front.microphones
        places = np.array([s.talker.place[:, microphones] for s in self.sources], np.float32)
        close = np.array([source.talker.close for source in self.sources], bool)
        return bearings.from_places(
            places.reshape(-1, 2, len(microphones)), self._timing.rate, close
        )

    def _publish(self) -> None:
        streams, known = [source.stream for source in self.sources], self._bearings()
        self._published = self._front.clean, streams
        self.reader = Masker(self._analysis(), self._timing.rate, self._layout)
        if streams and self.separates:
            microphones = self._front.microphones
            for source, bearing in zip(self.sources, known, strict=True):
                if source.microphone is None and not source.talker.close:
                    source.microphone = microphones[bearings.nearest(bearing)]
            ears, rest = listen(self.sources, microphones)
            plain = [source.plain * source.talker.close for source in self.sources]
            shapes = self._mixture.shapes(self.sources, known)
            self.reader = replace(
                self.reader, shapes=shapes, ears=ears, outputs=streams, plain=plain, rest=rest
            )
