"""A file's audio as FFmpeg's packets, and whether the file holds all that it should."""

import io
import logging
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from types import SimpleNamespace
from typing import Any

import av

from streambss.audio.riff import SIGNATURE, SIGNATURE_BYTES, WavBody
from streambss.errors import InputError

log = logging.getLogger(__name__)

# No protocol has this name, so a playlist cannot make FFmpeg open other files or the network.
OPTIONS = {"protocol_whitelist": "none"}
BARE = {"mp3", "aac"}  # frames with no container: no timestamps, and tags may lie between them
PADDING_S = 0.2  # a stated length may count this much of an encoder's delay and padding
OVERHANG_S = 1.0  # by which another track, such as the picture, may outlast the audio
TAG_BYTES, INDEX_BYTES_PER_PACKET = 1 << 14, 32  # what may follow the last packet
LONGEST_OGG_PAGE = 65307
SPLIT_TRACKS = "if they are microphones, save each as a file and pass --mics"


@dataclass(frozen=True)
class Track:
    codec: av.AudioCodecContext
    packets: Iterator["av.Packet[Any]"]
    duration_s: float | None  # an estimate
    bare: bool = False
    piped_mp4: bool = False  # which fails if its index comes last
    unordered: bool = False  # Vorbis whose writer left the channels as they came


def open_track(name: str, file: io.BufferedReader, size: int | None, stack: ExitStack) -> Track:
    """Of several audio tracks, the first of those with the most channels. A pipe has no `size`."""
    head = file.read(SIGNATURE_BYTES)
    if SIGNATURE.match(head):
        body = WavBody(name, file, head, size)
        codec = _audio(name, _open(name, io.BytesIO(body.header), stack)).codec_context
        duration_s = 8 * size / codec.bit_rate if size and codec.bit_rate else None
        return Track(codec, _wav_packets(body, codec), duration_s)
    pipe = _Pipe(head, file)
    if size:
        file.seek(0)
    with pipe.interruptible():
        container = _open(name, file if size else pipe.reader, stack)
    stream = _audio(name, container)
    packets = _packets(name, stream, container, file, size)
    duration_s = (container.duration or 0) / av.time_base or None
    bare, piped_mp4 = container.format.name in BARE, not size and "mp4" in container.format.name
    packets = packets if size else pipe.watch(packets)
    return Track(stream.codec_context, packets, duration_s, bare, piped_mp4, _is_unordered(stream))


def _is_unordered(stream: av.AudioStream) -> bool:
    """By how the writer signed it. Others copy the comment, and add their own name."""
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    writer = tags.get("encoder", tags.get("comment"))
    return stream.codec_context.name == "vorbis" and writer in ("libsndfile", "Processed by SoX")


def _open(name: str, file: object, stack: ExitStack) -> av.container.InputContainer:
    try:
        container = av.open(file, "r", container_options=OPTIONS, metadata_errors="replace")
    except (av.FFmpegError, OSError):  # a damaged size can make it seek before the start
        raise InputError(
            f"cannot read {name} as audio: its format is unknown, or its header or index is "
            "damaged; copy it again, or describe raw PCM with --raw"
        ) from None
    return stack.enter_context(container)


def _audio(name: str, container: av.container.InputContainer) -> av.AudioStream:
    streams = [s for s in container.streams.audio if s.codec_context and s.channels and s.rate]
    if not streams:
        raise InputError(
            f"cannot read {name} as audio: it has no audio track in a known format; "
            "convert it to WAV or FLAC, or describe raw PCM with --raw"
        )
    widest = max(streams, key=lambda stream: stream.channels)
    if widest.channels == 1 and len(streams) > 1:
        raise InputError(f"{name} has {len(streams)} mono tracks; {SPLIT_TRACKS}")
    return widest


def _wav_packets(body: WavBody, codec: av.AudioCodecContext) -> Iterator["av.Packet[Any]"]:
    step = body.block_bytes
    if codec.name.startswith("pcm"):
        yield from map(av.Packet, body.pieces(step))
    elif codec.name.startswith("mp"):  # MPEG's frames do not follow the blocks
        for data in chain(body.pieces(1), [None]):
            yield from codec.parse(data)
    else:  # a block at a time, for PyAV hides an error after a packet's first frame
        for blocks in body.pieces(step):
            yield from (av.Packet(blocks[n : n + step]) for n in range(0, len(blocks), step))


