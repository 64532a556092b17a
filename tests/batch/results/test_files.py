import json
from contextlib import closing

import numpy as np
import pytest
import soundfile as sf
from scipy import signal

from streambss.audio.files import Recording
from streambss.batch import runner
from streambss.batch.method import Job
from streambss.batch.results.tracks import Track
from streambss.config import Config
from tests.batch.support import overlapping, worst_sdr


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


def test_utterances_are_laid_on_a_track_in_any_order_and_may_overlap(tmp_path):
    rng, rate = np.random.default_rng(0), 100
    expected = np.zeros(300 * rate, np.float32)
    recording = Recording("", rate, 1, None, False, None, len(expected))
    with closing(Track(tmp_path / "track.wav", rate, recording)) as track:
        for end_s in 25, 26, 27, 120, 121, 150, 300:
            samples = rng.standard_normal(rng.integers(20 * rate), np.float32)
            start = (end_s - rng.integers(3)) * rate - len(samples)
            track.add(start, samples)
            expected[start : start + len(samples)] += samples
        track.finish()
    np.testing.assert_allclose(sf.read(tmp_path / "track.wav")[0], expected, atol=1e-6)
