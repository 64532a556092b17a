"""The linear mode: when to fit the stages, on what, and their product as one FIR."""

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp.fir import Fir
from streambss.dsp.partitioned import Parts, partition
from streambss.live.front import Front
from streambss.live.layout import Layout
from streambss.live.linear.backup import SCANT_S, Backup
from streambss.live.linear.beams import Beams
from streambss.live.linear.demixer import Demixer
from streambss.live.linear.schedule import Schedule
from streambss.live.segment import Segment
from streambss.live.source import STEP_S, Source
from streambss.live.timing import Timing
from streambss.live.wiring import Wiring

HELD_STEPS = 8  # are kept out of memory, since a newcomer may yet be found in them
LONGEST_STEPS, SAMPLE_STEPS = 48, 24  # that one fit takes in, when it is eager and otherwise
CLEAN_STEPS = 24  # a microphone has been sound for longer than this when it returns
DEREVERB_MEMORY = 2.0  # times that of the demixer, which has fewer unknowns
YOUNG_S = 3.0  # of speech, before a filter rejects the others
TRUSTED = 0.9  # from here on the steered beam is left out


class Linear:
    analysis: Fir  # what the stages have learnt: an output for each source, and the residual
    reader: Fir  # the same in the layout's order

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, front: Front) -> None:
        self._ring, self._timing, self._front = ring, timing, front
        self._layout = Layout(wiring.streams, bool(wiring.playback))
        self._demixer = Demixer(front.microphones, timing.rate)
        self._schedule = Schedule(wiring)
        self._start = 0  # of the input that is not in the demixer's memory yet
        self._restarted = 0
        self._beams = Beams(ring, timing, front.microphones)
        self._steered: dict[Source, Fir] = {}
        self._backup: Backup | None = None  # while a microphone is out
        self._designed: Fir | None = None  # the front end when `_learnt` was made
        self._composed: object = None  # what `reader` was made from

    @property
    def sources(self) -> list[Source]:
        return self._schedule.sources

    @property
    def separates(self) -> bool:
        return len(self.sources) <= len(self._front.microphones)

    @property
    def stages(self) -> dict[str, Demixer]:
        return {"demixer": self._demixer}

    def softness(self, source: Source) -> float:
        """From 0 to 1: how much this talker's filter leaves behind, since it lags them or has yet
        to learn the others."""
        young = len(self.sources) > 1 and source.speech_s < YOUNG_S
        return 1.0 if young else self._schedule.lag

    def filter(self) -> Parts:
        return partition(self.reader.taps, self._timing.block)

    def restart(self, start: int) -> None:
        """The input before `start` is not to be learnt from."""
        self._start = self._restarted = self._front.seen = start

    def resume(self, sources: list[Source], microphones: list[int]) -> None:
        """Make room in the stages for a saved state."""
        self._regroup(microphones)
        self._arrange(sources)
        self._schedule.done(refit=True)

    def use(self, usable: tuple[int, ...], start: int, resumed: int) -> None:
        """Work with these microphones from `start` on, keeping what is known of those that stay.
        One that returns brings back what was known with it, and its latest, clean input."""
        front, backup, step = self._front, self._backup, self._timing.step
        if (memory := self._demixer.memory).seconds < SCANT_S:
            memory.sums = memory.everything()
        if not backup or not backup.suits(self._demixer, self.sources):
            backup = Backup(front.microphones, (front.dereverberator, self._demixer), self.sources)
        elif set(usable) & set(backup.microphones) - set(front.microphones):
            front.microphones = backup.microphones
            front.dereverberator, self._demixer = backup.stages()
            self._arrange(self.sources)
            if not front.canceller:  # which cannot go back
                clean = (start - max(self._restarted, resumed)) // step
                start -= step * min(max(clean, 0), CLEAN_STEPS)
        self._backup = backup if set(backup.microphones) - set(usable) else None
        kept = [m for m in front.microphones if m in usable]
        self._regroup(kept + sorted({*usable} - {*kept}))
        self._start = front.seen = start
        self._design()
        self._compose()

    def learn(self, sources: list[Source], end: int) -> None:
        """Fit the stages if there is enough new to learn from."""
        schedule, changed = self._schedule, sources != self.sources
        for gone in {*self.sources} - {*sources}:  # what they said is no longer anyone's
            since = end - round(gone.silent_s / STEP_S) * self._timing.step
            self._start, self._front.seen = max(self._start, since), max(self._front.seen, since)
        if changed:
            self._arrange(sources)
        schedule.advance()
        urgent, due = changed or schedule.new_turn, schedule.fit_due
        most = LONGEST_STEPS if schedule.eager else SAMPLE_STEPS
        full = end - self._start >= most * self._timing.step
        if urgent or due or (full and (schedule.eager or schedule.refit_owed)):
            segment = self._unlearnt(end, most)
            if segment.heard.any() and (
                urgent or len(segment) == most or (due and segment.telling)
            ):
                self._fit(segment)
                changed = True
        if changed or self._designed is not self._front.dry:
            self._design()
        if self._steer(end) or self._composed != (self._learnt, [s.stream for s in sources]):
            self._compose()

    def _arrange(self, sources: list[Source]) -> None:
        self._schedule.arrange(sources)
        self._demixer.arrange(sources)
        self._front.keep(sources)

    def _regroup(self, microphones: list[int]) -> None:
        self._demixer.regroup(microphones, self._front.use(microphones))
        self._schedule.start_again()
        self._beams, self._steered = Beams(self._ring, self._timing, microphones), {}

    def _unlearnt(self, end: int, most: int) -> Segment:
        """The steps that are not in the demixer's memory, less the silence that leads them."""
        steps = min(max(0, end - self._start) // self._timing.step, most)
        segment = Segment.latest(self._ring, end, self._timing.step, self.sources, steps)
        silence = int(np.append(segment.heard.any(axis=0), True).argmax())
        segment = segment[max(0, min(silence - 2, steps - HELD_STEPS)) :]
        self._start = max(self._start, segment.start)
        return segment

    def _fit(self, segment: Segment) -> None:
        held = HELD_STEPS  # or, for someone young, all their speech
        for source, heard in zip(segment.sources, segment.heard, strict=True):
            if source.speech_s < self._schedule.pace.held_s and heard[-HELD_STEPS:].any():
                since = len(segment) - int(heard.argmax()) + 2
                held = max(held, min(since, LONGEST_STEPS - HELD_STEPS))
        self._demixer.memory.span_s = self._schedule.memory_s
        if self._front.dereverberator:
            self._front.dereverberator.memory.span_s = DEREVERB_MEMORY * self._schedule.memory_s
        self._front.learn(segment)
        refit = self._schedule.refit_due and segment.telling
        settled = max(0, len(segment) - held)
        change = self._demixer.learn(segment, settled, self._front.dry, refit)
        self._start = segment[settled:].start
        self._schedule.done(refit, change)

    def _design(self) -> None:
        self._designed, self._learnt = self._front.dry, self._demixer.response(self._timing.lead)

    def _steer(self, end: int) -> bool:
        """Renew the beams of those who speak while they move. False if there are none."""
        each = zip(self.sources, self._demixer.references, strict=True)
        moving = {s: own for s, own in each if s.trust < TRUSTED and not s.talker.close}
        due = [source for source in moving if not source.silent_s or source not in self._steered]
        if due:
            self._beams.hear(end, self._front.dry)
        kept = {source: self._steered[source] for source in moving if source not in due}
        self._steered = kept | {source: self._beams.steer(source, moving[source]) for source in due}
        return bool(due)

    def _compose(self) -> None:
        lead, length, front = self._timing.lead, self._timing.taps, self._front
        streams, residual = [source.stream for source in self.sources], self._layout.residual
        self._composed = self._learnt, streams
        beams = self._learnt.cut(lead, lead + self._learnt.history + 1).taps
        for n, source in enumerate(self.sources):
            if beam := self._steered.get(source):
                steered = beam.cut(lead, beams.shape[2]).taps[:, 0]
                beams[:, n] += (1 - source.trust / TRUSTED) * (steered - beams[:, n])
        self.analysis = front.dry.then(Fir(beams, lead)).cut(lead, length)
        taps = np.zeros((len(self.analysis.taps), self._layout.signals, length), np.float32)
        clean = front.clean.cut(lead, length).taps
        microphone = clean[:, self._demixer.rest].sum(axis=1)
        if self.separates:
            taps[:, residual] = self.analysis.taps[:, -1]
            for n, (source, own) in enumerate(
                zip(self.sources, self._demixer.references, strict=True)
            ):
                output = self.analysis.taps[:, n]
                if plain := source.plain:
                    output = output + plain * (clean[:, own] - output)
                taps[:, residual if source.stream is None else source.stream] += output
            if all(source.shares_residual for source in self.sources):
                taps[:, -1] = microphone - self.analysis.taps.sum(axis=1)
        else:
            taps[:, residual] = microphone
        if front.canceller:
            taps[:, -2] = front.canceller.echo.cut(lead, length).taps[:, front.microphones[0]]
        self.reader = Fir(taps, lead)
