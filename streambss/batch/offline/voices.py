"""From the tracker's places to people and their names, by the voice in each piece."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce
from itertools import groupby, pairwise
from math import inf
from operator import add, itemgetter
from pathlib import Path

from streambss.batch.offline.people import Part, Person
from streambss.refit.refiner import Piece
from streambss.tracking.voices import Turn, with_hindsight
from streambss.voices.choice import best_model
from streambss.voices.prints import NOTHING
from streambss.voices.store import Names

Said = tuple[Turn, int | None]  # and whose it is


class Listening:
    def __init__(self, folder: Path, rate: int) -> None:
        self._model, self._rate = best_model(), rate
        self._names = Names(folder, self._model)

    def turn(self, piece: Piece) -> Turn:
        """Its place is not known until the end."""
        heard, rate = self._model.print(piece.samples, self._rate), self._rate
        return Turn(None, piece.start / rate, piece.end / rate, heard, piece.trace.talker.roams)

    def people(self, places: list[Person], heard: list[tuple[Part, Turn]]) -> list[Person]:
        place = {part: n if p.proven else None for n, p in enumerate(places) for part in p.parts}
        heard = sorted((it for it in heard if it[0] in place), key=lambda it: it[1].end_s)
        turns = [replace(turn, place=place[part]) for part, turn in heard]
        said: dict[Part, list[Said]] = {part: [] for part in place}
        for (part, turn), who in zip(heard, with_hindsight(turns, self._model), strict=True):
            said[part].append((turn, who))
        parts = defaultdict[int | None, list[Part]](list)
        for part, own in said.items():
            for who, cut in _cuts(part, own):
                parts[who] += [cut] * bool(cut.turns.seconds)
        everything = [it for own in said.values() for it in own]
        return [
            Person.of(own, who is not None, None if who is None else self._name(who, everything))
            for who, own in parts.items()
            if own
        ]

    def _name(self, who: int, said: list[Said]) -> str | None:
        return self._names.of(reduce(add, (t.print for t, whose in said if whose == who), NOTHING))


def _cuts(part: Part, said: list[Said]) -> list[tuple[int | None, Part]]:
    """Half way between two turns that are different people's."""
    runs = [(who, [turn for turn, _ in run]) for who, run in groupby(said, itemgetter(1))]
    edges = [(a[-1].end_s + b[0].start_s) / 2 for (_, a), (_, b) in pairwise(runs)]
    spans = pairwise([-inf, *sorted(edges), inf])
    return [(who, part.during(*span)) for (who, _), span in zip(runs, spans, strict=False)]
