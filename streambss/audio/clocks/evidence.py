"""Three ways to tell a new clock from someone who moves. Any one of them will do."""

from dataclasses import dataclass

import numpy as np

from streambss.audio.clocks.coherence import BACKGROUND, LATE, WHOLE, Floats
from streambss.audio.clocks.meter import Mask, Meter

PROOF, CHOICE, TRUSTED = 7.0, 3.0, 10.0  # scores: of a new clock, a member, and an estimate
AGREEMENT = 0.2  # of a drift, within which its estimates must lie
STEADY_BLOCKS = 7  # for which a background must be heard
# With no reflections and no background, a lag must grow by more than talkers move it, and so fast
# that it is not two talkers' difference by chance.
BEYOND_MOTION_S, BEYOND_CHANCE = 0.002, 10e-6

Split = tuple[Mask, float]  # the microphones, and by how much more than expected they drift


@dataclass(frozen=True)
class Evidence:
    """Arrays have an entry for each microphone."""

    meter: Meter
    scores: Floats
    expected: Floats  # the drifts that the meter would see, were nothing new
    together: Mask  # (microphones, microphones): whether they are held to share a clock
    reference: int

    def by_reflections(self) -> Split | None:
        meter, scores = self.meter, self.scores[LATE]
        fits = self._at_expected(scores)
        gains = scores - np.maximum(fits, 0)[:, None]
        m, best = divmod(int(gains.argmax()), gains.shape[1])
        if gains[m, best] < CHOICE:
            return None
        members = self._members(m, scores[:, best] - fits)
        drift = meter.peak(scores[members].sum(axis=0))
        proven = meter.proof(members, drift, self.expected[m]) > PROOF
        return (members, drift - self.expected[m]) if proven else None

    def by_background(self, heard: Mask) -> Split | None:
        """It must drift steadily, alike on some microphones and not at all on the rest."""
        meter = self.meter
        if meter.blocks < STEADY_BLOCKS or heard.sum() < 2:
            return None
        if np.abs(self._news(BACKGROUND)[heard]).max() < meter.least or not meter.is_diffuse(heard):
            return None
        near, far = ((drifts - self.expected) * heard for drifts in meter.background())
        m = int(np.abs(far).argmax())
        moving = np.abs(far) >= abs(far[m]) / 2
        drift = far[moving].mean()
        errors = [*(far - drift * moving), np.abs(near[moving] - drift).mean()]
        if abs(drift) < meter.least or np.abs(errors).max() > AGREEMENT * abs(drift):
            return None
        margins = 2 * CHOICE * heard * np.where(moving, 1, -1)
        return self._unless_refuted(self._members(m, margins), drift)

    def by_distance(self, moved: Floats, ages: Floats, rate: int) -> Split | None:
        """The direct sound has `moved` by so many samples in its `ages`."""
        scores, drifts = self.scores[WHOLE], self._news(WHOLE)
        travel = np.abs(drifts * ages)
        steady = np.abs(moved - drifts * ages) < AGREEMENT * travel
        proven = steady & (travel > BEYOND_MOTION_S * rate) & (np.abs(drifts) > BEYOND_CHANCE)
        if not proven.any():
            return None
        m = int(proven.argmax())
        members = self._members(m, scores[:, scores[m].argmax()] - self._at_expected(scores))
        drift = self.meter.peak(scores[members].sum(axis=0)) - self.expected[m]
        return self._unless_refuted(members, drift)

    def _unless_refuted(self, members: Mask, drift: float) -> Split | None:
        """By the reflections, as when an array turns beside a fan."""
        late = self.scores[LATE, members].sum(axis=0) / np.sqrt(members.sum())
        error = self.meter.peak(late) - self.expected[members][0] - drift
        refuted = late.max() > TRUSTED and abs(error) > AGREEMENT * abs(drift)
        return None if refuted else (members, drift)

    def _news(self, part: int) -> Floats:
        return np.asarray(self.meter.drifts[self.scores[part].argmax(axis=1)] - self.expected)

    def _at_expected(self, scores: Floats) -> Floats:
        each = zip(self.expected, scores, strict=True)
        return np.array([np.interp(drift, self.meter.drifts, own) for drift, own in each])

    def _members(self, m: int, margins: Floats) -> Mask:
        """Those of that one's clock that go with it. A device's channels are next to each other,
        so a microphone that cannot tell goes with the nearest that can."""
        numbers = np.arange(len(margins))
        margins = np.where(self.together[m] & (numbers != self.reference), margins, -np.inf)
        margins[m] = np.inf
        sure = np.flatnonzero(np.abs(margins) > CHOICE)
        return np.asarray(margins[sure[np.abs(numbers[:, None] - sure).argmin(axis=1)]] > 0)
