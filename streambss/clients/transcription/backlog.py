"""The bounded queue between live speech and a recogniser that may be slower."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from math import inf

from streambss.clients.transcription.clip import Clip
from streambss.clients.transcription.window import windows

BEHIND = 4  # with this many clips waiting, each talker's are heard together
IDLE_S = 0.5


class Backlog:
    """Takes clips in a thread of its own. Beyond `limit_s` of speech, the oldest are dropped."""

    def __init__(
        self, source: Iterable[Clip], limit_s: float, on_drop: Callable[[Clip], None]
    ) -> None:
        self.ended = False  # the source; clips may still wait
        self._limit_s, self._on_drop = limit_s, on_drop
        self._clips: list[Clip] = []
        self._offset_s = 0.0  # of the clips' timeline from the monotonic clock
        self._changed = threading.Condition()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._fill, args=[source], daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[list[Clip]]:
        """A window at a time, oldest first, and an empty one now and then while nobody speaks.
        An error of the source is raised after the last clip."""
        while (window := self._take()) is not None:
            yield window
        if self._error:
            raise self._error

    def taken_until_s(self, latest_s: float | None) -> float:
        """The earliest start of the clips that wait and, if each arrives within `latest_s` of its
        start, of those that are yet to come."""
        with self._changed:
            coming_s = inf if latest_s is None else time.monotonic() + self._offset_s - latest_s
            return min([coming_s, *(clip.line.start_s for clip in self._clips)])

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
            self._offset_s = clip.line.end_s - time.monotonic()
            while len(self._clips) > 1 and sum(c.seconds for c in self._clips) > self._limit_s:
                self._on_drop(self._clips.pop(0))
            self._changed.notify()

    def _take(self) -> list[Clip] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._clips or self.ended, IDLE_S)
            if not self._clips:
                return None if self.ended else []
            waiting = self._clips if len(self._clips) >= BEHIND else self._clips[:1]
            window = next(windows(c for c in waiting if _talker(c) == _talker(waiting[0])))
            self._clips = [clip for clip in self._clips if clip not in window]
            return window


def _talker(clip: Clip) -> object:
    """Equal only for clips that are known to be one person's."""
    return clip if clip.line.speaker is None else (clip.line.speaker, clip.rate)
