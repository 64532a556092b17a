"""What is kept of a model by masks: the talkers, in the same file as the linear mode's.

Its arrays are `heard`, and for the n-th talker `bearing/n` and `place/n`. Dereverberation and
echo cancelling are learnt afresh.
"""

import numpy as np

from streambss.live import archive
from streambss.live.masks.model import MaskModel
from streambss.live.masks.poll import Spot
from streambss.live.talkers.talker import Talker
from streambss.models.bearings import nearest

UNKNOWN = 1e6  # stands for NaN in a bearing, so that every value in the file is finite


def _setup(model: MaskModel) -> str:
    return f"{archive.describe(model.wiring)}, by masks"


def save(model: MaskModel) -> bytes:
    arrays = {"heard": model.mixture.heard}
    for n, spot in enumerate(model.poll.places):
        arrays[f"bearing/{n}"] = np.nan_to_num(spot.bearing, nan=UNKNOWN).astype(np.complex64)
        arrays[f"place/{n}"] = spot.settled if spot.settled.size else 0 * arrays["heard"]
    return archive.pack(_setup(model), model.microphones, model.roster, arrays, {})


def load(saved: bytes, model: MaskModel) -> MaskModel:
    """Fill a new model."""
    mics = len(model.wiring.microphones)
    with archive.unpack(saved, _setup(model), model.wiring.streams) as (facts, take):
        if not facts.microphones or not set(facts.microphones) <= set(range(mics)):
            raise ValueError("microphones")
        model.use(facts.microphones)
        model.roster.next_speaker = facts.next_speaker
        heard = model.mixture.heard = take("heard", model.mixture.heard)
        for n, talker in enumerate(facts.talkers):
            bearing = take(f"bearing/{n}", np.zeros((2, mics), np.complex64)).real
            bearing = np.where(bearing == UNKNOWN, np.nan, bearing)
            model.poll.places.append(spot := Spot(bearing, nearest(bearing)))
            spot.settled = take(f"place/{n}", heard)
            model.roster.talkers.append(Talker(spot, **talker.model_dump()))
        model.locate()
        model.announce()
    return model
