"""What the two paths send each other. Samples are the ring's, which leaves gaps out."""

from dataclasses import dataclass, field
from typing import Any

from streambss.dsp import Real
from streambss.live.gate import Flags
from streambss.live.layout import Layout
from streambss.live.output import Label
from streambss.wire import Utterance

News = tuple[str, dict[str, Any]]  # an event's type and details


@dataclass(frozen=True)
class Step:
    """To the learner: the input has reached `end`."""

    end: int
    resumed: int  # the first sample after the latest gap
    usable: tuple[int, ...]  # microphones
    utterances: bool
    active: Flags  # the gate's (blocks, signals), which lag the step by `lead` and `wait`
    power: (
        Real | None
    )  # its (blocks, signals, bands); None for a model whose filter it did not hear


@dataclass(frozen=True)
class Filter:
    parts: Any  # a convolver's `Parts`, or what the stage in its place takes
    layout: Layout


@dataclass
class Update:
    """To the audio path: what holds from `due` on."""

    due: int
    labels: tuple[Label, ...]
    filter: Filter | None = None
    fallback: Filter | None = None  # replaces it the moment that a stranger is heard
    rotation: int = 0  # the channels have moved on by this many
    news: list[News] = field(default_factory=list)
    utterances: list[Utterance] = field(default_factory=list)
