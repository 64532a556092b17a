"""What is kept of a linear model: spatial statistics and filters, with no audio.

Format 1 has these arrays, n counting the talkers in its facts:
`background`, `place/n`, `demix`, `mixture`, `demixer/n`, `gain`;
with dereverberation `wpe`, `wpe/n`; with playback `echo`, `echo/playback`.
"""

from collections.abc import Hashable

import numpy as np

from streambss.dsp import Complex
from streambss.live import archive
from streambss.live.linear.model import Model
from streambss.live.memory import Memory, Sum
from streambss.live.talkers.census import Place
from streambss.live.talkers.talker import Talker


def _setup(model: Model) -> str:
    dereverb = "on" if model.filters.dereverberator else "off"
    return f"{archive.describe(model.wiring)}, dereverberation {dereverb}"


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
    return archive.pack(_setup(model), model.filters.microphones, model.roster, arrays, seconds)


def load(saved: bytes, model: Model) -> Model:
    """Fill a new model."""
    with archive.unpack(saved, _setup(model), model.wiring.streams) as (facts, take):
        _fill(model, facts, take)
    return model


def _fill(model: Model, facts: archive.Facts, take: archive.Take) -> None:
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
