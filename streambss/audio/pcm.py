"""Headerless PCM: a raw stream, or the body of a WAV file whose header is wrong."""

import os
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from streambss.errors import InputError

WIDTHS = {"s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8}
_WAV_ENCODINGS = {(1, 16): "s16le", (1, 24): "s24le", (1, 32): "s32le"}
_WAV_ENCODINGS |= {(3, 32): "f32le", (3, 64): "f64le"}
_EXTENSIBLE = 0xFFFE
_TAGS = b"ID3", b"TAG", b"LIST", b"id3 ", b"iXML", b"bext"  # known even when they are cut short


@dataclass(frozen=True)
class Layout:
    encoding: str
    rate: int
    channels: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "s16le:16000:6". ALSA's spelling, S16_LE, is understood too."""
        match = re.fullmatch(r"(\w+):(\d{1,6}):([1-9]\d?)", text.lower().replace("_", ""))
        if not match or match[1] not in WIDTHS:
            raise InputError(
                f"--raw {text} is not FORMAT:RATE:CHANNELS, such as s16le:16000:6; "
                f"the formats are {', '.join(WIDTHS)}"
            )
        return cls(match[1], int(match[2]), int(match[3]))

    @property
    def frame_bytes(self) -> int:
        return WIDTHS[self.encoding] * self.channels

    def decode(self, data: bytes) -> NDArray[np.float32]:
        """The whole frames in `data`, as (samples, channels)."""
        width = WIDTHS[self.encoding]
        octets = np.frombuffer(data, np.uint8, len(data) - len(data) % self.frame_bytes)
        if self.encoding.startswith("f"):
            return octets.view(f"<f{width}").astype(np.float32).reshape(-1, self.channels)
        words = np.zeros((len(octets) // width, 4), np.uint8)
        words[:, 4 - width :] = octets.reshape(-1, width)
        return words.view("<i4").astype(np.float32).reshape(-1, self.channels) / np.float32(2**31)


def unfinished_wav(file: BinaryIO) -> Layout | None:
    """If a WAV's samples run on past the size in its header, go to the first and describe them.

    A recorder that is killed leaves a size of zero or an old one, and libsndfile believes it.
    """
    end = os.fstat(file.fileno()).st_size
    riff = file.read(12)
    if riff[:4] not in (b"RIFF", b"RF64") or riff[8:] != b"WAVE":
        return None
    layout = long_size = None
    while len(header := file.read(8)) == 8:
        name, size = struct.unpack("<4sI", header)
        start, body = file.tell(), file.read(40).ljust(40, b"\0")
        if name == b"ds64":
            long_size = int.from_bytes(body[8:16], "little")
        elif name == b"fmt ":
            tag, channels, rate, bits, subformat = struct.unpack_from("<HHI6xH8xH", body)
            encoding = _WAV_ENCODINGS.get((subformat if tag == _EXTENSIBLE else tag, bits))
            layout = Layout(encoding, rate, channels) if encoding and channels else None
        elif name == b"data":
            stop = start + (size if long_size is None else long_size)
            if not layout or end - stop < layout.frame_bytes or _is_metadata(file, stop, end):
                return None
            file.seek(start)
            return layout
        elif not size and not name.strip(b"\0"):
            break
        file.seek(start + size + size % 2)
    return None


def _is_metadata(file: BinaryIO, start: int, end: int) -> bool:
    """Whether a chunk or an ID3 tag begins here. Some writers do not pad to an even place."""
    for place in {start, start + start % 2}:
        file.seek(place)
        header = file.read(8)
        fits = place + 8 + int.from_bytes(header[4:], "little") <= end
        if header.startswith(_TAGS) or (fits and re.match(rb"[\w ]{4}", header)):
            return True
    return False
