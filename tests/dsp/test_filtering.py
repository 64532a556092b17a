from itertools import pairwise, starmap

import numpy as np
import pytest
from scipy import fft, linalg, signal

from streambss.audio.ring import Ring
from streambss.dsp import butterflies
from streambss.dsp.causal import causal_filter
from streambss.dsp.fir import Fir
from streambss.dsp.linalg import covariance
from streambss.dsp.partitioned import Convolver, partition
from streambss.dsp.stft import Stft


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def convolved(signals, taps):
    full = signal.fftconvolve(signals[:, None].astype(float), taps, axes=2).sum(axis=0)
    return full[:, : signals.shape[1]]


@pytest.mark.parametrize("stft", [Stft(64, 16), Stft(96, 48, 1.4), Stft(64, 32, 1.0)])
def test_the_stft_matches_its_definition_streams_and_inverts(stft):
    x = noise(2, stft.overlap + 20 * stft.hop)
    spectra = stft.analyse(x)
    frame = x[1, 3 * stft.hop :][: stft.size] * stft.window
    np.testing.assert_allclose(spectra[3, 1], np.fft.rfft(frame), atol=1e-4)
    np.testing.assert_allclose(stft.analyse(x[:, 7 * stft.hop :]), spectra[7:], atol=1e-5)
    inner = slice(stft.overlap, -stft.overlap)
    np.testing.assert_allclose(stft.synthesise(spectra)[:, inner], x[:, inner], atol=1e-5)


@pytest.mark.parametrize("length", [1, 7, 300])
def test_fir_filters_apply_and_compose(length):
    x, first, second = noise(3, 2000), Fir(noise(3, 2, length)), Fir(noise(2, 4, 200))
    once = convolved(x, first.taps)
    np.testing.assert_allclose(first.apply(x), once[:, length - 1 :], atol=1e-3)
    both = convolved(x, first.then(second).taps)
    np.testing.assert_allclose(both, convolved(once, second.taps), atol=1e-2)


def test_cutting_keeps_taps_at_their_times():
    fir = Fir(np.arange(1, 6, dtype=np.float32).reshape(1, 1, 5), lead=2)
    assert fir.cut(1, 3).taps.ravel().tolist() == [2, 3, 4]
    assert fir.cut(3, 7).taps.ravel().tolist() == [0, 1, 2, 3, 4, 5, 0]


@pytest.mark.parametrize("size", [4, 64, 1024])
def test_the_butterflies_evaluate_at_their_frequencies_and_invert(size):
    x, turns = noise(3, size), butterflies.twiddles(size)
    spectra = butterflies.transform(x.copy(), turns)
    ours = spectra[:, : size // 2] + 1j * spectra[:, size // 2 :]
    slow = x @ np.exp(2j * np.pi * np.outer(np.arange(size), butterflies.frequencies(size)))
    np.testing.assert_allclose([ours.real, abs(ours)], [slow.real, abs(slow)], atol=1e-3)
    np.testing.assert_allclose(butterflies.invert(spectra, turns) / (size // 2), x, atol=1e-5)


def test_partitioned_convolution_is_convolution_in_any_pieces_and_follows_a_new_filter():
    x, ring = noise(3, 16 * 200), Ring(3, 1024)
    old, new = noise(2, 3, 3, 16 * 24)
    old[:, 1] = 0
    convolver, pieces = Convolver(ring.samples, partition(old, 16), 4, 2), []
    for n, blocks in enumerate([1, 4, 2, 8, 5] * 10):
        if n == 26:
            convolver.replace(partition(new, 16))
            change = ring.end
        start = ring.end
        ring.write(x[:, start : start + 16 * blocks])
        pieces += list(convolver.process(start, ring.end))
    out, faded = np.hstack(pieces), change + 2 * 16
    np.testing.assert_allclose(out[:3, :change], convolved(x, old)[:, :change], atol=1e-3)
    np.testing.assert_allclose(out[:3, faded:], convolved(x, new)[:, faded:], atol=1e-3)
    assert not out[3].any()


def test_a_new_filter_fades_in_without_a_click():
    taps = np.zeros((1, 1, 128), np.float32)
    taps[..., 0] = 1
    convolver = Convolver(np.ones((1, 512), np.float32), partition(taps, 32), 1, 4)
    convolver.process(0, 192)
    convolver.replace(partition(-taps, 32))
    out = convolver.process(192, 384).ravel()
    assert out[0] == pytest.approx(1, abs=1e-3)
    assert out[128:] == pytest.approx(-1, abs=1e-5)
    assert np.abs(np.diff(out)).max() < 0.03


def test_two_filters_within_one_cross_fade_make_no_jump_whatever_the_chunking():
    def output(*chunks):
        taps = np.eye(1, 128, dtype=np.float32)[None]
        convolver = Convolver(np.ones((1, 1024), np.float32), partition(taps, 32), 1, 4)
        convolver.process(0, 192)
        convolver.replace(partition(-taps, 32))
        first = convolver.process(192, 256)
        convolver.replace(partition(taps / 2, 32))
        rest = starmap(convolver.process, pairwise(256 + 32 * np.cumsum([0, *chunks])))
        return np.concatenate([first, *rest]).ravel()

    whole = output(9)
    assert whole[0] == pytest.approx(1, abs=1e-3)
    assert whole[256:] == pytest.approx(0.5, abs=1e-5)
    assert np.abs(np.diff(whole)).max() < 0.03
    for chunks in [1] * 9, [2, 7], [3, 1, 5], [1, 6, 2]:
        np.testing.assert_allclose(output(*chunks), whole, atol=1e-6)


def test_the_causal_filter_solves_its_least_squares_problem():
    size, lead, history = 32, 2, 9
    sources = fft.rfft(noise(200, 3, size)) * fft.rfft(noise(1, 3, 4), size)
    sources[:, 1] += sources[:, 0] * fft.rfft(noise(3), size)
    matrices, ideal = covariance(sources), fft.rfft(noise(3, 1, size))
    ours = causal_filter(ideal, matrices, lead, history, iterations=40)

    # The same by dense least squares: each bin's error, weighted as the docstring says.
    delays = np.exp(-2j * np.pi * np.outer(np.arange(17), np.arange(-lead, history + 1)) / size)
    rows, targets = [], []
    for f, count in enumerate([1, *[2] * 15, 1]):
        matrix = matrices[..., f].astype(complex)
        root = linalg.cholesky(count * matrix / np.sqrt(np.trace(matrix).real))
        rows.append(np.kron(root, delays[f]))
        targets.append(root @ ideal[:, 0, f])
    a, b = np.vstack(rows), np.concatenate(targets)
    best = np.linalg.lstsq(np.vstack([a.real, a.imag]), np.concatenate([b.real, b.imag]))[0]
    np.testing.assert_allclose(ours.taps.ravel(), best, atol=0.02)
    assert ours.lead == lead
