"""Finds lost input by comparing the samples received with the clock. Few back ends flag it."""

import math

TOLERANCE_S = 0.012  # lasting lateness up to this is the device's clock drifting
SETTLE_S = 0.25  # lateness that has not fallen for this long is no backlog


class Arrivals:
    """Places blocks of one length. Losses are whole blocks, so that the block grid stays put."""

    def __init__(self, block_s: float) -> None:
        self.block_s = block_s
        self.end_s = math.inf  # when the last block ended, by the promptest deliveries
        self._least_late_s = math.inf
        self._steady_s = 0.0

    def place(self, arrival_s: float, broken: bool = False) -> int | None:
        """The number of blocks lost before this one, or None if the input is whole.

        `broken` says that there was a break right here. Any other shows a little later.
        """
        if math.isinf(self.end_s):
            self.end_s = arrival_s
            return None
        self.end_s = min(self.end_s + self.block_s, arrival_s)
        late_s = arrival_s - self.end_s
        catching_up = late_s < self._least_late_s - self.block_s / 2
        self._steady_s = 0.0 if catching_up else self._steady_s + self.block_s
        self._least_late_s = late_s if broken else min(self._least_late_s, late_s)
        if not broken and self._steady_s < SETTLE_S:
            return None
        missing_s, self._least_late_s = self._least_late_s, math.inf
        self.end_s += missing_s
        return round(missing_s / self.block_s) if broken or missing_s > TOLERANCE_S else None
