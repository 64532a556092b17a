"""The speakers' WAV files, written as a method produces them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streambss.audio.files import Recording
from streambss.dsp.resample import Resampler
from streambss.wav import WavFile

SILENCE = np.zeros(1 << 16, np.float32)
HELD_S = 40  # more than the longest utterance and its delay


def track_name(stream: int) -> str:
    return f"speaker{stream}.wav"


class Track:
    """Takes audio at a method's `rate`, and stores it at the recording's rate and length."""

    def __init__(self, path: Path, rate: int, recording: Recording) -> None:
        self._recording, self._rate = recording, rate
        self._resampler = Resampler(1, rate, recording.rate)
        self._file = WavFile(path, recording.rate, "f32le")
        self._taken = 0
        self._held = SILENCE[:0]  # from `_taken` on, for later additions

    def write(self, sample: int, samples: NDArray[np.float32]) -> None:
        """Place samples on the timeline: after silence, or without what overlaps earlier ones."""
        while self._taken < sample:
            self._append(SILENCE[: sample - self._taken])
        self._append(samples[self._taken - sample :])

    def add(self, sample: int, samples: NDArray[np.float32]) -> None:
        """Like `write`, for samples that may overlap or precede those of the last `HELD_S`."""
        if (done := sample + len(samples) - HELD_S * self._rate - self._taken) > 0:
            end = self._taken + done
            self._append(self._held[:done])
            self.write(end, SILENCE[:0])
            self._held = self._held[done:]
        samples, first = samples[max(0, self._taken - sample) :], max(0, sample - self._taken)
        self._held = np.pad(self._held, (0, max(0, first + len(samples) - len(self._held))))
        self._held[first : first + len(samples)] += samples

    def finish(self) -> None:
        """Once the recording has been read to its end."""
        self._append(self._held)
        length = -(-self._recording.position * self._rate // self._recording.rate)
        self.write(length, SILENCE[:0])
        self._store(self._resampler.flush()[0])

    def close(self) -> None:
        self._file.close()

    def _append(self, samples: NDArray[np.float32]) -> None:
        self._taken += len(samples)
        self._store(self._resampler.process(samples[None])[0])

    def _store(self, samples: NDArray[np.float32]) -> None:
        stored = self._file.length
        self._file.write(stored, samples[: self._recording.position - stored])
