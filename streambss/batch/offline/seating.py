"""Each person's direction, named seat and stream."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np

from streambss.batch.method import Speaker
from streambss.batch.offline.people import Person
from streambss.batch.offline.places import HERTZ, Place
from streambss.batch.results.tracks import track_name
from streambss.live.wiring import Wiring
from streambss.models.direction import Direction, Geometry
from streambss.models.gcc_phat import REACH_MS, Gcc, pairs, phases
from streambss.tracking.priors import Priors
from streambss.tracking.snapshot import Label
from streambss.tracking.streams import seat_at

REPORTS_PER_S = 10


def seated(people: list[Person], wiring: Wiring, most: int) -> list[Speaker]:
    """One for each person. A seat's stream goes to whoever spoke most from it, and the others
    take the streams after the seats' in their own order."""
    names, directions = list(wiring.array.seats), [_direction(p.last_place, wiring) for p in people]
    by_speech = sorted(range(len(people)), key=lambda n: people[n].turns.seconds)
    holders = {seat_at(directions[n][0], wiring.array.seats, Priors.seat_deg): n for n in by_speech}
    seats = {n: seat for seat, n in holders.items() if seat is not None}
    free = (s for s in [*range(len(names), most), *range(len(names))] if s not in holders)
    speakers = []
    for n, person in enumerate(people):
        stream, name = (seats[n], names[seats[n]]) if n in seats else (next(free), None)
        speakers.append(
            Speaker(stream, track_name(stream), [n], name, *directions[n], person.turns)
        )
    return speakers


def whereabouts(
    people: list[Person], speakers: list[Speaker], wiring: Wiring, duration_s: float
) -> Iterator[tuple[float, list[dict[str, Any]]]]:
    """The lines of directions.jsonl. From their first word on, each person is at the place where
    they were last heard."""
    labels = [
        {place: _label(n, place, wiring) for place in person.places}
        for n, person in enumerate(people)
    ]
    for report in range(int(duration_s * REPORTS_PER_S) + 1):
        time_s, sources = report / REPORTS_PER_S, []
        for speaker, own in zip(speakers, labels, strict=True):
            silences = {place: place.turns.silent_s(time_s) for place in own}
            place = min(silences, key=silences.__getitem__)
            if silences[place] < inf and own[place].azimuth_deg is not None:
                fields, active = own[place].fields(), not silences[place]
                sources.append({"stream": speaker.stream, **fields, "active": active})
        yield time_s, sources


def _label(speaker: int, place: Place, wiring: Wiring) -> Label:
    direction, seats = _direction(place, wiring), wiring.array.seats
    seat = seat_at(direction[0], seats, Priors.seat_deg)
    return Label(speaker, None if seat is None else list(seats)[seat], *direction)


def _direction(place: Place, wiring: Wiring) -> Direction:
    if wiring.array.positions_m is None:
        return None, None
    used = place.steering.any(axis=1)
    steering, positions_m = place.steering[used], np.array(wiring.array.positions_m)[used]
    gcc = Gcc((HERTZ * np.pi / 500).astype(np.float32), REACH_MS, 1 / 512)
    delays_ms = gcc.delays(phases(pairs(steering.conj()[:, None] * steering))[None])[0]
    return Geometry(positions_m).direction(delays_ms)
