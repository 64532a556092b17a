"""What was known before a microphone failed, for when it works again.

Statistics that lack a microphone can only be given a made-up row for it, which takes minutes to
outgrow. A few faults in turn would leave nothing but such rows.
"""

from copy import deepcopy
from typing import TypeVar

from streambss.live.linear.filters import Filters
from streambss.live.talkers.census import Census
from streambss.live.talkers.talker import Talker

SCANT_S = 8.0  # of memory: too little to do without the latest part, though a fault may be in it
Part = TypeVar("Part")


class Backup:
    def __init__(self, census: Census, filters: Filters, seated: list[Talker]) -> None:
        self.microphones, self._seated = filters.microphones, seated
        self._seconds = filters.demixer.memory.seconds
        self._background = census.listener.background.copy()
        self._places = {place: place.sums(census.window) for place in census.places}
        self._stages = self._copy((filters.dereverberator, filters.demixer))

    def suits(self, filters: Filters, seated: list[Talker]) -> bool:
        """Not if someone new has come, or most of what is known of them came later."""
        enough_s = min(SCANT_S, filters.demixer.memory.seconds / 4)
        return set(seated) <= set(self._seated) and self._seconds >= enough_s

    def restore(self, census: Census, filters: Filters, seated: list[Talker]) -> None:
        """Into parts that have been regrouped to its microphones. A fault can pass for a talker
        until it is noticed, so there may be fewer now."""
        census.listener.background = self._background.copy()
        for place in census.places:
            place.settled = self._places.get(place, place.settled).copy()
        filters.dereverberator, filters.demixer = self._copy(self._stages)
        filters.demixer.arrange(list(seated))
        if filters.dereverberator:
            filters.dereverberator.memory.keep(seated)

    def _copy(self, part: Part) -> Part:
        """All but the talkers, who are known by identity."""
        return deepcopy(part, {id(talker): talker for talker in self._seated})
