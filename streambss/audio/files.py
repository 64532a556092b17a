"""Recordings, read in pieces: one multichannel file, a file per microphone, or a pipe."""

import io
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streambss.audio.pcm import Layout
from streambss.errors import InputError

log = logging.getLogger(__name__)

STDIN = Path("-")


@dataclass
class Recording:
    name: str
    rate: int
    channels: int
    length: int | None  # in samples: an estimate, where there is one beforehand
    piped: bool
    _read: Callable[[int], NDArray[np.float32]]
    position: int = 0

    def read(self, size: int) -> NDArray[np.float32]:
        """The next (size, channels) samples, or fewer at the end."""
        samples = self._read(size)
        self.position += len(samples)
        return samples

    def chunks(self, size: int) -> Iterator[NDArray[np.float32]]:
        while len(samples := self.read(size)):
            yield samples


@contextmanager
def open_recording(paths: Sequence[Path], raw: str | None = None) -> Iterator[Recording]:
    """Several paths are the channels of one recording. `raw` is the layout of headerless PCM."""
    layout = Layout.parse(raw) if raw else None
    with ExitStack() as stack:
        parts = [_open(path, layout, stack) for path in paths]
        yield parts[0] if len(parts) == 1 else _side_by_side(parts)


def _open(path: Path, layout: Layout | None, stack: ExitStack) -> Recording:
    name = "standard input" if path == STDIN else str(path)
    try:
        raw = stack.enter_context(io.FileIO(os.dup(0) if path == STDIN else path))
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}; name an audio file") from None
    if raw.isatty():
        raise InputError(f"{name} is a terminal; pipe audio into it or name a file")
    raw.name = ""  # FFmpeg would go by the extension
    file: io.BufferedReader = io.BufferedReader(raw)
    piped = not file.seekable()
    size = None if piped else os.fstat(file.fileno()).st_size
    if layout:
        length = None if size is None else size // layout.frame_bytes

        def read(size: int) -> NDArray[np.float32]:
            return layout.decode(file.read(size * layout.frame_bytes))

        return Recording(name, layout.rate, layout.channels, length, piped, read)
    if not file.peek(1):
        raise InputError(f"{name} is empty (0 bytes); check what recorded it")

    # Late, so that a daemon on a device never loads FFmpeg.
    from streambss.audio.container import open_track
    from streambss.audio.decoder import Decoder

    decoder = Decoder(name, track := open_track(name, file, size, stack))
    length = None if track.duration_s is None else round(track.duration_s * decoder.rate)
    reader = _reader(iter(decoder), decoder.channels)
    return Recording(name, decoder.rate, decoder.channels, length, piped, reader)


def _reader(
    pieces: Iterator[NDArray[np.float32]], channels: int
) -> Callable[[int], NDArray[np.float32]]:
    held: NDArray[np.float32] = np.empty((0, channels), np.float32)

    def read(size: int) -> NDArray[np.float32]:
        nonlocal held
        parts, count = [held], len(held)
        while count < size and (piece := next(pieces, None)) is not None:
            parts.append(piece)
            count += len(piece)
        samples = np.concatenate(parts) if len(parts) > 1 else held
        held = samples[size:]
        return samples[:size]

    return read


def _side_by_side(parts: list[Recording]) -> Recording:
    first = parts[0]
    for part in parts:
        if part.rate != first.rate:
            raise InputError(
                f"{first.name} is at {first.rate} Hz and {part.name} at {part.rate} Hz; "
                "the microphones must come from one recorder, on one clock"
            )
    lengths = {part.length for part in parts if part.length is not None}

    def read(size: int) -> NDArray[np.float32]:
        level = len({part.position for part in parts}) == 1
        pieces = [part.read(size) for part in parts]
        longest = max(map(len, pieces))
        if level and min(map(len, pieces)) < longest:
            log.warning("the microphones' files differ in length; the shorter end in silence")
        return np.hstack([np.pad(piece, ((0, longest - len(piece)), (0, 0))) for piece in pieces])

    name = f"{first.name} and {len(parts) - 1} more"
    channels, piped = sum(part.channels for part in parts), any(part.piped for part in parts)
    return Recording(name, first.rate, channels, max(lengths, default=None), piped, read)
