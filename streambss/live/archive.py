"""The file of a saved state: a NumPy .npz with `facts`, which is JSON, and a mode's own arrays."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt

from streambss.dsp import Complex
from streambss.errors import InputError
from streambss.live.talkers.roster import Roster
from streambss.live.wiring import Wiring

FORMAT = 1
Take = Callable[[str, Complex], Complex]  # the array of that name, if it is like the one given


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Talker(_Record):
    stream: NonNegativeInt | None
    speaker: NonNegativeInt | None
    speech_s: NonNegativeFloat
    silent_s: NonNegativeFloat


class _Version(_Record):
    format: int


class Facts(_Version):
    setup: str
    microphones: list[NonNegativeInt]
    next_speaker: NonNegativeInt
    talkers: list[_Talker]
    seconds: dict[str, NonNegativeFloat]  # of input in each sum


def describe(wiring: Wiring) -> str:
    return f"microphones {wiring.microphones}, playback {wiring.playback}, {wiring.rate} Hz"


def pack(
    setup: str,
    microphones: list[int],
    roster: Roster,
    arrays: dict[str, Complex],
    seconds: dict[str, float],
) -> bytes:
    facts = Facts(
        format=FORMAT,
        setup=setup,
        microphones=microphones,
        next_speaker=roster.next_speaker,
        talkers=[_Talker.model_validate(talker, from_attributes=True) for talker in roster.talkers],
        seconds=seconds,
    )
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, facts=facts.model_dump_json(), **arrays)
    return buffer.getvalue()


@contextmanager
def unpack(saved: bytes, setup: str, streams: int) -> Iterator[tuple[Facts, Take]]:
    """What goes wrong while they are used counts as damage too."""

    def take(name: str, like: Complex) -> Complex:
        array: Complex = file[name]
        if array.dtype != like.dtype or array.shape != like.shape or not np.isfinite(array).all():
            raise ValueError(name)
        return array

    try:
        with np.lib.npyio.NpzFile(io.BytesIO(saved)) as file:
            text = str(file["facts"])
            if (version := _Version.model_validate_json(text).format) != FORMAT:
                raise InputError(f"the state has format {version}, from a later release")
            facts = Facts.model_validate_json(text)
            if facts.setup != setup:
                raise InputError(f"the state is for another set-up: {facts.setup}")
            if any((talker.stream or 0) >= streams for talker in facts.talkers):
                raise InputError("the state is for more speakers")
            yield facts, take
    except InputError:
        raise
    except (ValueError, LookupError, OSError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise InputError("the state is damaged") from error
