"""Whether the latest speech comes from those whom a model knows, perhaps on rotated channels."""

from dataclasses import dataclass

from streambss.live.linear.model import Model
from streambss.live.talkers.census import FRAME_S

HINT, PROOF = 120.0, 360.0  # onsets: about a syllable's will do to agree, three to disagree
FITS, MAY_FIT = 0.25, 0.55  # the share of them that is missed: beyond doubt, and at most
CLEARLY, HARDLY = 0.75, 0.85  # the best channel order's misses against the next best's


@dataclass(frozen=True)
class Verdict:
    fits: bool
    rotation: int = 0


def judge(model: Model, start: int, end: int) -> Verdict | None:
    """None while there is too little to go by."""
    wiring, frames = model.wiring, round((end - start) / model.wiring.rate / FRAME_S)
    if not frames or (onsets := model.census.window.weights[-frames:].sum()) < HINT:
        return None
    orders = (
        [wiring.channels.index(c) for c in wiring.rotated(by)] for by in range(len(wiring.channels))
    )
    misses = (model.missed(end, frames, model.roster.seated, order)[0] for order in orders)
    if (unrotated := next(misses)) < FITS * onsets:
        return Verdict(fits=True)
    each = [unrotated, *misses]
    best, next_best = sorted(each)[:2]
    if best < min(CLEARLY * next_best, MAY_FIT * onsets):
        return Verdict(True, each.index(best))
    return Verdict(fits=False) if onsets >= PROOF and best >= HARDLY * next_best else None
