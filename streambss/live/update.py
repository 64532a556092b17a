"""What the two paths send each other. Samples are the ring's, which leaves gaps out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streambss.audio.clocks.correction import Jump
from streambss.live.layout import Layout
from streambss.tracking.snapshot import News, Snapshot

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Step:
    """To the learner: the input has reached `end`."""

    end: int
    resumed: int  # the first sample after the latest gap
    rotation: int  # of the channels, that the input is being corrected for
    usable: tuple[int, ...]  # microphones
    jump: Jump | None  # the latest


@dataclass
class Update:
    """To the audio path: what holds from `due` on."""

    due: int
    snapshot: Snapshot
    layout: Layout
    rotation: int  # of the channels, since the start
    news: list[News]
    filter: Any = None  # if there is a new one: a convolver's `Parts`, or a masker
