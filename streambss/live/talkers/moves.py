"""Whether a new place is a known talker who has moved.

Speech that stops in one place and starts in another is usually a change of turn. It is taken for
a move if the places are neighbours, or if no turn was on offer, because someone else had long been
talking at the same time and goes on.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from streambss.live.talkers.talker import YOUNG_S, Talker

NEXT_PLACE, NEXT_STRIDE = 0.4, 0.1  # the likeness of neighbours; less will do for one on the move
STEP_ASIDE_STEPS, MOVE_STEPS = 3, 12  # the longest pause for each of the two cases
CROSSTALK_STEPS, CROSSTALK = 30, 0.75  # over 6 s or more, the other spoke at most of the same times
STRAY_STEPS = 2  # that the census may have given to the wrong place
HIDDEN_STEPS = 4  # for which a louder talker may hide another
GONE_STEPS = 6  # of silence in the old place; anyone may be pausing for breath
UNDECIDED_S = 3.0  # of the newcomer's speech, and the best guess has to do


def find_mover(new: Talker, likeness: dict[Talker, float]) -> tuple[Talker | None, bool]:
    """Which of these talkers `new` is, if any, and whether that is settled or needs more speech."""
    possible, gone = False, []
    for old in likeness:
        if (pause := _handover(old.heard(), new.heard())) is None:
            continue
        partners = [other for other in likeness if other is not old and _crosstalk(old, other)]
        least = NEXT_STRIDE if old.moved and old.speech_s < YOUNG_S else NEXT_PLACE
        neighbour = likeness[old] > least and pause <= STEP_ASIDE_STEPS
        crosstalk = bool(partners) and pause <= MOVE_STEPS
        goes_on = any(partner.heard(GONE_STEPS).sum() > 1 for partner in partners)
        possible |= neighbour or crosstalk
        if (neighbour and not old.heard(STEP_ASIDE_STEPS).any()) or (
            crosstalk and goes_on and not old.heard(GONE_STEPS).any()
        ):
            gone.append(old)
    if len(gone) == 1:
        return gone[0], True
    return None, not possible or new.speech_s > UNDECIDED_S


def _handover(there: NDArray[np.bool_], here: NDArray[np.bool_]) -> int | None:
    """If speech was first there and then here: the steps in between."""
    against: NDArray[np.int64] = np.cumsum(here) - here + np.cumsum(there[::-1])[::-1] - there
    arrival = len(against) - 1 - int(against[::-1].argmin())
    if against[arrival] > STRAY_STEPS or not there[:arrival].any():
        return None
    return int(there[:arrival][::-1].argmax())


def _crosstalk(one: Talker, other: Talker) -> bool:
    heard = one.heard()
    near = ndimage.maximum_filter1d(other.heard(), 2 * HIDDEN_STEPS + 1)
    spread = np.ptp(np.flatnonzero(heard))
    return bool(spread >= CROSSTALK_STEPS and near[heard].mean() >= CROSSTALK)
