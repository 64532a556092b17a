import numpy as np
import pytest

from streambss.dsp.resample import Resampler, delayed

RATES = [(48000, 16000), (44100, 16000), (96000, 16000), (11025, 16000), (16000, 44100)]


def tone(hertz, rate, samples):
    return np.sin(2 * np.pi * hertz * np.arange(samples) / rate).astype(np.float32)[None]


def convert(signals, source, target, cuts=()):
    resampler = Resampler(len(signals), source, target)
    pieces = [resampler.process(piece) for piece in np.split(signals, cuts, axis=1)]
    return np.concatenate([*pieces, resampler.flush()], axis=1)


@pytest.mark.parametrize(("source", "target"), RATES)
@pytest.mark.parametrize("share", [0.02, 0.43])
def test_a_tone_keeps_its_level_and_its_time(source, target, share):
    hertz = share * min(source, target)
    out = convert(tone(hertz, source, source // 5), source, target)
    assert out.shape[1] == target // 5
    np.testing.assert_allclose(
        out[:, 99:-99], tone(hertz, target, target // 5)[:, 99:-99], atol=0.01
    )


def test_what_does_not_fit_is_removed():
    assert np.abs(convert(tone(9200, 48000, 9600), 48000, 16000)[:, 50:-50]).max() < 1e-3


@pytest.mark.parametrize(("source", "target"), RATES)
def test_chunking_changes_nothing(source, target):
    rng = np.random.default_rng(1)
    signals = rng.standard_normal((2, 3000), np.float32)
    cuts = np.sort(rng.integers(3000, size=200))
    assert np.array_equal(convert(signals, source, target, cuts), convert(signals, source, target))


def test_a_sliding_delay_is_exact_up_to_near_the_highest_frequency():
    now = np.arange(4000)
    tones = np.sin(np.outer([0.1, 1.2, 2.6], now)).astype(np.float32)
    out = delayed(tones, 100, 3800, np.full(3, 20.0), np.full(3, 1e-3), 0)
    expected = np.sin(np.outer([0.1, 1.2, 2.6], 80 + 0.999 * now[:3800]))
    assert np.abs(out - expected).max() < 0.01
