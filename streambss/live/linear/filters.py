"""The separating filter: when to fit its stages, on what, and their product as one FIR."""

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import Real
from streambss.dsp.fir import Fir
from streambss.live.canceller import Canceller
from streambss.live.layout import Layout
from streambss.live.linear.demixer import REFERENCE, Demixer
from streambss.live.linear.dereverberator import Dereverberator
from streambss.live.linear.schedule import Schedule
from streambss.live.linear.stretch import Stretch
from streambss.live.talkers.talker import Talker
from streambss.live.timing import Timing
from streambss.live.wiring import Wiring
from streambss.models.signature import Echo

HELD_STEPS = 8  # are kept out of memory, since a newcomer may yet be found in them
LONGEST_STEPS, SAMPLE_STEPS = 48, 24  # that one fit takes in, when it is eager and otherwise
DEREVERB_AFTER_S = 1.5  # of speech; with less, caution leaves hardly any filter
# After this much of a lone talker's speech, their filter is half microphone and half learnt:
TRUST_S = 1.0, 3.0  # as the gate sees it, and as it is heard
PROVEN_S = 20.0


class Filters:
    analysis: Fir  # what the stages have learnt
    live: Fir  # the same with the layout's other outputs, and no more daring than is wise

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self._channels = ring, timing, len(wiring.channels)
        mics, playback = len(wiring.microphones), len(wiring.playback)
        self.microphones = list(range(mics))  # those in use; the first is the reference
        self.canceller = Canceller(ring, timing, mics, playback) if playback else None
        self.dereverberator = Dereverberator(mics, timing.rate) if dereverb else None
        self.demixer = Demixer(mics, timing.rate)
        self.layout = Layout(wiring.streams, bool(playback))
        self.lag = self.canceller.lead if self.canceller else 0  # of `listen`
        self._start = 0  # of the input that is not in the demixer's memory yet
        self._seen = 0  # the same for the dereverberator, which takes everything at once
        self._schedule = Schedule(wiring)
        self._compose()
        self._design()

    @property
    def stages(self) -> dict[str, Canceller | Dereverberator | Demixer]:
        stages = {"echo": self.canceller, "wpe": self.dereverberator, "demixer": self.demixer}
        return {name: stage for name, stage in stages.items() if stage}

    def listen(self, start: int, end: int) -> tuple[Real, Echo | None]:
        """The microphones without their echo, and that echo."""
        signals = self._ring.read(start - self.lag, end - self.lag)[self.microphones]
        if not self.canceller:
            return signals, None
        if self.canceller.follow(end):
            self._compose()
            self._design()
        echo = self.canceller.echo.read(self._ring.read, start - self.lag, end - self.lag)
        echo = echo[self.microphones]
        return signals - echo, Echo(echo, self.canceller.miss)

    def echo_escaped(self, end: int, now: bool = False) -> bool:
        """Whether the latest sound is echo by a changed path. If so, that path is learnt.
        Unless it must be known `now`, this is looked into only every so often."""
        escaped = self.canceller is not None and self.canceller.relearn_if_stale(end, now)
        if escaped:
            self._compose()
            self._design()
            self.restart(end)
        return escaped

    def restart(self, start: int) -> None:
        """The input before `start` is not to be learnt from."""
        self._start, self._seen = start, min(self._seen, start)

    def resume(self, talkers: list[Talker], layout: Layout, microphones: list[int]) -> None:
        """Carry on from stages that were filled in from a saved state."""
        self.layout, self.microphones = layout, microphones
        self._schedule.arrange(talkers)
        self._schedule.done(refit=True)
        if self.canceller:
            self.canceller.respond()
        self._compose()
        self._design()

    def regroup(self, microphones: list[int], origins: list[int], start: int) -> None:
        self.microphones = microphones
        if self.dereverberator:
            self.dereverberator.regroup(origins)
        self.demixer.regroup(origins)
        self._schedule.start_again()
        self._compose()
        self._design()
        self.restart(start)

    def update(
        self,
        talkers: list[Talker],
        layout: Layout,
        end: int,
        surprised: bool = False,
        misses: tuple[float, float] = (0, 0),
    ) -> None:
        """Fit the stages if there is enough new to learn from."""
        schedule, changed, self.layout = self._schedule, layout != self.layout, layout
        if talkers != schedule.talkers:
            changed = True
            schedule.arrange(talkers)
            self.demixer.arrange(list(talkers))
            if self.dereverberator:
                self.dereverberator.memory.keep(list(talkers))
                self._compose()
        schedule.advance(surprised, misses)
        urgent, due = changed or schedule.new_turn, schedule.fit_due
        most = LONGEST_STEPS if schedule.eager else SAMPLE_STEPS
        full = end - self._start >= most * self._timing.step
        if urgent or due or (full and (schedule.eager or schedule.refit_owed)):
            stretch = self._unlearnt(talkers, end, most)
            if stretch.heard.any() and (
                urgent or len(stretch) == most or (due and stretch.telling)
            ):
                self._fit(stretch)
                changed = True
        if changed:
            self._design()

    def _unlearnt(self, talkers: list[Talker], end: int, most: int) -> Stretch:
        """The steps that are not in the demixer's memory, less the silence that leads them."""
        step = self._timing.step
        steps = min(max(0, end - self._start) // step, most)
        heard = np.array([talker.heard(LONGEST_STEPS) for talker in talkers], bool)
        heard = heard.reshape(-1, LONGEST_STEPS)[:, LONGEST_STEPS - steps :]
        silence = int(np.append(heard.any(axis=0), True).argmax())
        stretch = Stretch(self._ring, end - steps * step, step, talkers, heard)
        stretch = stretch[max(0, min(silence - 2, steps - HELD_STEPS)) :]
        self._start = max(self._start, stretch.start)
        return stretch

    def _fit(self, stretch: Stretch) -> None:
        held = HELD_STEPS  # or, for someone young, all their speech
        for talker, heard in zip(stretch.talkers, stretch.heard, strict=True):
            if talker.speech_s < self._schedule.pace.held_s and heard[-HELD_STEPS:].any():
                since = len(stretch) - int(heard.argmax()) + 2
                held = max(held, min(since, LONGEST_STEPS - HELD_STEPS))

        unseen = stretch[max(0, self._seen - stretch.start) // stretch.step :]
        heard_s = sum(talker.speech_s for talker in stretch.talkers)
        if self.dereverberator and unseen.heard.any() and heard_s > DEREVERB_AFTER_S:
            self.dereverberator.learn(unseen, self._clean)
            self._seen = stretch.end
            self._compose()
        refit = self._schedule.refit_due and stretch.telling
        settled = max(0, len(stretch) - held)
        self.demixer.learn(stretch, settled, self._dry, refit)
        self._start = stretch[settled:].start
        self._schedule.done(refit)

    def _compose(self) -> None:
        """The filters from the ring to the dereverberator's input, and to the demixer's."""
        self._clean = Fir(np.eye(self._channels, dtype=np.float32)[:, self.microphones, None])
        if self.canceller:
            taps = -self.canceller.echo.cut(0, self._timing.taps).taps[:, self.microphones]
            taps[..., :1] += self._clean.taps
            self._clean = Fir(taps)
        self._dry = self._clean
        if self.dereverberator and self.dereverberator.memory.sums:
            self._dry = self._clean.then(self.dereverberator.response()).cut(0, self._timing.taps)

    def _design(self) -> None:
        lead, length, layout = self._timing.lead, self._timing.taps, self.layout
        beams = self._dry.then(self.demixer.response(layout, lead)).cut(lead, length).taps
        self.analysis, taps = (
            Fir(beams, lead),
            np.zeros((len(beams), layout.signals, length), np.float32),
        )
        taps[:, : beams.shape[1]] = beams
        if self.canceller:
            taps[:, -2] = self.canceller.echo.cut(lead, length).taps[:, self.microphones[0]]
        if (
            len(talkers := self._schedule.talkers) == 1
            and (heard_s := talkers[0].speech_s) < PROVEN_S
        ):
            # The first filters fit the little they have heard too well, and distort what follows.
            gate, ear = (1 / (1 + (heard_s / half_s) ** 2) for half_s in TRUST_S)
            stream = layout.talkers[0]
            towards = self._clean.cut(lead, length).taps[:, REFERENCE] - taps[:, stream]
            taps[:, stream] += gate * towards
            taps[:, layout.remainder] *= 1 - gate
            taps[:, -1] = (ear - gate) * towards
        if len(layout.talkers) > len(self.microphones):  # too few are left to tell them apart
            taps[:, : layout.streams + 1] = 0
            stream = layout.remainder % layout.streams
            taps[:, stream] = self._clean.cut(lead, length).taps[:, REFERENCE]
        needed = np.flatnonzero(taps.any(axis=(0, 2))).max(initial=0) + 1  # the rest cost nothing
        self.live = Fir(taps[:, :needed], lead)
