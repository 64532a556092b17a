"""The saved state: a NumPy .npz with `facts`, which is JSON, and spatial statistics. No audio.

Format 2 has the people in its facts. With n counting them, its arrays are:
with dereverberation `wpe` and `wpe/n`; with playback `echo` and `echo/playback`;
in the linear mode `demix`, `gain`, `mixture` and `demixer/n`; and with masks `heard` and `shape/n`.
"""

import io
import zipfile
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveFloat

from streambss.dsp import Complex, Real
from streambss.errors import InputError
from streambss.live import format_1
from streambss.live.front import Front
from streambss.live.linear.backend import Linear
from streambss.live.masks.backend import Masks
from streambss.live.memory import Memory, Sum
from streambss.live.source import Source
from streambss.live.wiring import Wiring
from streambss.tracking.diarizer import Diarizer
from streambss.tracking.person import Person
from streambss.tracking.snapshot import Snapshot

FORMAT = 2


class Stage(Protocol):
    arrays: dict[str, Complex]
    memory: Memory

    def empty_sum(self) -> Complex: ...


@dataclass(frozen=True)
class Model:
    """All that has been learnt about the room."""

    wiring: Wiring
    diarizer: Diarizer
    front: Front
    backend: Linear | Masks

    @property
    def setup(self) -> str:
        """What filters are only good for."""
        wiring, dereverb = self.wiring, "on" if self.front.dereverberator else "off"
        channels = f"microphones {wiring.microphones}, playback {wiring.playback}"
        mode = ", by masks" * wiring.by_masks
        return f"{channels}, {wiring.rate} Hz, dereverberation {dereverb}{mode}"

    @property
    def stages(self) -> dict[str, Stage]:
        front = {"echo": self.front.canceller, "wpe": self.front.dereverberator}
        return {**{name: stage for name, stage in front.items() if stage}, **self.backend.stages}


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Person(_Record):
    speaker: NonNegativeInt | None
    stream: NonNegativeInt | None
    place: dict[NonNegativeInt, tuple[float, float]]  # by input channel: delay and level
    home: dict[NonNegativeInt, tuple[float, float]]
    spread: NonNegativeFloat
    hits: NonNegativeFloat
    speech_s: NonNegativeFloat  # in their filter
    silent_s: NonNegativeFloat


class _Version(_Record):
    format: int


class _Facts(_Version):
    setup: str = ""
    microphones: list[NonNegativeInt] = []  # in use, as the engine numbers them
    aperture_ms: PositiveFloat
    next_speaker: NonNegativeInt
    people: list[_Person]  # those with a filter first, in the filters' order
    seconds: dict[str, NonNegativeFloat] = {}  # of input in each sum


def save(model: Model, snapshot: Snapshot) -> bytes:
    sources, arrays = model.backend.sources, dict[str, Complex]()
    facts = _facts(model.wiring, snapshot, {s.talker.key: s.speech_s for s in sources})
    facts.setup, facts.microphones = model.setup, model.front.microphones
    owners: list[Hashable] = [*sources]
    for name, stage in model.stages.items():
        arrays |= stage.arrays
        for owner, total in stage.memory.everything().items():
            key = f"{name}/{owners.index(owner) if owner in owners else owner}"
            arrays[key], facts.seconds[key] = total.matrices, total.seconds
    return _pack(facts, arrays)


def save_people(wiring: Wiring, snapshot: Snapshot) -> bytes:
    """A state with no filters, for no particular set-up."""
    return _pack(_facts(wiring, snapshot, {}), {})


