"""MESSL (Mandel, Weiss and Ellis 2010), and with the mixing vector as a third cue, the joint model
of Alinaghi, Wang and Jackson (2011).

Masks are (talkers + 1, frames, bins), the garbage source's last. A talker is tied to a delay in
all bins, so there is no frequency permutation to solve.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streambss.dsp import Complex, Real
from streambss.models.bagging import WARM_ROUNDS
from streambss.models.interaural import Level, Phase, differences
from streambss.models.mixing_vector import Lines, whitened, whitener
from streambss.models.posterior import masks_of, reliability

# The bins that share their parameters in each round. Set free at once, they go astray one by one.
WIDTHS = 257, 257, 129, 129, 65, 65, 33, 33, 17, 17, 9, 9, 5, 3, 1, 1
# The joint model goes on from MESSL's masks. Its mixing vectors now hold each bin's detail.
JOINT_WIDTHS = 65, 65
TRUST = 0.7  # the power of the other two densities there, as they repeat some of what it says


@dataclass(frozen=True)
class Messl:
    pair: tuple[int, int]  # the channels whose differences are modelled
    level: Level
    phase: Phase
    whitener: Complex | None = None  # only the joint model has these two, for all channels
    lines: Lines | None = None

    def refit(self, spectra: Complex, widths: Sequence[int]) -> tuple["Messl", Real]:
        """The model and its masks after a round of EM for each width."""
        model, reliable = self, reliability(spectra)
        levels, sectors = differences(spectra[:, self.pair])
        unit = None if self.whitener is None else whitened(spectra, self.whitener)

        def masks(joint: Real) -> Real:
            total = np.zeros((len(model.level.means), *levels.shape), np.float32)
            model.level.add_log_density(levels, total)
            model.phase.add_log_density(sectors, joint, total)
            if model.lines and unit is not None:
                total *= TRUST
                model.lines.add_log_density(unit, total)
            return masks_of(total)

        for width in widths:
            joint = model.phase.joint()
            weights = masks(joint) * reliable
            model = replace(
                model,
                level=model.level.refitted(levels, weights, width),
                phase=model.phase.refitted(sectors, joint, weights, width),
                lines=None if unit is None else Lines.fit(unit, weights),
            )
        return model, masks(model.phase.joint())

    def masks(self, spectra: Complex) -> Real:
        return self.refit(spectra, ())[1]

    def replica(self, spectra: Complex, masks: Real) -> tuple["Messl", Real]:
        """Each talker keeps their own grid of delays, so the labels stay aligned."""
        return self.refit(spectra, (JOINT_WIDTHS if self.lines else WIDTHS)[-1:] * WARM_ROUNDS)


def fit(
    spectra: Complex, delays: Real, pair: tuple[int, int] = (0, 1), joint: bool = False
) -> tuple[Messl, Real]:
    """The model and its masks, from the talkers' delays as `phat.peaks` gives them."""
    bins = spectra.shape[2]
    model = Messl(pair, Level.first(len(delays), bins), Phase.first(delays, bins))
    model, masks = model.refit(spectra, WIDTHS)
    if joint:
        return replace(model, whitener=whitener(spectra)).refit(spectra, JOINT_WIDTHS)
    return model, masks
