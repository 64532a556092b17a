"""A track's packets as samples on an unbroken timeline, by FFmpeg's decoders."""

import logging
from collections.abc import Iterator
from itertools import chain, groupby
from math import inf

import av
import numpy as np
from numpy.typing import NDArray

from streambss.audio.container import Track
from streambss.errors import InputError

log = logging.getLogger(__name__)

JITTER_S = 0.03  # of the timestamps of a whole file; Vorbis has the most
LONGEST_HOLE_S = 60  # a longer jump is a wrong timestamp or a pause, and is not filled
STRAY_FRAMES = 20  # in a row: bytes of a cover picture can pass for a few of another format
# Where FFmpeg puts each channel of Vorbis, by their number (Vorbis I, section 4.3.9).
DECODED_AS = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}
TAGS = b"ID3", b"TAG", b"APETAGEX"


class Decoder:
    """Surround channels come in WAV's order, whatever the codec's own."""

    def __init__(self, name: str, track: Track) -> None:
        self._name, self._track = name, track
        self._position, self._warned = 0, False
        self._due_s = inf  # the next frame's timestamp
        codec = track.codec
        codec.options = {"err_detect": "crccheck+explode"} if codec.name == "flac" else {}
        self.channels, self.rate = codec.channels, codec.sample_rate
        self._shape = self.channels, self.rate
        if codec.name == "opus":  # always decodes at 48 kHz, and notes its input's rate (RFC 7845)
            noted = int.from_bytes((codec.extradata or b"")[12:16], "little")
            self.rate = noted if 8000 <= noted <= self.rate else self.rate

    def __iter__(self) -> Iterator[NDArray[np.float32]]:
        """Pieces of (samples, channels)."""
        order = DECODED_AS.get(self.channels) if self._track.unordered else None
        try:
            for _, alike in groupby(self._frames(), lambda f: (f.format.name, f.layout.name)):
                resampler = av.AudioResampler("flt", rate=self.rate, threads=1)
                for frame in chain(alike, [None]):
                    if frame and (missing := self._missing_before(frame)):
                        yield np.zeros((missing, self.channels), np.float32)
                    for packed in resampler.resample(frame):
                        self._position += packed.samples
                        samples = np.asarray(packed.to_ndarray(), np.float32)
                        samples = samples.reshape(-1, self.channels)
                        yield samples.take(order, axis=1) if order else samples
        except av.FFmpegError as error:
            if self._track.piped_mp4 and not self._position:
                raise InputError(
                    f"{self._name} has its MP4 index at the end, too late for a pipe; name the file"
                ) from None
            raise InputError(
                f"{self._name} is damaged after {self._seconds:.0f} s ({error.strerror}); "
                "convert what is left of it to WAV"
            ) from None
        except OSError as error:
            raise InputError(
                f"cannot read {self._name} after {self._seconds:.0f} s: {error.strerror}; "
                "copy it again"
            ) from None

    @property
    def _seconds(self) -> float:
        return self._position / self.rate

    def _frames(self) -> Iterator[av.AudioFrame]:
        track, strays = self._track, 0
        for packet in chain(track.packets, [None]):
            try:
                frames = track.codec.decode(packet)
            except av.FFmpegError:
                if not track.bare or packet is None:
                    raise
                if not bytes(packet).startswith(TAGS):
                    self._warn("bytes that are not audio are skipped")
                continue
            for frame in frames:
                channels = frame.layout.nb_channels
                strays = 0 if (channels, frame.rate) == self._shape else strays + 1
                if not strays:
                    yield frame
                elif track.bare and strays <= STRAY_FRAMES:
                    self._warn("frames of another format are skipped")
                else:
                    raise InputError(
                        f"{self._name} changes to {channels} channels at {frame.rate} Hz after "
                        f"{self._seconds:.0f} s; separate each part alone"
                    )

    def _missing_before(self, frame: av.AudioFrame) -> int:
        """A demuxer passes over a damaged stretch, which then shows only in the timestamps."""
        if self._track.bare or frame.time is None:
            self._due_s += frame.samples / frame.rate
            return 0
        hole_s, self._due_s = frame.time - self._due_s, frame.time + frame.samples / frame.rate
        if hole_s <= JITTER_S:
            return 0
        if hole_s > LONGEST_HOLE_S:
            self._warn(f"{hole_s:.0f} s are missing, and what follows comes that much early")
            return 0
        self._warn(f"{hole_s:.2f} s are missing, and are taken as silence")
        self._position += (missing := round(hole_s * self.rate))
        return missing

    def _warn(self, what: str) -> None:
        if not self._warned:
            log.warning(
                "%s is damaged or joined, first at %.1f s: %s", self._name, self._seconds, what
            )
        self._warned = True
