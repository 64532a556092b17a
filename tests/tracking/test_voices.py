"""Who said each turn, given prints that are plain numbers."""

import numpy as np

from streambss.tracking.voices import LAG, REMEMBERED, Turn, Voices, with_hindsight
from streambss.voices.prints import Print


class Numbers:
    def odds(self, first, second):
        return first.seconds * (3 - 6 * min(abs(first.mean[0] - second.mean[0]), 1))


def turns(*said, step_s=3):
    """Of (place, voice, seconds of speech) each."""
    return [
        Turn(place, n * step_s, n * step_s + seconds, Print(np.array([voice]), seconds))
        for n, (place, voice, seconds) in enumerate(said)
    ]


def test_hindsight_places_a_swap_at_its_first_faint_turn():
    said = turns(*[(0, 0, 2), (1, 1, 2)] * LAG, (1, 0, 0.3), *[(0, 1, 2), (1, 0, 2)] * LAG)
    assert with_hindsight(said, Numbers()) == [turn.print.mean[0] for turn in said]


def test_one_odd_turn_changes_nobody():
    assert with_hindsight(turns((0, 0, 3), (0, 7, 3), (0, 0, 3)), Numbers()) == [0, 0, 0]


def test_two_who_sound_alike_and_talk_at_once_are_two():
    assert with_hindsight(turns((0, 0, 3), (1, 0, 3), step_s=0.5), Numbers()) == [0, 1]
    assert with_hindsight(turns((0, 0, 3), (1, 0, 3)), Numbers()) == [0, 0]


def test_a_sound_without_a_place_is_only_ever_someone_known():
    assert with_hindsight(turns((0, 0, 3), (None, 0, 3), (None, 5, 3)), Numbers()) == [0, 0, None]


def test_memory_is_bounded():
    voices = Voices(Numbers())
    for turn in turns(*[(n, n, 2) for n in range(3 * REMEMBERED)]):
        voices.hear(turn, first=True)
        voices.forget()
    assert (len(voices.best.voices), len(voices.best.said)) == (REMEMBERED, LAG + 1)
