"""The engine: an audio path and a learner, which share a ring of input and a filter."""

import ctypes
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from streambss.audio.ring import Overrun, Ring
from streambss.config import ArrayConfig, SeparationConfig, array_config
from streambss.dsp import Real
from streambss.errors import InputError
from streambss.live import modes, state
from streambss.live.audio_path import AudioPath
from streambss.live.collector import Collector
from streambss.live.intake import Intake
from streambss.live.learner import Learner
from streambss.live.output import Label, Output
from streambss.live.speakers import Memory, Speakers
from streambss.live.update import Step, Update
from streambss.live.utterances import Utterances
from streambss.live.wiring import Wiring

RING_S = 32  # the longest utterance, what is searched before it, and the learner's lag
MOST_LAG_S = 4.0  # a learner further behind misses steps
# glibc would keep for ever what the largest fit once needed. The early fits reuse that.
TRIM_AFTER_S = 60
_libc = ctypes.CDLL(None) if sys.platform == "linux" else None  # whose calls release the GIL
_malloc_trim = getattr(_libc, "malloc_trim", int)


class Separator:
    """Turns a microphone array's samples into one stream per talker, as they arrive.

    `speakers` is the most streams there will be. Output is at `rate`, 16 kHz or for 8 kHz input
    8 kHz, and does not depend on how the input is cut into chunks. More `speakers` than
    microphones are separated by masks, which may raise `latency_ms`.

    With `utterances`, each turn is extracted afresh when it ends, and its voice helps to tell
    who it was. Those who are enrolled in the folder `voices` get their names. With `background`,
    `process` never learns, and one other thread calls `learn` while `learning_due`.
    """

    def __init__(
        self,
        channels: int,
        rate: int,
        *,
        speakers: int | None = None,
        latency_ms: float = 16,
        dereverb: bool = True,
        profile: Literal["full", "light"] = "full",
        array: ArrayConfig | Mapping[str, Any] | None = None,
        voices: Path | str | None = None,
        utterances: bool = False,
        background: bool = False,
    ) -> None:
        try:
            SeparationConfig(
                speakers=speakers, latency_ms=latency_ms, dereverb=dereverb, profile=profile
            )
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{problem['loc'][0]}: {problem['msg'].lower()}") from None
        self.wiring = Wiring.of(channels, rate, speakers, array_config(array))
        rate = int(rate)
        if profile == "light":
            self.wiring = self.wiring.lightened()
        self.channels, self.input_rate = channels, rate
        self.rate, self.streams = self.wiring.rate, self.wiring.streams
        self.utterances = utterances
        self._background = background
        self._intake = Intake(self.wiring, channels, rate)
        # The resampler's look-ahead is paid twice, so that output can go back to the input's rate.
        resampling_s = 2 * self._intake.resampler.lookahead_s
        self._timing, self.latency_ms = modes.clock(self.wiring, latency_ms, resampling_s)
        self.block = self._timing.block
        self._ring = Ring(len(self.wiring.channels), RING_S * self.rate)
        self._learner = Learner(self._ring, self._timing, self.wiring, dereverb)
        self._speakers = Speakers(None if voices is None else Path(voices), self.rate)
        self._utterances = Utterances(self._ring, self.wiring, self._speakers, dereverb, background)
        first = self._learner.finish()
        stage = modes.stage(self._ring, self._timing, self.wiring, first)
        mics = len(self.wiring.microphones)
        self._path = AudioPath(self._ring, mics, self._timing, first.layout, stage)
        self._out = Collector(self._timing, self.streams, self._intake.lead_in)
        self._steps: deque[Step] = deque(maxlen=int(MOST_LAG_S * self.rate) // self._timing.step)
        self._updates: deque[Update] = deque()
        self._flushed = False
        self._given = 0  # input samples, lost ones included
        self._done = 0  # samples of the ring that the audio path has taken
        self._push_silence(self._intake.lead_in)
        _one_blas_thread()

    @property
    def labels(self) -> tuple[Label, ...]:
        """Who is on each stream now."""
        return self._out.labels

    @property
    def used_streams(self) -> set[int]:
        """Those that have had a talker, even one who was heard too little for an id."""
        return self._out.used

    @property
    def faults(self) -> dict[int, str]:
        """By input channel: silent, noisy, duplicate, clipping or non-finite."""
        return self._intake.health.faults

    @property
    def levels_db(self) -> list[float]:
        """Each input channel's recent level, in dB of full scale."""
        return self._intake.health.levels_db

    @property
    def learning_due(self) -> bool:
        return bool(self._steps)

    @property
    def learner_lag_s(self) -> float:
        """The input that waits for the learner, beyond its usual step."""
        return max(0, self._done - self._learner.end - 2 * self._timing.step) / self.rate

    def process(self, samples: ArrayLike) -> Output:
        """Take any number of (samples, channels), and return the blocks that are complete."""
        self._refuse_after_flush()
        chunk = np.asarray(samples, np.float32)
        if chunk.ndim != 2 or chunk.shape[1] != self.channels:
            raise InputError(f"expected (samples, {self.channels}) samples, not {chunk.shape}")
        intake, compute, start = self._intake, self._timing.compute, 0
        while start < len(chunk):
            # Never across a moment at which the filter or the channels' health may change.
            until_update = (compute - self._ring.end % compute) * self.input_rate // self.rate
            end = start + min(intake.room, until_update or 1)
            self._advance(intake.process(chunk[start:end]))
            while intake.news:
                news, details = intake.news.pop(0)
                self._out.tell(news, self._out.now, details)
            start = end
        self._given += len(chunk)
        return self._out.take()

    def skip(self, samples: int) -> Output:
        """That many input samples were lost, or none but the device was reopened.

        Returns what was still held, and a `gap` event. The next output's `sample` jumps.
        """
        self._refuse_after_flush()
        end = self._drain()
        self._given += samples
        resumed = max(end, round(self._given * self.rate / self.input_rate))
        self._out.tell("gap", end, {"samples": resumed - end})
        output = self._out.take()
        self._out.resume(self._ring.end, resumed)
        self._push_silence(self._intake.lead_in)
        return output

    def flush(self) -> Output:
        """The input has ended: the rest of the audio, and the utterances still open."""
        if self._flushed:
            return self._out.take()
        self._flushed = True
        self._drain()
        self._push_silence(-self._ring.end % self._timing.step or self._timing.step)
        self.learn()
        self._utterances.finish(self._learner.view)
        self._pass_on(self._learner.finish())
        while self._updates:
            self._apply(self._updates.popleft())
        self._collect()
        return self._out.take()

    def learn(self) -> None:
        """Catch up with the input. After an exception, call `restart_learner`."""
        while self._steps:
            with suppress(Overrun):
                self._pass_on(update := self._learner.step(self._steps.popleft()))
                self._utterances.hear(self._learner.view if self._refining else None)
                if (
                    update.filter or self._utterances.ready
                ) and self._done > TRIM_AFTER_S * self.rate:
                    _malloc_trim(0)

    def restart_learner(self) -> None:
        """Learn the filters afresh. Everyone keeps their id, and the audio path goes on."""
        self._learner.restart()

    def state(self) -> bytes:
        """What was learnt about the room and its voices, with no audio. Not while `learn` runs."""
        return self._speakers.added_to(self._learner.save())

    def people(self) -> bytes:
        """A `state` of only the people, as of the last whole step. Safe while `learn` runs."""
        return self._speakers.added_to(state.save_people(self.wiring, self._learner.snapshot))

    def restore(self, saved: bytes, *, whole: bool = True, unbroken: bool = False) -> None:
        """Before the first `process`: start from a `state`. One from another set-up is refused,
        unless `whole` is false: then it gives the people and their ids, without the filters.
        With `unbroken`, it was saved just now, so nobody has changed seats unheard."""
        memory, update = Memory.within(saved), self._learner.restore(saved, whole)
        if memory:
            self._speakers.restore(memory, unbroken)
        self._pass_on(update)

    @property
    def _refining(self) -> bool:
        return self.utterances or self._speakers.listening

    def _pass_on(self, update: Update) -> None:
        self._updates.append(self._speakers.relabel(update, self._refining))

    def _refuse_after_flush(self) -> None:
        if self._flushed:
            raise InputError("the input was ended by flush(); make a new Separator for more")

    def _advance(self, signals: Real) -> None:
        timing = self._timing
        self._ring.write(signals)
        while (end := self._ring.end // timing.block * timing.block) > self._done:
            end = min(end, self._done - self._done % timing.compute + timing.compute)
            while self._updates and self._updates[0].due <= self._done:
                self._apply(self._updates.popleft())
            audio, active = self._path.process(self._done, end)
            self._out.add(self._done, audio, active)
            self._done = end
            if end % timing.compute == 0 and self.wiring.array.positions_m:
                self._out.locate()
            if end % timing.step == 0:
                intake = self._intake
                self._steps.append(
                    Step(end, self._out.resumed, intake.rotation, intake.usable, intake.jump)
                )
                if not self._background:
                    self.learn()
        self._collect()

    def _apply(self, update: Update) -> None:
        self._path.apply(update)
        if update.rotation != self._intake.rotation:
            self._intake.rotate(update.rotation)
        self._out.apply(update)

    def _collect(self) -> None:
        while self._utterances.ready:
            utterance = self._utterances.ready.popleft()
            if self.utterances:
                self._out.say(utterance)

    def _drain(self) -> int:
        """Push the held samples out with silence, which is not itself output. Returns the end."""
        self._advance(self._intake.resampler.flush())
        self._intake.restart()
        self._out.stop_at(self._ring.end)
        delay = self._timing.delay
        self._push_silence(delay + -(self._ring.end + delay) % self.block)
        return self._out.close()

    def _push_silence(self, samples: int) -> None:
        self._advance(np.zeros((len(self.wiring.channels), samples), np.float32))


@cache
def _one_blas_thread() -> None:
    """Its matrices are far too small to share out, and idle BLAS threads spin."""
    threadpool_limits(1, "blas")


@cache
def warm_up() -> None:
    """Compile every kernel, or load it from the cache, by separating a made-up voice."""
    rate, time = 24000, np.arange(96000, dtype=np.float32) / 24000
    pitch, formant = 140 + 30 * np.sin(11 * time), 1200 + 800 * np.sin(17 * time)
    turns, voice = 2 * np.pi * np.cumsum(pitch) / rate, np.zeros_like(time)
    for n in range(1, 25):
        voice += np.sin(n * turns) / (1 + np.square((n * pitch - formant) / 500))
    voice *= np.maximum(np.sin(19 * time), 0)
    noise = 0.01 * np.random.default_rng(0).standard_normal((len(time), 2))
    separator = Separator(2, rate, utterances=True)
    separator.process(np.stack([voice, np.roll(voice, 3)], axis=1) + noise)
    separator.flush()
