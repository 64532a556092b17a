"""Several clips of one talker, heard at once: Whisper costs the same for anything up to 30 s."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from streambss.clients.transcription.clip import Clip

WINDOW_S = 29.0
GAP_S = 0.5  # a longer silence between two clips is shortened to this


def windows(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    """One talker's clips, as many at a time as fit."""
    window: list[Clip] = []
    for clip in clips:
        if window and _spans_s([*window, clip])[-1][1] > WINDOW_S:
            yield window
            window = []
        window.append(clip)
    if window:
        yield window


def joined(clips: Sequence[Clip]) -> tuple[NDArray[np.float32], list[float]]:
    """Their samples, and the times among those that part each clip from the next."""
    spans_s, rate = _spans_s(clips), clips[0].rate
    samples = np.zeros(round(spans_s[-1][1] * rate) + 1, np.float32)
    for clip, (start_s, _) in zip(clips, spans_s, strict=True):
        start = round(start_s * rate)
        samples[start : (end := start + len(clip.samples))] = clip.samples
    return samples[:end], [(before[1] + after[0]) / 2 for before, after in pairwise(spans_s)]


def _spans_s(clips: Sequence[Clip]) -> list[tuple[float, float]]:
    spans_s = [(0.0, clips[0].seconds)]
    for before, clip in pairwise(clips):
        start_s = spans_s[-1][1] + min(max(clip.line.start_s - before.line.end_s, 0), GAP_S)
        spans_s.append((start_s, start_s + clip.seconds))
    return spans_s
