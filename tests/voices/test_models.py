import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import onnx
import pytest
from scipy import signal

from streambss.errors import InputError, StreambssError
from streambss.voices import files
from streambss.voices.choice import best_model
from streambss.voices.filterbank import filter_bank
from streambss.voices.neural import Neural
from streambss.voices.prints import NOTHING, Print
from streambss.voices.spectral import Spectral
from tests.voices.support import RATE, said


def small_model(bands=80):
    """Each band's highest level."""
    text = f"""<ir_version: 8, opset_import: ["": 13]>
    peaks (float[1, T, {bands}] x) => (float[1, {bands}] y) {{
        y = ReduceMax<axes = [1], keepdims = 0>(x)
    }}"""
    return onnx.parser.parse_model(text).SerializeToString()


def test_a_tone_lies_in_its_mel_band():
    bank = filter_bank(np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE).astype(np.float32))
    mels = 1127 * np.log1p(np.array([20, 1000, 8000]) / 700)
    assert bank.shape == (98, 80)
    assert set(bank.argmax(axis=1)) == {round(81 * (mels[1] - mels[0]) / (mels[2] - mels[0])) - 1}


def test_prints_add_up_by_their_seconds():
    total = Print(np.array([1.0]), 1) + NOTHING + Print(np.array([5.0]), 3)
    assert (total.mean, total.seconds) == ([4], 4)


def test_the_spectral_print_tells_voices_apart_at_any_level_and_rate():
    model = Spectral()
    firsts = [model.print(said(k, 0, 1), RATE) for k in range(3)]
    seconds = [
        model.print(signal.resample_poly(said(k, 2, 3), 3, 1) / 999, 48000) for k in range(3)
    ]
    odds = np.array([[model.odds(a, b) for a in firsts] for b in seconds])
    np.testing.assert_array_equal(odds > 0, np.eye(3))


@pytest.mark.parametrize("samples", [np.zeros(RATE), np.ones(100), np.zeros(0)])
def test_no_speech_says_nothing(samples):
    model = Spectral()
    heard = model.print(samples.astype(np.float32), RATE)
    assert model.odds(heard, model.print(said(0, 0), RATE)) == heard.seconds == 0


def test_a_named_model_is_run_on_the_filter_bank_less_its_mean(tmp_path, monkeypatch):
    (path := tmp_path / "small.onnx").write_bytes(small_model())
    monkeypatch.setenv("STREAMBSS_VOICE_MODEL", str(path))
    noise = np.random.default_rng(0).standard_normal(RATE).astype(np.float32)
    peaks = filter_bank(noise).max(axis=0) - filter_bank(noise).mean(axis=0)
    heard = best_model().print(noise, RATE)
    np.testing.assert_allclose(heard.mean, peaks / np.linalg.norm(peaks), atol=1e-4)
    assert hashlib.sha256(small_model()).hexdigest()[:16] in best_model().name


@pytest.mark.parametrize("content", [b"", b"text", small_model(40), None], ids=range(4))
def test_another_file_is_no_model(content, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMBSS_VOICE_MODEL", str(path := tmp_path / "other.onnx"))
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"other\.onnx"):
        best_model()


def test_only_the_pinned_file_is_kept_and_then_used(tmp_path, monkeypatch):
    served = tmp_path / files.REPOSITORY / "resolve" / files.REVISION / files.FILE
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with pytest.raises(StreambssError, match="404"):
            files.fetch_model()
        served.parent.mkdir(parents=True)
        served.write_bytes(small_model())
        with pytest.raises(StreambssError, match="checksum"):
            files.fetch_model()
        assert isinstance(best_model(), Spectral)
        monkeypatch.setattr(files, "SHA256", hashlib.sha256(small_model()).hexdigest())
        files.fetch_model()
        hub.shutdown()
    assert files.fetch_model().read_bytes() == small_model()  # with no hub
    assert isinstance(best_model(), Neural)
