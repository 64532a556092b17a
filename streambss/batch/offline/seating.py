"""Each person's direction, named seat and stream."""

import numpy as np

from streambss.batch.method import Speaker
from streambss.batch.offline.people import Person
from streambss.batch.offline.places import HERTZ, Place
from streambss.batch.results.tracks import track_name
from streambss.live.wiring import Wiring
from streambss.models.direction import Direction, Geometry
from streambss.models.gcc_phat import REACH_MS, Gcc, pairs, phases
from streambss.tracking.priors import Priors
from streambss.tracking.streams import seat_at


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


def _direction(place: Place, wiring: Wiring) -> Direction:
    if wiring.array.positions_m is None:
        return None, None
    used = place.steering.any(axis=1)
    steering, positions_m = place.steering[used], np.array(wiring.array.positions_m)[used]
    gcc = Gcc((HERTZ * np.pi / 500).astype(np.float32), REACH_MS, 1 / 512)
    delays_ms = gcc.delays(phases(pairs(steering.conj()[:, None] * steering))[None])[0]
    return Geometry(positions_m).direction(delays_ms)
