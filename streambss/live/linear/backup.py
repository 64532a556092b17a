"""What was known before a microphone failed, for when it works again.

Statistics that lack a microphone can only be given a made-up row for it, which takes minutes to
outgrow. A few faults in turn would leave nothing but such rows.
"""

from copy import deepcopy

from streambss.live.dereverberator import Dereverberator
from streambss.live.linear.demixer import Demixer
from streambss.live.source import Source

SCANT_S = 8.0  # of memory: too little to do without the latest part, though a fault may be in it
Stages = tuple[Dereverberator | None, Demixer]


class Backup:
    def __init__(self, microphones: list[int], stages: Stages, sources: list[Source]) -> None:
        self.microphones, self._sources = microphones, sources
        self._stages = stages
        self._stages = self.stages()

    def suits(self, demixer: Demixer, sources: list[Source]) -> bool:
        """Not if someone new has come, or most of what is known of them came later."""
        enough_s = min(SCANT_S, demixer.memory.seconds / 4)
        return set(sources) <= set(self._sources) and self._stages[1].memory.seconds >= enough_s

    def stages(self) -> Stages:
        """Copies of all but the sources, which are known by identity."""
        return deepcopy(self._stages, {id(source): source for source in self._sources})
