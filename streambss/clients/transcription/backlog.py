"""The bounded queue between live speech and a recogniser that may be slower."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from streambss.clients.transcription.clip import Clip

BEHIND = 4  # with this many clips waiting, each talker's are joined
WINDOW_S = 28.0  # Whisper's encoder costs the same for anything up to 30 s


class Backlog:
    """Takes clips in a thread of its own. Beyond `limit_s` of speech, the oldest are dropped."""

    def __init__(
        self, source: Iterable[Clip], limit_s: float, on_drop: Callable[[Clip], None]
    ) -> None:
        self.ended = False  # the source; clips may still wait
        self._limit_s, self._on_drop = limit_s, on_drop
        self._clips: list[Clip] = []
        self._changed = threading.Condition()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._fill, args=[source], daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[Clip]:
        """Oldest first. An error of the source is raised after the last clip."""
        while clip := self._take():
            yield clip
        if self._error:
            raise self._error

    def close(self) -> None:
        """Wait for the source to end, and drop what is left."""
        self._thread.join()
        while self._clips:
            self._on_drop(self._clips.pop(0))

    def _fill(self, source: Iterable[Clip]) -> None:
        try:
            for clip in source:
                self._put(clip)
        except Exception as error:
            self._error = error
        with self._changed:
            self.ended = True
            self._changed.notify()

    def _put(self, clip: Clip) -> None:
        with self._changed:
            self._clips.append(clip)
            while len(self._clips) > 1 and sum(c.seconds for c in self._clips) > self._limit_s:
                self._on_drop(self._clips.pop(0))
            self._changed.notify()

    def _take(self) -> Clip | None:
        with self._changed:
            self._changed.wait_for(lambda: self._clips or self.ended)
            if not self._clips:
                return None
            behind, clip = len(self._clips) >= BEHIND, self._clips.pop(0)
            for later in [c for c in self._clips if behind and _talker(c) == _talker(clip)]:
                if clip.seconds + later.seconds > WINDOW_S:
                    break
                self._clips.remove(later)
                clip = _join(clip, later)
            return clip


def _talker(clip: Clip) -> object:
    """Equal only for clips that are known to be one person's."""
    return clip if clip.line.speaker is None else clip.line.speaker


def _join(first: Clip, second: Clip) -> Clip:
    return replace(
        first,
        line=replace(first.line, end_s=second.line.end_s),
        samples=np.concatenate([first.samples, second.samples]),
        utterances=first.utterances + second.utterances,
    )
