"""Which language each talker speaks."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping

log = logging.getLogger(__name__)

SURPRISE_PER_S = 0.01  # the prior of a language that is new: a short clip is easily mistaken


class Languages:
    """Weighs what a clip sounds like against what its talker has spoken so far or, for a newcomer,
    what everyone has."""

    def __init__(self) -> None:
        self._spoken: defaultdict[int | None, Counter[str]] = defaultdict(Counter)  # in ms
        self._told: set[tuple[int, str]] = set()

    def choose(self, speaker: int | None, odds: Mapping[str, float], seconds: float) -> str:
        known = self._spoken[speaker] or self._spoken[None]  # None stands for everyone
        total, surprise = known.total() or 1, SURPRISE_PER_S * seconds
        language = max(odds, key=lambda code: odds[code] * (known[code] / total + surprise))
        for who in {speaker, None}:
            self._spoken[who][language] += round(1000 * seconds * odds[language])
        if speaker is not None and (speaker, language) not in self._told:
            self._told.add((speaker, language))
            log.info("speaker %d: the language is %s; --language sets another", speaker, language)
        return language
