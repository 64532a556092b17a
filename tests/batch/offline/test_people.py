import numpy as np
import pytest

from streambss.batch.offline.people import people_at
from streambss.batch.offline.places import Place
from streambss.batch.turns import Turns
from streambss.models.voice import Voice


def place(pitches, *spans):
    return Place(np.zeros(0), 0, Voice(np.array(pitches, float), np.zeros(2), 1), Turns(spans))


LOW, HIGH, LOWISH = (1, 0, 0), (0, 1, 0), (0.4, 0, 0.6)


def grouped(places, most=8):
    seated, left_out = people_at(places, most)
    return [[sorted(map(places.index, p.places)) for p in group] for group in (seated, left_out)]


@pytest.mark.parametrize(
    ("places", "people"),
    [
        ([place(LOW, (22, 40)), place(LOW, (0, 20))], [[0, 1]]),
        ([place(HIGH, (22, 40)), place(LOW, (0, 20))], [[1], [0]]),
        ([place(LOW, (0, 10), (20, 30)), place(LOW, (10, 20), (30, 40))], [[0], [1]]),
        ([place(LOW, (0, 20)), place(LOWISH, (22, 40))], [[0], [1]]),
        ([place(LOW, (0, 20)), place(LOWISH, (22, 40)), place(HIGH, (1, 39))], [[0, 1], [2]]),
        (
            [place(LOW, (0, 20)), place(LOWISH, (22, 40)), place(HIGH, (1, 5), (35, 45))],
            [[0], [2], [1]],
        ),
        (
            [place(LOW, (0, 9)), place(LOW, (10, 19)), place(LOW, (20, 29)), place(HIGH)],
            [[0, 1, 2]],
        ),
    ],
    ids=[
        "a move",
        "a newcomer",
        "twins",
        "in doubt",
        "talked over",
        "a change of turn",
        "two moves",
    ],
)
def test_who_is_who(places, people):
    assert grouped(places) == [people, []]


def test_with_too_few_streams_they_are_shared_before_anyone_is_left_out():
    places = [place(LOW, (0, 20), (30, 50)), place(HIGH, (21, 29)), place(HIGH, (5, 15), (22, 25))]
    assert grouped(places, most=1) == [[[0, 1]], [[2]]]


def test_turns_agree_with_the_flags_they_came_from():
    flags = np.random.default_rng(0).random((2, 500)) < [[0.3], [0.6]]
    a, b = Turns(), Turns()
    for first in range(0, 500, 100):
        for turns, row in zip((a, b), flags, strict=True):
            turns.mark(row[first : first + 100], first, 10)
    assert a.seconds == pytest.approx(flags[0].sum() / 10)
    assert (a | b).seconds == pytest.approx(flags.any(axis=0).sum() / 10)
    assert a.shared_s(b) == pytest.approx(flags.all(axis=0).sum() / 10)
    stray = min(flags[0, n:].sum() + flags[1, :n].sum() for n in range(501))
    assert a.out_of_order_s(b) == pytest.approx(stray / 10)
    assert len(list(b)) == np.count_nonzero(np.diff(flags[1], prepend=False) & flags[1])
