"""What was learnt, as bytes: a NumPy .npz of spatial statistics and filters, with no audio.

Format 1 has `facts`, which is JSON, and these arrays, n counting the talkers in `facts`:
`background`, `place/n`, `demix`, `mixture`, `demixer/n`, `gain`;
with dereverberation `wpe`, `wpe/n`; with playback `echo`, `echo/playback`.
"""

import io
import zipfile
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt

from streambss.dsp import Complex
from streambss.errors import InputError
from streambss.live.linear.model import Model
from streambss.live.memory import Memory, Sum
from streambss.live.talkers.census import Place
from streambss.live.talkers.roster import Roster
from streambss.live.talkers.talker import Talker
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


class _Facts(_Version):
    setup: str
    microphones: list[NonNegativeInt]
    next_speaker: NonNegativeInt
    talkers: list[_Talker]
    seconds: dict[str, NonNegativeFloat]  # of input in each sum


def describe(wiring: Wiring) -> str:
    return f"microphones {wiring.microphones}, playback {wiring.playback}, {wiring.rate} Hz"


def _setup(model: Model) -> str:
    dereverb = "on" if model.filters.dereverberator else "off"
    return f"{describe(model.wiring)}, dereverberation {dereverb}"


def _memories(model: Model) -> dict[str, Memory]:
    return {name: stage.memory for name, stage in model.filters.stages.items()}


def save(model: Model) -> bytes:
    census, talkers, seconds = model.census, model.roster.talkers, {}
    arrays: dict[str, Complex] = {"background": census.listener.background}
    for stage in model.filters.stages.values():
        arrays |= stage.arrays
    for n, talker in enumerate(talkers):
        arrays[f"place/{n}"] = talker.place.sums(census.window)
    owners: list[Hashable] = [*talkers]
    for name, memory in _memories(model).items():
        for owner, total in memory.everything().items():
            key = f"{name}/{owners.index(owner) if owner in owners else owner}"
            arrays[key], seconds[key] = total.matrices, total.seconds
    return pack(_setup(model), model.filters.microphones, model.roster, arrays, seconds)


def pack(
    setup: str,
    microphones: list[int],
    roster: Roster,
    arrays: dict[str, Complex],
    seconds: dict[str, float],
) -> bytes:
    facts = _Facts(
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


def load(saved: bytes, model: Model) -> Model:
    """Fill a new model."""
    with unpack(saved, _setup(model), model.wiring.streams) as (facts, take):
        _fill(model, facts, take)
    return model


@contextmanager
def unpack(saved: bytes, setup: str, streams: int) -> Iterator[tuple[_Facts, Take]]:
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
            facts = _Facts.model_validate_json(text)
            if facts.setup != setup:
                raise InputError(f"the state is for another set-up: {facts.setup}")
            if any((talker.stream or 0) >= streams for talker in facts.talkers):
                raise InputError("the state is for more speakers")
            yield facts, take
    except InputError:
        raise
    except (ValueError, LookupError, OSError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise InputError("the state is damaged") from error


def _fill(model: Model, facts: _Facts, take: Take) -> None:
    census, roster, filters = model.census, model.roster, model.filters
    model.use(tuple(facts.microphones), 0)
    roster.next_speaker = facts.next_speaker
    background = census.listener.background = take("background", census.listener.background)
    for n, talker in enumerate(facts.talkers):
        census.places.append(Place(take(f"place/{n}", np.stack([background] * 2))))
        roster.talkers.append(Talker(census.places[-1], **talker.model_dump()))
    filters.demixer.arrange([*roster.seated])
    for name, stage in filters.stages.items():
        stage.arrays = {key: take(key, like) for key, like in stage.arrays.items()}
        for key, seconds in facts.seconds.items():
            kind, _, owner = key.partition("/")
            if kind == name:
                total = Sum(take(key, stage.empty_sum()), seconds)
                stage.memory.sums[roster.talkers[int(owner)] if owner.isdigit() else owner] = total
    filters.resume(roster.seated, roster.layout, facts.microphones)
