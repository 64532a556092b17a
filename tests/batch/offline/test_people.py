import numpy as np
import pytest

from streambss.batch.offline.people import Part, Person, with_streams
from streambss.batch.turns import Turns


def grouped(parts, most=8, unproven=()):
    people = [Person.of([part], n not in unproven) for n, part in enumerate(parts)]
    groups = with_streams(people, most)
    return [[sorted(map(parts.index, person.parts)) for person in group] for group in groups]


def part(*spans):
    return Part(Turns(spans))


def test_people_are_numbered_as_they_first_speak_and_the_unproven_come_last():
    parts = [part((22, 40)), part((0, 1)), part((2, 20))]
    assert grouped(parts) == [[[1], [2], [0]], []]
    assert grouped(parts, unproven=[1]) == [[[2], [0], [1]], []]


def test_with_too_few_streams_they_are_shared_before_anyone_is_left_out():
    parts = [part((0, 20), (30, 50)), part((21, 29)), part((5, 15), (22, 25))]
    assert grouped(parts, most=1) == [[[0, 1]], [[2]]]


def test_someone_unproven_never_takes_a_talkers_stream():
    assert grouped([part((0, 9)), part((2, 6))], most=1, unproven=[0]) == [[[1]], [[0]]]


def test_turns_agree_with_the_flags_they_came_from():
    flags = np.random.default_rng(0).random((2, 500)) < [[0.3], [0.6]]
    a, b = Turns(), Turns()
    for first in range(0, 500, 100):
        for turns, row in zip((a, b), flags, strict=True):
            turns.mark(row[first : first + 100], first, 10)
    assert a.seconds == pytest.approx(flags[0].sum() / 10)
    assert Turns([*a, *b]).seconds == pytest.approx(flags.any(axis=0).sum() / 10)
    assert a.shared_s(b) == pytest.approx(flags.all(axis=0).sum() / 10)
    assert len(list(b)) == np.count_nonzero(np.diff(flags[1], prepend=False) & flags[1])
