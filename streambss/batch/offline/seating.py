"""Each person's direction, named seat and stream."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import Any

from streambss.batch.method import Speaker
from streambss.batch.offline.people import Person
from streambss.batch.results.tracks import track_name
from streambss.tracking.priors import Priors
from streambss.tracking.snapshot import Label
from streambss.tracking.streams import seat_at

REPORTS_PER_S = 10


def seated(people: list[Person], named: Mapping[str, float], most: int) -> list[Speaker]:
    """One for each person. A seat's stream goes to whoever spoke most from it, and the others
    take the streams after the seats' in their own order."""
    names, directions = list(named), [person.last_direction for person in people]
    by_speech = sorted(range(len(people)), key=lambda n: people[n].turns.seconds)
    holders = {seat_at(directions[n][0], named, Priors.seat_deg): n for n in by_speech}
    seats = {n: seat for seat, n in holders.items() if seat is not None}
    free = (s for s in [*range(len(names), most), *range(len(names))] if s not in holders)
    speakers = []
    for n, person in enumerate(people):
        stream, seat = (seats[n], names[seats[n]]) if n in seats else (next(free), None)
        ids = [n] if person.proven else []
        speakers.append(
            Speaker(
                stream, track_name(stream), ids, seat, *directions[n], person.turns, person.name
            )
        )
    return speakers


def whereabouts(
    people: list[Person], speakers: list[Speaker], named: Mapping[str, float], duration_s: float
) -> Iterator[tuple[float, list[dict[str, Any]]]]:
    """The lines of directions.jsonl. From their first word on, each person is where they were last
    heard."""
    for report in range(int(duration_s * REPORTS_PER_S) + 1):
        time_s, sources = report / REPORTS_PER_S, []
        for speaker, person in zip(speakers, people, strict=True):
            part = min(person.parts, key=lambda part: part.turns.silent_s(time_s))
            silent_s, direction = part.turns.silent_s(time_s), part.direction(time_s)
            if silent_s < inf and direction[0] is not None:
                seat = seat_at(direction[0], named, Priors.seat_deg)
                name = None if seat is None else list(named)[seat]
                label = Label(next(iter(speaker.speaker_ids), None), name, *direction, person.name)
                sources.append({"stream": speaker.stream, **label.fields(), "active": not silent_s})
        yield time_s, sources
