"""The daemon and `--method live` with more talkers than microphones."""

import numpy as np
import soundfile as sf

from streambss import Separator
from streambss.batch import runner
from streambss.batch.method import Job
from streambss.config import load_config
from tests.live.support import RATE, separate, span
from tests.live.test_masks import PAIR, trio


def test_it_publishes_the_engine_s_streams_and_its_true_latency(start, tmp_path):
    mix = trio()[1][span(0, 5), PAIR]
    sf.write(tmp_path / "pair.wav", mix, RATE, "FLOAT")
    arguments = "--input", tmp_path / "pair.wav", "--speakers", 3, "--wait-for-subscriber"
    daemon = start(*arguments, "--speed", 2)
    assert daemon.end() == "end_of_input"
    assert daemon.heard.headers("status/", streams=3, latency_ms=64)
    assert len(daemon.heard.headers("event/", type="joined")) >= 2
    assert daemon.heard.headers("utterance/1/", speaker=1)
    expected = separate(mix, Separator(2, RATE, speakers=3)).audio
    np.testing.assert_allclose([daemon.heard.audio(n) for n in range(3)], expected, atol=1e-5)


def test_a_file_s_result_has_the_true_latency_too(tmp_path):
    sf.write(tmp_path / "pair.wav", trio()[1][span(0, 1), PAIR], RATE)
    config = load_config(None, {"separation.speakers": 3, "separation.latency_ms": 16})
    job = Job((tmp_path / "pair.wav",), tmp_path / "out", config, "live")
    assert runner.run(job)["latency_ms"] == 64
