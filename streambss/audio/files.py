"""Recordings, read in pieces: one multichannel file, a file per microphone, or a pipe."""

import io
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streambss.audio.pcm import Layout
from streambss.audio.recording import Recording, reader
from streambss.errors import InputError

__all__ = ["STDIN", "Recording", "open_recording"]

STDIN = Path("-")


@contextmanager
def open_recording(
    paths: Sequence[Path], raw: str | None = None, playback: Collection[int] = ()
) -> Iterator[Recording]:
    """Several paths are the channels of one recording, lined up by all but the `playback` ones.
    `raw` is the layout of headerless PCM."""
    layout = Layout.parse(raw) if raw else None
    with ExitStack() as stack:
        parts = [_open(path, layout, stack) for path in paths]
        if len(parts) == 1:
            yield parts[0]
        else:
            from streambss.audio.recorders import side_by_side  # late: a sender loads no numba

            yield side_by_side(parts, playback)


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
    decoded = reader(iter(decoder), decoder.channels)
    return Recording(name, decoder.rate, decoder.channels, length, piped, decoded)
