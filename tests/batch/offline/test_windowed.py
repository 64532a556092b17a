import tracemalloc

import numpy as np
import pytest
import soundfile as sf

from streambss import ArrayConfig, separate
from streambss.batch import runner
from streambss.batch.method import Job
from streambss.batch.offline import windows
from streambss.config import Config
from streambss.demo import room
from streambss.demo.score import match, sdr
from tests.batch.support import RATE, heard, only, overlapping, worst_sdr


@pytest.fixture
def short_windows(monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_S", 10)
    monkeypatch.setattr(windows, "MARGIN_S", 1)


def test_someone_who_changes_seat_keeps_their_stream():
    before, after, other = only(0, (0, 13)), only(0, (13, 99)), room.speech()[1]
    dry, mix = heard(np.stack([before, other, after]), [0, 1, 3])
    found = separate(mix, RATE)
    assert len(found.speakers) == 2
    for half in np.s_[: 12 * RATE], np.s_[16 * RATE :]:
        matches = match(np.stack([dry[0] + dry[2], dry[1]])[:, half], found.audio[:, half], RATE)
        assert [stream for stream, _ in matches] == [0, 1]
        assert min(sdr for _, sdr in matches) > 15


def test_streams_stay_with_their_talkers_across_windows_and_silences(short_windows):
    speech = np.stack([only(0, (0, 4), (21, 99)), room.speech()[1], only(2, (12, 99))])
    dry, mix = heard(speech)
    found = separate(mix, RATE)
    assert [stream for stream, _ in match(dry, found.audio, RATE)] == [0, 1, 2]
    assert len(found.speakers) == 3
    assert worst_sdr(dry, found.audio) > 12
    assert not found.audio[2, : 10 * RATE].any()
    for talker, speaker in zip(dry, found.speakers, strict=True):
        inside = sum(np.sum(talker[int(a * RATE) : int(b * RATE)] ** 2) for a, b in speaker.turns)
        assert inside > 0.99 * np.sum(talker**2)
        assert speaker.turns.seconds < 1.35 * np.count_nonzero(talker) / RATE


def test_memory_does_not_grow_with_the_recording(tmp_path, short_windows):
    """A window's own work varies with its longest turn. So this goes by what is held between
    windows, and by the peak after the last, when the streams are written."""

    def held(repeats):
        def advance(seconds):
            between.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.reset_peak()

        sf.write(tmp_path / "long.wav", np.tile(overlapping()[1][:, :3], (repeats, 1)), RATE)
        job, between = Job((tmp_path / "long.wav",), tmp_path / "out", Config(), overwrite=True), []
        tracemalloc.start()
        try:
            runner.run(job, advance)
            return np.array([max(between), tracemalloc.get_traced_memory()[1]])
        finally:
            tracemalloc.stop()

    held(1)  # loads the kernels
    assert max(held(9) - held(3)) < 60 * RATE * 4 / 2  # half of one more minute of one stream


@pytest.mark.parametrize("method", ["auto", "smm"])
def test_directions_are_found_and_a_named_seat_owns_its_stream(method):
    dry, mix = overlapping()
    first, second, _, empty = room.AZIMUTHS_DEG
    array = ArrayConfig(positions_m=room.POSITIONS_M, seats={"nobody": empty, "guest": second})
    found = separate(mix * np.float32([1, 1, 0, 1, 1, 1]), RATE, method=method, array=array)
    assert [(s.stream, s.seat) for s in found.speakers] == [(1, "guest"), (2, None)]
    assert [s.azimuth_deg for s in found.speakers] == pytest.approx([second, first], abs=5)
    assert [stream for stream, _ in match(dry, found.audio, RATE)] == [2, 1]
    assert not found.audio[0].any()


def test_speakers_is_an_upper_bound(caplog):
    dry, mix = overlapping()
    assert len(separate(mix, RATE, speakers=4).audio) == 2
    [one] = separate(mix, RATE, speakers=1).audio
    assert max(sdr(talker, one, RATE) for talker in dry) > 15
    assert "left out" in caplog.text
