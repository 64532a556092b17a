"""Headerless PCM, as `--raw` describes it."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streambss.errors import InputError

WIDTHS = {"s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8}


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
