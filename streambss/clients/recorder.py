"""A WAV file per stream, all on one timeline."""

import logging
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

from streambss.clients.timeline import LONGEST_OUTAGE_S, Timeline
from streambss.errors import InputError, StreambssError
from streambss.wav import WavFile
from streambss.wire import Event, Format, Frame

log = logging.getLogger(__name__)

PATTERN = "speaker*.wav"
STALLED_S = 2.0  # frames come far more often than this, and with far less delay


class Recorder:
    """The files begin at the first frame. Whatever never arrives is silence in its place."""

    def __init__(self, folder: Path, format: Format = "f32le", *, limit_s: float = inf) -> None:
        self.files: dict[int, WavFile] = {}  # by stream
        self.full = False  # every stream has been offered audio up to the limit
        self._folder, self._limit_s = folder, limit_s
        self._format: Format = format
        self._timeline = Timeline()
        self._origin = self._rate = 0
        self._run, self._shift = "", 0  # the latest frame's run, and its position less its sample
        self._due: dict[int, int] = {}  # where each stream's next frame should begin
        self._missing: Counter[int] = Counter()  # samples, by stream
        self._heard: float | None = None  # when the latest frame came, until its run has ended
        self._delay_s, self._least_delay_s = 0.0, inf  # of frames, with the two clocks' offset
        _prepare(folder)

    @property
    def lost_s(self) -> float:
        """Of the stream that lacks the most."""
        return max(self._missing.values(), default=0) / (self._rate or 1)

    @property
    def behind(self) -> bool:
        """Whether the latest frame had waited in a queue, which may then have overflowed."""
        return self._delay_s - self._least_delay_s > STALLED_S

    @property
    def stalled(self) -> bool:
        """Whether the audio has stopped without an `end`."""
        return self._heard is not None and time.monotonic() - self._heard > STALLED_S

    @property
    def seconds(self) -> float:
        return max((file.length / file.rate for file in self.files.values()), default=0.0)

    def write(self, frame: Frame) -> None:
        position = self._timeline.place(frame)
        if not self.files:
            self._origin, self._rate = position, frame.rate
            log.info("recording into %s", self._folder)
        if frame.rate != self._rate:
            raise self._failure(f"the daemon restarted at {frame.rate} Hz", "record anew")
        position -= self._origin
        if position < 0:
            raise self._failure("the audio jumps back to before its start", "record anew")
        jump_s = (position - max(self._due.values(), default=0)) / frame.rate
        if abs(jump_s) > LONGEST_OUTAGE_S:
            cause = f"the audio jumps by {jump_s:.0f} s, and the limit is {LONGEST_OUTAGE_S} s"
            raise self._failure(cause, "record anew")
        self._run, self._shift, self._heard = frame.run, position - frame.sample, time.monotonic()
        self._delay_s = time.time() - frame.time
        self._least_delay_s = min(self._least_delay_s, self._delay_s)
        self._reach(frame.stream, position)
        self._due[frame.stream] = position + len(frame.samples)
        room = round(min(self._limit_s * frame.rate - position, len(frame.samples)))
        if room <= 0 and self.files:
            self.full = True
            for stream in self._due:
                self._reach(stream, position)
            return
        with self._disk():
            if frame.stream not in self.files:
                path = self._folder / PATTERN.replace("*", str(frame.stream))
                self.files[frame.stream] = WavFile(path, frame.rate, self._format)
            self.files[frame.stream].write(position, frame.samples[:room])

    def notice(self, event: Event) -> None:
        """The end of a run, or of a configuration, tells how far every stream should have come."""
        if event.type in ("end", "reloaded") and event.run == self._run:
            position = event.sample + self._shift
            for stream in self._due:
                self._reach(stream, position)
            if event.type == "end":
                self._heard = None
            else:  # the streams may be fewer from here on
                self._due = {0: self._due.get(0, position)}

    def close(self) -> None:
        """Give all files one length."""
        length = max((file.length for file in self.files.values()), default=0)
        for file in self.files.values():
            with suppress(OSError):  # on a full disk a file stays valid, and a block short
                file.pad(length)
            with self._disk():
                file.close()

    def _reach(self, stream: int, position: int) -> None:
        """Count what the stream lacks before this position."""
        due = self._due.get(stream, position)
        self._missing[stream] += max(0, round(min(position, self._limit_s * self._rate)) - due)
        self._due[stream] = max(due, position)

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"cannot write to {self._folder}: {error.strerror}"
            raise self._failure(cause, "make room, or choose another folder") from None

    def _failure(self, cause: str, advice: str) -> StreambssError:
        return StreambssError(f"{cause}; the first {self.seconds:.1f} s are kept; {advice}")


def _prepare(folder: Path) -> None:
    """Find out now, not when someone has begun to speak, whether the files can be made."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(folder.glob(PATTERN)):
            raise InputError(f"{folder} holds a recording; move it away or choose another folder")
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot record into {folder}: {error.strerror}; choose another folder"
        ) from None
