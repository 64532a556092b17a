"""The direction of arrival (DOA) that fits a sound's delays, given the array's geometry."""

import math

import numpy as np
from numpy.typing import ArrayLike

SPEED_OF_SOUND_M_MS = 0.343
FLAT = 0.05  # an axis along which the array is thinner than this, against its length, tells nothing

Direction = tuple[float | None, float | None]  # azimuth, anticlockwise from +x, and elevation


class Geometry:
    """A flat array cannot tell its two sides apart and a line hears only the angle to itself. Both
    give the direction on the side that the positive axes point to, and no elevation."""

    def __init__(self, positions_m: ArrayLike) -> None:
        positions = np.asarray(positions_m, float)
        positions = positions - positions.mean(axis=0)
        _, extents, axes = np.linalg.svd(positions)
        self._rank = int(np.sum(extents > FLAT * extents[0])) if extents[0] > 1e-6 else 0
        if self._rank == 1 and abs(axes[0, 2]) > 0.9:
            self._rank = 0
        self._solver = -SPEED_OF_SOUND_M_MS * np.linalg.pinv(positions, FLAT)
        blind = np.cross(axes[0], [0, 0, 1]) if self._rank == 1 else axes[2]
        self._blind = blind / np.linalg.norm(blind) * np.sign(blind[np.abs(blind).argmax()])

    def direction(self, delays_ms: ArrayLike) -> Direction:
        """The plane wave of least squared error, in whole degrees; None where it cannot tell."""
        if not self._rank:
            return None, None
        vector = self._solver @ np.asarray(delays_ms)
        if self._rank < 3:
            vector += math.sqrt(max(1 - vector @ vector, 0)) * self._blind
        x, y, z = vector.tolist()
        elevation = float(round(math.degrees(math.atan2(z, math.hypot(x, y)))))
        azimuth = float(round(math.degrees(math.atan2(y, x))) % 360)
        return azimuth, elevation if self._rank == 3 else None
