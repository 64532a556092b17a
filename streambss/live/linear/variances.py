"""The live demixer's source model: how loud each talker is at each point of their output.

OverIVA learns what to reject from the points where a talker is silent. Whatever is taken for their
voice is therefore never rejected, and a weak talker's output holds much that is not theirs.
"""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import power
from streambss.models.overiva import VARIANCE_BINS, VARIANCE_FLOOR, output_power

LEAK = 0.06  # at this share of the others' outputs, half of a point is doubted
DECAY = 0.3  # of their reverberation, in a frame
# The lowest bins tell directions apart worst, and may hold none of a high voice. There a talker is
# also taken to be silent when the band of the first formant has another's voice and not theirs.
LOW_BINS, FORMANT_BINS, TIED = 70, (60, 400), 0.4


@kernel
def _own(powers: Real) -> Real:
    """Less what may be the others' leak."""
    (frames, sources, bins), out = powers.shape, np.empty_like(powers)
    tails, everyone = np.zeros((sources, bins), np.float32), np.empty(bins, np.float32)
    for t in range(frames):
        everyone[:] = 0
        for k in range(sources):
            now, tail = powers[t, k], tails[k]
            for f in range(bins):
                everyone[f] += max(now[f], tail[f])
        for k in range(sources):
            now, tail, own = powers[t, k], tails[k], out[t, k]
            for f in range(bins):
                others = max(everyone[f] - max(now[f], tail[f]), np.float32(0))
                doubt = np.float32(LEAK) * others + np.float32(TINY)
                own[f] = now[f] * (now[f] / (now[f] + doubt))
                tail[f] = max(now[f], tail[f] * np.float32(DECAY)) + np.float32(TINY)
    return out


def variances(estimates: Complex, demix: Complex, mixture: Complex) -> Real:
    """(frames, sources, bins), relative to each source's mean under `mixture`."""
    out = _own(smooth(power(estimates), VARIANCE_BINS))
    out *= 1 / (smooth(output_power(demix, mixture), VARIANCE_BINS) + TINY)
    out += VARIANCE_FLOOR
    formants, low = (
        out[..., slice(*FORMANT_BINS)].mean(axis=2, keepdims=True),
        out[..., : 2 * LOW_BINS],
    )
    ties = TIED / (1 + (np.arange(2 * LOW_BINS, dtype=np.float32) / LOW_BINS) ** 4)
    others = 1 - formants / formants.max(axis=1, keepdims=True)
    low /= 1 + ties * others * (low / formants - 1)
    return out
