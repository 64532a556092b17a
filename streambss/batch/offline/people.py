"""Which places were one person's, decided when the whole recording has been heard."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streambss.batch.offline.places import Place
from streambss.batch.turns import Turns
from streambss.models.voice import Voice

# A move is speech that ends for good in one place and then begins in another, in the same voice.
STRAY_S, STRAY = 1.0, 0.2  # how much may be out of that order: in seconds, and of the lesser part
SAME_VOICE = 0.8  # half of all moves reach it, and one pair of strangers in thirty
# In a conversation that is as likely to be a change of turn. Less is asked of the voice only if
# no turn was on offer, because someone else held the floor for a span before and after.
LIKE_VOICE, LONGEST_PAUSE_S, FLOOR_S, FLOOR_HELD = 0.4, 5.0, 8.0, 0.7
AT_ONCE = 0.3  # of the lesser's speech: two who overlap more cannot share a stream


@dataclass(frozen=True, eq=False)
class Person:
    places: tuple[Place, ...]
    turns: Turns
    voice: Voice

    @property
    def last_place(self) -> Place:
        return max(self.places, key=lambda place: place.turns.end_s)

    def __add__(self, other: "Person") -> "Person":
        return Person(
            self.places + other.places, self.turns | other.turns, self.voice + other.voice
        )


def people_at(places: list[Place], most: int) -> tuple[list[Person], list[Person]]:
    """Those who get a stream, in the order in which they first speak, and those left out.

    Beyond `most`, the less talkative share the stream of someone whom they do not talk over.
    """
    people: list[Person] = []
    spoken = [Person((p,), p.turns, p.voice) for p in places if p.turns.seconds]
    for arrival in sorted(spoken, key=lambda person: person.turns.start_s):
        if movers := list(_movers(arrival, people, spoken)):
            people[max(movers)[1]] += arrival
        else:
            people.append(arrival)
    people.sort(key=lambda person: -person.turns.seconds)
    seated, left_out = people[:most], []
    for guest in people[most:]:
        hosts = [
            (guest.voice.likeness(host.voice), n)
            for n, host in enumerate(seated)
            if guest.turns.shared_s(host.turns) < AT_ONCE * guest.turns.seconds
        ]
        if hosts:
            seated[max(hosts)[1]] += guest
        else:
            left_out.append(guest)
    return sorted(seated, key=lambda person: person.turns.start_s), left_out


def _movers(
    new: Person, people: list[Person], everyone: list[Person]
) -> Iterator[tuple[float, int]]:
    """The voice's likeness and the number of each person who may have moved to the new place."""
    arrived_s = new.turns.start_s
    for n, old in enumerate(people):
        likeness, left_s = old.voice.likeness(new.voice), old.turns.end_s
        spans = [(left_s - FLOOR_S, left_s), (arrived_s, arrived_s + FLOOR_S)]
        talked_over = arrived_s - left_s < LONGEST_PAUSE_S and any(
            np.diff(other.turns.spoken_by(spans)).min() > FLOOR_HELD * FLOOR_S for other in everyone
        )
        stray_s = min(STRAY_S, STRAY * min(old.turns.seconds, new.turns.seconds))
        alike = likeness > (LIKE_VOICE if talked_over else SAME_VOICE)
        if alike and old.turns.out_of_order_s(new.turns) <= stray_s:
            yield likeness, n
