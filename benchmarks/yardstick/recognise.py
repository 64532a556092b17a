"""Word errors under Whisper base, or the converted model that $YARDSTICK_WHISPER names."""

import os
from functools import cache

import numpy as np
from faster_whisper import WhisperModel
from scipy import signal

from benchmarks.words import cp_errors

MODEL = os.environ.get("YARDSTICK_WHISPER", "base")
WHISPER_RATE = 16000


@cache
def model() -> WhisperModel:
    return WhisperModel(MODEL, device="cpu", compute_type="int8", cpu_threads=1)


def transcribe(audio: np.ndarray, rate: int) -> str:
    segments, _ = model().transcribe(
        signal.resample_poly(audio, WHISPER_RATE, rate).astype(np.float32),
        language="en",
        beam_size=1,
        temperature=0,
        vad_filter=True,
        condition_on_previous_text=False,
    )
    return " ".join(segment.text for segment in segments)


def word_errors(words: list[str], streams: np.ndarray, rate: int) -> tuple[int, int]:
    """cpWER's errors and word count. Words heard on a stream with no talker are insertions."""
    streams = streams * 0.5 / max(np.abs(streams).max(), 1e-9)
    return cp_errors(words, [transcribe(stream, rate) for stream in streams])
