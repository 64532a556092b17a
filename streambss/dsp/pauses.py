"""Where speech can be cut."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from streambss.dsp import Real

PAUSE_S = 0.2


def pause(samples: Real, rate: int, first: int, last: int) -> int:
    """The middle of the quietest stretch, from sample `first` to before `last`."""
    power = uniform_filter1d(np.square(samples, dtype=float), round(PAUSE_S * rate))
    return first + int(power[first:last].argmin())