def load(saved: bytes, model: Model, whole: bool) -> Model:
    """Fill a new model. If its filters cannot be used that is an error, or unless `whole` is
    asked for, only the people are taken."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(saved)) as file:
            arrays, text = dict(file), str(file["facts"])
        if (version := _Version.model_validate_json(text).format) > FORMAT:
            raise InputError(f"the state has format {version}, from a later release")
        if version == 1:
            text, arrays = format_1.migrate(text, arrays, model.setup)
        facts, problem = _Facts.model_validate_json(text), None
        if facts.setup != model.setup:
            problem = f"another set-up: {facts.setup}"
        elif any((person.stream or 0) >= model.wiring.streams for person in facts.people):
            problem = "more speakers"
        if problem and whole:
            raise InputError(f"the state is for {problem}")
        people = _fill_people(model, facts)
        if not problem:
            _fill_filters(model, facts, people, arrays)
    except InputError:
        raise
    except (ValueError, LookupError, OSError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise InputError("the state is damaged") from error
    return model


def _pack(facts: _Facts, arrays: dict[str, Complex]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, facts=facts.model_dump_json(), **arrays)
    return buffer.getvalue()


def _facts(wiring: Wiring, snapshot: Snapshot, speech_s: dict[int, float]) -> _Facts:
    def by_channel(place: Real) -> dict[int, tuple[float, float]]:
        each = zip(wiring.microphones, *place.tolist(), strict=True)
        return {c: (delay, level) for c, delay, level in each if np.isfinite(delay + level)}

    order = [*speech_s, *(talker.key for talker in snapshot.talkers)]
    people = [
        _Person(
            speaker=talker.label.speaker,
            stream=talker.stream,
            place=by_channel(talker.place),
            home=by_channel(talker.home),
            spread=talker.spread,
            hits=talker.hits,
            speech_s=speech_s.get(talker.key, 0),
            silent_s=talker.silent_s,
        )
        for talker in sorted(snapshot.talkers, key=lambda talker: order.index(talker.key))
    ]
    return _Facts(
        format=FORMAT,
        aperture_ms=snapshot.aperture_ms,
        next_speaker=snapshot.next_speaker,
        people=people,
    )


def _fill_people(model: Model, facts: _Facts) -> list[Person]:
    def by_microphone(place: dict[int, tuple[float, float]]) -> Real:
        each = [place.get(channel, (np.nan, np.nan)) for channel in model.wiring.microphones]
        return np.array(each, np.float32).T.copy()

    diarizer, people = model.diarizer, []
    diarizer.people.next_speaker, diarizer.aperture.size_ms = facts.next_speaker, facts.aperture_ms
    for saved in facts.people:
        person = Person(by_microphone(saved.place), by_microphone(saved.home), saved.speaker)
        person.spread, person.hits, person.silent_s = saved.spread, saved.hits, saved.silent_s
        people.append(person)
        if np.isfinite(person.place[0]).sum() > 1:
            diarizer.remember(person, saved.stream)
    return people


def _fill_filters(
    model: Model, facts: _Facts, people: list[Person], arrays: dict[str, Complex]
) -> None:
    def take(name: str, like: Complex) -> Complex:
        array = arrays[name]
        if array.dtype != like.dtype or array.shape != like.shape or not np.isfinite(array).all():
            raise ValueError(name)
        return array

    if not facts.microphones or max(facts.microphones) >= len(model.wiring.microphones):
        raise ValueError("microphones")
    sources = {
        n: Source(model.diarizer.talker(person), saved.speech_s, saved.silent_s)
        for n, (person, saved) in enumerate(zip(people, facts.people, strict=True))
        if saved.stream is not None or saved.speech_s
    }
    model.backend.resume(list(sources.values()), facts.microphones)
    model.diarizer.use(facts.microphones)
    for name, stage in model.stages.items():
        own = {key: s for key, s in facts.seconds.items() if key.startswith(f"{name}/")}
        if own or stage.arrays.keys() & arrays.keys():
            stage.arrays = {key: take(key, like) for key, like in stage.arrays.items()}
        for key, seconds in own.items():
            owner = key.partition("/")[2]
            total = Sum(take(key, stage.empty_sum()), seconds)
            stage.memory.sums[sources[int(owner)] if owner.isdigit() else owner] = total
    if model.front.canceller:
        model.front.canceller.respond()
    model.front.compose()
