import numpy as np
import pytest

from streambss import Separator
from streambss.demo import room
from tests.clocks import drifted
from tests.live.support import RATE, Result, duet, separate, span, turns

HAT = {"playback_channels": [6, 7], "positions_m": room.POSITIONS_M}


def hat(playing=False, seconds=5):
    dry = turns(seconds, (0, 0.3, seconds), (1, 0, seconds * playing))
    return np.hstack([room.mix(dry), np.tile(dry[1, :, None], 2)])


@pytest.mark.parametrize(
    ("by", "playing", "profile"),
    [(2, False, "full"), (4, True, "full"), (3, False, "full"), (6, False, "light")],
)
def test_loopbacks_show_a_shift_at_the_first_open(by, playing, profile):
    separator = Separator(8, RATE, array=HAT, profile=profile)
    result = separate(np.roll(hat(playing), by, axis=1), separator)
    [event] = result.told("channels_rotated")
    assert event.details["by"] == by
    assert event.sample < 1.5 * RATE
    assert not separator.faults
    [talker] = [label for label in separator.labels if label.speaker is not None]
    assert talker.azimuth_deg == pytest.approx(room.AZIMUTHS_DEG[0], abs=10)


@pytest.mark.parametrize("dead", [[], [5], [0], [2, 3], [4, 5]])
@pytest.mark.parametrize("playing", [False, True])
def test_dead_microphones_are_not_taken_for_loopbacks(dead, playing):
    mix = hat(playing, 3)
    mix[:, dead] = 0
    assert not separate(mix, array=HAT).told("channels_rotated")


def test_each_reopening_may_bring_another_shift():
    separator, outputs = Separator(8, RATE, array=HAT), []
    for by in (2, 6, 0):
        outputs += [separator.process(np.roll(hat(seconds=6), by, axis=1)), separator.skip(0)]
        assert not separator.faults
        assert separator.labels[0].azimuth_deg == pytest.approx(room.AZIMUTHS_DEG[0], abs=10)
    result = Result(outputs)
    assert result.told("channels_rotated", "by") == [2, 4, 2]
    assert set(result.told("joined", "speaker")) == {0}


def test_a_drift_is_announced_and_its_correction_does_not_depend_on_the_chunks():
    mix = drifted(duet()[1][span(0, 6), :4], (0, 0, 100, 100))
    whole, pieces = separate(mix, chunk=len(mix)), separate(mix, chunk=333)
    [[clock]] = whole.told("clock_drift", "clocks")
    assert clock == {"channels": [2, 3], "ppm": pytest.approx(100, abs=15)}
    assert np.array_equal(whole.audio, pieces.audio)


@pytest.mark.parametrize(("ppm", "late"), [(100, 0), (-100, 0), (30, 16)])
def test_people_keep_their_ids_when_a_second_clock_is_lined_up(ppm, late):
    (dry, mix), second = duet(), np.array([0, 0, 0, 1, 1, 1])
    result, steady = separate(drifted(mix, ppm * second, late * second)), separate(mix)
    assert set(result.told("joined", "speaker")) == {0, 1}
    for talker in dry:
        scores = [each.best(talker, 12, 14) for each in (result, steady)]
        assert scores[0] > min(scores[1] - 4, 14)
