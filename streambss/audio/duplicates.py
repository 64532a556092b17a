"""Which microphones are copies of others."""

import numpy as np
from numpy.typing import NDArray

from streambss.audio.survey import Survey
from streambss.dsp import TINY, Real

DUPLICATE = 0.9999  # the correlation of two channels' slopes
USUAL_EVERY, USUAL_KEPT, USUAL_LOADING = 5, 0.97, 1e-2  # spells between samples of the correlations


class Duplicates:
    """Of two like microphones, keeping the copy would put one in another's place. The copy is the
    one whose correlations with the rest are no longer its usual ones."""

    def __init__(self, microphones: int) -> None:
        self._usual, self._spells = np.zeros((microphones, microphones)), 0
        self._misfit = np.zeros(microphones)  # of the others, if this one is the copy

    def find(self, survey: Survey, sounding: bool) -> tuple[list[int], int | None]:
        """The copies, and the original if there is just one copy and the two can be told apart."""
        copies = [n for n, twinning in enumerate(survey.twinning) if twinning > DUPLICATE]
        if len(copies) != 1 or not self._usual.any():
            return copies, None
        [later], now = copies, _correlations(survey.signals)
        pair = later, int(np.abs(_correlations(survey.slopes))[later, :later].argmax())
        for n in pair if sounding else ():
            rest = np.ix_(*[np.arange(len(now)) != n] * 2)
            usual = self._usual[rest] / self._usual.max() + USUAL_LOADING * np.eye(len(now) - 1)
            self._misfit[n] += (
                np.trace(np.linalg.solve(usual, now[rest])) + np.linalg.slogdet(usual)[1]
            )
        copy, original = sorted(pair, key=self._misfit.item)
        return [copy], original

    def learn(self, survey: Survey) -> None:
        """From a spell of sound with no fault in it."""
        self._spells, self._misfit[:] = self._spells + 1, 0
        if self._spells % USUAL_EVERY == 0:
            self._usual = USUAL_KEPT * self._usual + _correlations(survey.signals)


def _correlations(signals: Real) -> NDArray[np.float64]:
    products = (signals @ signals.T).astype(float)
    lengths = np.sqrt(np.diag(products)) + TINY
    return np.asarray(products / lengths / lengths[:, None])
