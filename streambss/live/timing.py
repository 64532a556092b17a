"""The engine's clock: every size in samples, and how the latency budget is spent."""

from dataclasses import dataclass
from functools import cached_property

STEP_MS = 192  # the learner looks at the input this often
COMPUTE_MS = 96  # and what it finds takes effect this much later, also on a file
FILTER_MS = 256
ECHO_DELAY_MS = 128  # with playback it is this much longer, for an echo that comes late
LONGEST_LEAD_MS = 32  # more look-ahead no longer improves the filter
LONGEST_WARNING_MS = 48  # nor the gate


@dataclass(frozen=True)
class Timing:
    rate: int
    block: int  # the audio path's unit of work
    lead: int  # the filter's look-ahead
    warning: int  # the gate's, a whole number of blocks
    wait: int  # the rest of the latency: the input waits this long for a better filter
    taps: int  # the filter's length

    @classmethod
    def of(
        cls, rate: int, latency_s: float, echo: bool, frame_ms: int = 0, block_ms: int = 0
    ) -> "Timing":
        """With masks, their frame comes first, and only an echo's filter looks further ahead."""
        budget, ms = int(latency_s * rate + 1e-6), rate // 1000
        block = (block_ms or (8 if budget >= 12 * ms else 4)) * ms
        lead = min(budget - block, LONGEST_LEAD_MS * ms)
        if frame_ms:
            ahead = min(budget - frame_ms * ms, LONGEST_LEAD_MS * ms) if echo else 0
            lead = frame_ms * ms - block + ahead // block * block
        spare = (budget - block - lead) // block * block
        warning = min(spare, LONGEST_WARNING_MS * ms)
        return cls(
            rate, block, lead, warning, spare - warning, (FILTER_MS + echo * ECHO_DELAY_MS) * ms
        )

    def samples(self, ms: float) -> int:
        return round(ms * self.rate / 1000)

    @cached_property
    def delay(self) -> int:
        """How far the newest output is behind the newest input."""
        return self.lead + self.warning + self.wait

    @cached_property
    def step(self) -> int:
        return self.samples(STEP_MS)

    @cached_property
    def compute(self) -> int:
        return self.samples(COMPUTE_MS)