def _packets(
    name: str,
    stream: av.AudioStream,
    container: av.container.InputContainer,
    file: io.BufferedReader,
    size: int | None,
) -> Iterator["av.Packet[Any]"]:
    if (tracks := len(container.streams.audio)) > 1:
        log.warning(
            "%s has %d audio tracks, and only track %d is read; %s",
            *(name, tracks, container.streams.audio.index(stream) + 1, SPLIT_TRACKS),
        )
    end_s = total_s = 0.0
    last_byte, other_bytes, cut = 0, TAG_BYTES, False
    tick_s = float(stream.time_base or 0)
    for packet in container.demux():
        if not packet.size:
            continue
        if packet.pos is None:  # a cover picture, or a later packet of a block
            other_bytes += packet.size
        last_byte = max(last_byte, (packet.pos or 0) + packet.size)
        other_bytes += INDEX_BYTES_PER_PACKET
        if packet.stream is stream:
            total_s += (packet.duration or 0) * tick_s  # timestamps start again in a joined file
            end_s = max(end_s, total_s, ((packet.pts or 0) + (packet.duration or 0)) * tick_s)
            cut = packet.is_corrupt
            yield packet
    stated_s = (stream.duration or 0) * tick_s or (container.duration or 0) / av.time_base
    slack_s = PADDING_S if stream.duration or len(container.streams) == 1 else OVERHANG_S
    if container.format.name == "ogg":
        if size and not _ends_ogg(_tail(file, min(size, LONGEST_OGG_PAGE))):
            log.warning("%s ends early, after %.1f s: its last page is missing", name, end_s)
    elif end_s < stated_s - slack_s and not _is_estimate(container, stream, size):
        log.warning("%s ends early, after %.1f of %.1f s", name, end_s, stated_s)
    elif size and cut:
        log.warning("%s ends early, after %.1f s: its last packet is cut short", name, end_s)
    elif size and _holds_more(file, size - last_byte, other_bytes):
        log.warning(
            "%s: the last %d kB were not read; if it is several files joined, separate each alone",
            *(name, (size - last_byte) // 1000),
        )


def _is_estimate(
    container: av.container.InputContainer, stream: av.AudioStream, size: int | None
) -> bool:
    """For bare frames that state no length, FFmpeg divides the file's size by a bit rate."""
    implied_bytes = (container.duration or 0) / av.time_base * (stream.bit_rate or 0) / 8
    return container.format.name in BARE and implied_bytes <= (size or 0) + 1


def _holds_more(file: io.BufferedReader, unread: int, other_bytes: int) -> bool:
    """Whether what follows the last packet is more than tags and an index, or starts afresh."""
    head = os.pread(file.fileno(), 8, 0)
    signature = b"ftyp" if head.endswith(b"ftyp") else head[:4]
    return unread > other_bytes or signature in _tail(file, max(0, unread))


def _tail(file: io.BufferedReader, size: int) -> bytes:
    file.seek(-size, os.SEEK_END)
    return file.read()


def _ends_ogg(tail: bytes) -> bool:
    """Whether the last page is whole and marked as the last (RFC 3533). FFmpeg does not tell."""
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return False
    segments = page[26]
    return bool(page[5] & 4) and len(page) >= 27 + segments + sum(page[27 : 27 + segments])


class _Pipe:
    """PyAV takes Ctrl-C within a read for the end of the input. This raises it afterwards."""

    def __init__(self, head: bytes, file: io.BufferedReader) -> None:
        self._interruption: BaseException | None = None
        reads = self._reads(head, file)
        next(reads)
        # A generator resumes inside its `try`, whereas a method can be interrupted on entry.
        self.reader = SimpleNamespace(read=reads.send)

    def watch(self, packets: Iterator["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
        while True:
            with self.interruptible():
                packet = next(packets, None)
            if packet is None:
                return
            yield packet

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._interruption:
                raise self._interruption from None

    def _reads(self, head: bytes, file: io.BufferedReader) -> Generator[bytes, int, None]:
        try:
            yield b""
            size = yield head
            while True:
                size = yield file.read1(size)
        except (KeyboardInterrupt, SystemExit, OSError) as interruption:
            self._interruption = interruption
        while True:
            yield b""
