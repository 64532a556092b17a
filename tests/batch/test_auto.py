import json
import tracemalloc

import numpy as np
import pytest
import soundfile as sf
from scipy import signal

from streambss import ArrayConfig, InputError, separate
from streambss.batch import runner
from streambss.batch.method import Job
from streambss.batch.offline import auto, windows
from streambss.config import Config
from streambss.demo import room
from streambss.demo.score import match, sdr
from tests.batch.support import RATE, halved, heard, overlapping, worst_sdr

METHODS = "auto", "smm", "iva", "smm-iva"


@pytest.fixture
def short_windows(monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_S", 10)
    monkeypatch.setattr(windows, "MARGIN_S", 1)


def only(speech, *spans_s):
    """The talker's sentences that start within those seconds."""
    kept = np.zeros_like(room.speech(3)[speech])
    for start, stop, _ in room.sentences(speech):
        if any(low <= start / room.RATE < high for low, high in spans_s):
            kept[start:stop] = room.speech(3)[speech, start:stop]
    return kept


@pytest.mark.parametrize(("talkers", "seconds", "least_db"), [(1, 10, 20), (2, 4, 12), (3, 14, 15)])
def test_talkers_are_counted_and_separated(talkers, seconds, least_db):
    dry, mix = overlapping(talkers, seconds)
    found = separate(mix, RATE)
    assert len(found.speakers) == len(found.audio) == talkers
    assert worst_sdr(dry, found.audio) > least_db


@pytest.mark.parametrize(("seconds", "crowd"), [(6, auto.CROWD), (10, 2)])
def test_a_large_array_is_searched_in_part_or_for_a_crowd_whole(seconds, crowd, monkeypatch):
    monkeypatch.setattr(auto, "CROWD", crowd)
    speech = room.speech()[:, : seconds * room.RATE]
    (dry, left), (_, right) = heard(speech), heard(speech, [2, 3])
    right += np.random.default_rng(1).normal(0, right.std() / 50, right.shape)
    found = separate(np.hstack([left, right]), RATE)
    assert len(found.speakers) == 2
    assert worst_sdr(dry, found.audio) > 20


def test_speakers_is_an_upper_bound(caplog):
    dry, mix = overlapping()
    assert len(separate(mix, RATE, speakers=4).audio) == 2
    [one] = separate(mix, RATE, speakers=1).audio
    assert max(sdr(talker, one, RATE) for talker in dry) > 15
    assert "left out" in caplog.text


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


def test_a_fan_is_no_talker():
    dry, mix = overlapping()
    hum = signal.lfilter([1], [1, -0.9], np.random.default_rng(1).standard_normal(2 * len(mix)))
    fan = heard(hum[None], [3])[1]
    found = separate(mix + fan * mix.std() / fan.std() / 2, RATE)
    assert len(found.speakers) == 2
    assert worst_sdr(dry, found.audio) > 10
    assert separate(fan, RATE).speakers == []


def test_what_a_loudspeaker_plays_is_cancelled():
    dry, mix = overlapping()
    played, echo = heard(3 * room.speech(3)[2:, : 2 * len(mix)], [2])
    array = ArrayConfig(playback_channels=[0])
    found = separate(np.hstack([played.T, mix + echo]), RATE, array=array)
    assert len(found.speakers) == 2
    assert worst_sdr(dry, found.audio) > 12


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
    def peak(repeats):
        sf.write(tmp_path / "long.wav", np.tile(overlapping()[1][:, :3], (repeats, 1)), RATE)
        tracemalloc.start()
        try:
            runner.run(Job((tmp_path / "long.wav",), tmp_path / "out", Config(), overwrite=True))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # loads the kernels
    assert peak(9) - peak(3) < 60 * RATE * 4 / 2  # half of one more minute of one stream


def test_faulty_channels_and_any_gain():
    dry, mix = overlapping()
    clean = separate(mix, RATE).audio
    for gain in 1e-7, 32768:
        scaled = separate(gain * mix, RATE).audio / gain
        assert np.linalg.norm(scaled - clean) < 0.02 * np.linalg.norm(clean)
    assert clean.std() == pytest.approx(mix.std() / np.sqrt(2), rel=0.35)
    faulty = np.hstack([np.zeros_like(mix[:, :1]), mix + 0.5, mix[:, 2:3]])
    faulty[::1000, 5] = np.nan
    streams = separate(faulty, RATE).audio
    assert len(streams) == 2
    assert worst_sdr(dry, streams) > 14


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("rate", "samples"),
    [
        (8000, np.zeros((0, 2))),
        (44100, np.ones((1, 3))),
        (96000, np.random.default_rng(0).standard_normal((1001, 9))),
        (16000, np.zeros((5000, 2))),
        (8000, np.full((5000, 2), np.nan)),
        (11025, halved(room.speech(1).T[:40000], 0).repeat(2, axis=1)),
        (8000, np.eye(8000, 3, -2)),
    ],
    ids=["empty", "a sample", "noise", "silence", "nan", "twins", "clicks"],
)
def test_anything_gives_finite_audio_of_its_length(method, rate, samples):
    for speakers in None, 2:
        audio = separate(samples, rate, method=method, speakers=speakers).audio
        assert audio.shape[1] == len(samples)
        assert np.isfinite(audio).all()
        assert np.abs(audio).max(initial=0) <= 10 * np.abs(np.nan_to_num(samples)).max(initial=0)


def test_the_array_must_be_samples_by_channels():
    with pytest.raises(InputError, match="samples, channels"):
        separate(overlapping()[1].T, RATE)


def test_the_files_of_a_result(tmp_path):
    dry, mix = overlapping()
    name = "a $\\b$ 会\n.wav"
    sf.write(tmp_path / name, signal.resample_poly(mix, 441, 80), 44100, "FLOAT")
    runner.run(Job((tmp_path / name,), out := tmp_path / "out", Config(), plot=True))
    result = json.loads((out / "result.json").read_text())
    assert (result["method"], result["latency_ms"]) == ("auto", None)
    streams = np.stack([sf.read(out / speaker["file"])[0] for speaker in result["speakers"]])
    assert worst_sdr(dry, signal.resample_poly(streams, 80, 441, axis=1)) > 15
    assert (out / "speakers.png").read_bytes().startswith(b"\x89PNG")
    rows = [line.split() for line in (out / "speakers.rttm").read_text("utf-8").splitlines()]
    assert {(len(row), *row[:2]) for row in rows} == {(10, "SPEAKER", "a_$\\b$_会_")}
    for speaker in result["speakers"]:
        spoken = sum(float(row[4]) for row in rows if row[7] == f"speaker{speaker['stream']}")
        assert spoken == pytest.approx(speaker["speech_s"], abs=0.01)
