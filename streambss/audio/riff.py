"""Which bytes of a WAV are samples, where the size in its header cannot be trusted.

A recorder that is killed leaves a size of zero or an old one, a pipe has a placeholder, and `cat`
puts one file behind another. FFmpeg either stops at the stated size or takes tags for audio.
"""

import logging
import re
from collections.abc import Iterator
from io import BufferedReader

from streambss.errors import InputError

log = logging.getLogger(__name__)

SIGNATURE, SIGNATURE_BYTES = re.compile(rb"(RIFF|RF64|BW64)....WAVE", re.DOTALL), 12
TAGS = b"ID3", b"TAG", b"LIST", b"id3 ", b"iXML", b"bext"  # known even when they are cut short
PIECE_BYTES = 1 << 17
PLACEHOLDER_SLACK = 1 << 16  # writers to a pipe state 2 or 4 GiB, give or take this


class WavBody:
    """Reads forwards only, from a file whose `signature` has been taken. A pipe has no `size`."""

    def __init__(self, name: str, file: BufferedReader, signature: bytes, size: int | None) -> None:
        self._name, self._file, self._size = name, file, size
        self._ahead, self._place = signature, 0
        self._stated = self._riff_end = 0
        self._format = self._next_header()
        self.block_bytes = max(1, _number(self._format[20:22]))

    @property
    def header(self) -> bytes:
        """Of an empty WAV in the same format, for the decoder."""
        return b"RIFF\xff\xff\xff\xffWAVE" + self._format + b"data\0\0\0\0"

    def pieces(self, multiple: int) -> Iterator[bytes]:
        """The samples as soon as they arrive, in multiples of so many bytes."""
        while True:
            rest = b""
            for piece in self._samples():
                data = rest + piece
                whole = len(data) - len(data) % multiple
                rest = data[whole:]
                if whole:
                    yield data[:whole]
            if not self._skip_to_next_file():
                return
            if self._next_header()[8:24] != self._format[8:24]:
                raise InputError(
                    f"{self._name} joins WAV files of different formats; separate each alone"
                )

    def _next_header(self) -> bytes:
        """Go to the first sample. Returns the `fmt ` chunk."""
        self._riff_end = self._place + 8 + _number(self._take(SIGNATURE_BYTES)[4:8])
        format, long_size = b"", None
        while len(chunk := self._peek(8)) == 8 and chunk.strip(b"\0"):
            size = _number(chunk[4:])
            if chunk.startswith(b"data"):
                self._take(8)
                self._stated = size if long_size is None else long_size
                return format
            length = 8 + size + size % 2
            if chunk.startswith(b"fmt "):
                format = self._peek(min(length, PIECE_BYTES))
            elif chunk.startswith(b"ds64"):
                long_size = _number(self._peek(24)[16:])
            for _ in self._bytes(length):
                pass
        raise InputError(
            f"cannot read {self._name} as audio (its WAV header is cut short or damaged); "
            "copy it again, or describe its samples with --raw"
        )

    def _samples(self) -> Iterator[bytes]:
        stop = self._place + self._stated
        yield from self._bytes(self._stated)
        if self._place < stop:
            if all(abs(self._stated - size) > PLACEHOLDER_SLACK for size in (2**31, 2**32)):
                log.warning(
                    "%s ends early: the last %d of its %d bytes of audio are missing",
                    *(self._name, stop - self._place, self._stated),
                )
        elif not any(map(self._is_end, {0, self._stated % 2})):  # not every writer pads
            yield from self._bytes(2**63)

    def _is_end(self, padding: int) -> bool:
        """Whether what follows is nothing, a tag, another chunk or another file."""
        following = self._peek(padding + SIGNATURE_BYTES)[padding:]
        chunk_end = self._place + padding + 8 + _number(following[4:8])
        fits = len(following) >= 8 and chunk_end <= (self._size or self._riff_end)
        is_chunk = fits and re.match(rb"[\w ]{4}", following)
        is_known = following.startswith(TAGS) or SIGNATURE.match(following)
        return bool(not following or is_known or is_chunk)

    def _skip_to_next_file(self) -> bool:
        while len(data := self._peek(PIECE_BYTES)) >= SIGNATURE_BYTES:
            if found := SIGNATURE.search(data):
                self._take(found.start())
                return True
            self._take(len(data) - SIGNATURE_BYTES + 1)
        return False

    def _bytes(self, size: int) -> Iterator[bytes]:
        """So many bytes, or up to the end."""
        stop = self._place + size
        while wanted := min(stop - self._place, PIECE_BYTES):
            self._ahead = self._ahead or self._file.read1(wanted)
            if not self._ahead:
                return
            yield self._take(min(wanted, len(self._ahead)))

    def _peek(self, size: int) -> bytes:
        self._ahead += self._file.read(max(0, size - len(self._ahead)))
        return self._ahead[:size]

    def _take(self, size: int) -> bytes:
        data = self._peek(size)
        self._ahead, self._place = self._ahead[size:], self._place + len(data)
        return data


def _number(field: bytes) -> int:
    return int.from_bytes(field, "little")
