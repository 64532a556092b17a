"""Several recorders, and an array that starts on the wrong channel, through whole methods."""

from functools import cache

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import resample_poly

from streambss.audio.files import open_recording
from streambss.batch import runner
from streambss.batch.method import Job
from streambss.config import load_config
from streambss.demo import room
from tests.batch.support import separate_file, tracks, worst_sdr
from tests.clocks import drifted, lag
from tests.live.support import RATE, span, turns


@cache
def duet(seconds=24):
    dry = turns(seconds, (0, 0.3, seconds), (1, 1.5, seconds))
    return dry, 0.1 * room.mix(dry)[:, [0, 1, 3, 4]]


def saved(folder, *files):
    """Of samples, or of (samples, rate)."""
    paths = [folder / f"{n}.wav" for n in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        sf.write(path, *(file if isinstance(file, tuple) else (file, RATE)), "FLOAT")
    return tuple(paths)


def opened(paths, playback=()):
    with open_recording(paths, playback=playback) as recording:
        return np.concatenate([*recording.chunks(RATE)]), recording


@pytest.mark.parametrize(("method", "ppm", "loss_db"), [("auto", 100, 2), ("live", -20, 4)])
def test_two_clocks_separate_nearly_as_one(tmp_path, caplog, method, ppm, loss_db):
    dry, mix = duet()
    one, two = saved(tmp_path, mix, drifted(mix, (0, 0, ppm, ppm)))
    assert separate_file(one, tmp_path / "one", method=method)["clocks"] == []
    assert "clock" not in caplog.text.replace(str(tmp_path), "")
    result = separate_file(two, tmp_path / "two", method=method)
    assert result["clocks"] == [{"channels": [2, 3], "ppm": pytest.approx(ppm, abs=1)}]
    assert "the clock of channels 2, 3 runs" in caplog.text
    assert [len(speaker["speaker_ids"]) for speaker in result["speakers"]] == [1, 1]
    scores = [worst_sdr(dry, tracks(tmp_path / name), RATE) for name in ("one", "two")]
    assert scores[1] > scores[0] - loss_db


@pytest.mark.parametrize("late_s", [0.004, -0.7, 13.3])
def test_files_are_lined_up_and_one_recorder_keeps_its_delays(tmp_path, caplog, late_s):
    mix, cut = duet()[1], round(abs(late_s) * RATE)
    cuts = [0, 0, cut, cut] if late_s > 0 else [cut, cut, 0, 0]
    files = [x[n:] for x, n in zip(drifted(mix, (0, 0, 20, 20)).T, cuts, strict=True)]
    samples, recording = opened(saved(tmp_path, *files))
    assert recording.starts_s == pytest.approx(np.divide(cuts, RATE), abs=0.001)
    assert recording.starts_s[0] == recording.starts_s[1] != recording.starts_s[2]
    assert recording.starts_s[2] == recording.starts_s[3]
    for file, start_s, channel in zip(files, recording.starts_s, samples.T, strict=True):
        assert np.array_equal(channel[round(start_s * RATE) :][: len(file)], file)
    assert "is lined up" in caplog.text


def test_files_of_different_rates_take_the_highest(tmp_path):
    mix = duet()[1]
    fast = resample_poly(mix[RATE:, 2:], 441, 160)
    samples, recording = opened(saved(tmp_path, mix[:, :2], (fast, 44100)))
    assert (recording.rate, recording.starts_s) == (44100, pytest.approx([0, 1], abs=0.001))
    slow = resample_poly(samples, 160, 441)
    assert max(abs(lag(mix[span(5, 6), c], slow[span(5, 6), c])) for c in range(4)) < 10


def test_one_recorders_files_pass_unchanged_though_a_microphone_is_far(tmp_path, caplog):
    mix = drifted(duet()[1], (0, 0, 0, 0), np.array([0, 0, 0, 200]))
    assert np.array_equal(opened(saved(tmp_path, *mix.T))[0], mix)
    assert not caplog.text


def test_an_echo_of_the_other_side_does_not_shift_a_call(tmp_path):
    call = turns(24, (0, 0, 7), (1, 7, 12), (0, 12, 19), (1, 19, 24))
    call[1] += 0.1 * np.roll(call[0], RATE // 5)
    assert np.array_equal(opened(saved(tmp_path, *call))[0], call.T)


def test_a_playback_file_keeps_its_lead(tmp_path):
    played = turns(12, (0, 0, 12))
    files = [*room.mix(np.roll(played, RATE // 10)).T[:2], played[0]]
    assert opened(saved(tmp_path, *files), playback=[2])[1].starts_s == [0, 0, 0]


def test_files_that_share_no_sound_say_so(tmp_path, caplog):
    call = turns(8, (0, 0, 8), (1, 0, 8))
    assert opened(saved(tmp_path, call[0], call[1, :-9]))[1].starts_s == [0, 0]
    assert "shares no sound" in caplog.text


@pytest.mark.parametrize("method", ["auto", "live"])
def test_what_only_one_recorder_heard_is_kept(tmp_path, caplog, method):
    dry, mix = duet(40)
    mix = drifted(mix, (0, 0, -40, -40))
    paths = saved(tmp_path, mix[: 32 * RATE, :2], mix[10 * RATE :, 2:])
    result = runner.run(Job(paths, tmp_path / "out", load_config(None, None), method))
    assert result["starts_s"] == pytest.approx([0, 10], abs=0.001)
    assert [clock["channels"] for clock in result["clocks"]] == [[2, 3]]
    assert "faulty" not in caplog.text
    streams = tracks(tmp_path / "out")
    for during, least_db in (span(3, 10), 2), (span(22, 31), 8), (span(34, 39.9), 2):
        assert worst_sdr(dry[:, during], streams[:, during], RATE) > least_db


def test_a_recording_with_its_loopbacks_shifted_is_put_back_from_its_start(tmp_path, caplog):
    hat = np.pad(room.mix(turns(8, (0, 1, 8), (1, 2, 8))), ((0, 0), (0, 2)))
    paths, array = (
        saved(tmp_path, hat, np.roll(hat, 4, axis=1)),
        {"array.playback_channels": [6, 7]},
    )
    for path in paths:
        separate_file(path, tmp_path / path.stem, array, "auto")
    assert caplog.text.count("shifted by 4") == 1
    assert "faulty" not in caplog.text
    right, shifted = tracks(tmp_path / "0"), tracks(tmp_path / "1")
    assert np.square(shifted - right).sum() < 0.01 * np.square(right).sum()
