import numpy as np
from scipy import linalg, signal, stats

from streambss.models.surrogates import TAPERS, sine_tapers, surrogate

RATE, SIZE, DRAWS = 2000, 60, 20_000


def block():
    """Three channels of different colours, two of them coherent, with power at both band edges."""
    white = np.random.default_rng(0).standard_normal((3, SIZE))
    low = signal.lfilter([1], [1, -0.8], white[0])
    return np.stack([low, np.roll(low, 3) + white[1], np.diff(white[2], prepend=0)]).astype("f")


def draws(original):
    """(draws, channels, samples): the blocks of a surrogate are independent."""
    drawn = surrogate(np.tile(original, DRAWS), RATE, np.random.default_rng(1))
    return drawn.reshape(len(original), DRAWS, SIZE).swapaxes(0, 1).astype(float)


def covariance(original, i, j):
    """Between any two samples of two channels, by the multitaper estimate."""
    tapered = [(taper * original[i], taper * original[j]) for taper in sine_tapers(SIZE)]
    lags = np.mean([np.correlate(a, b, "full") for a, b in tapered], axis=0)
    return linalg.toeplitz(lags[SIZE - 1 :], lags[SIZE - 1 :: -1])


def test_the_tapers_are_orthonormal():
    np.testing.assert_allclose(sine_tapers(480) @ sine_tapers(480).T, np.eye(TAPERS), atol=1e-5)


def test_surrogates_have_the_estimated_spectra_and_cross_spectra():
    original = block()
    drawn, fourier = draws(original), linalg.dft(SIZE)
    spectra = drawn @ fourier
    measured = np.einsum("nif,njf->ijf", spectra, spectra.conj()) / DRAWS
    expected = np.array(
        [
            [np.diag(fourier @ covariance(original, i, j) @ fourier.conj()) for j in range(3)]
            for i in range(3)
        ]
    )
    levels = np.sqrt(np.einsum("iif->if", expected).real)
    assert np.abs((measured - expected) / (levels * levels[:, None])).max() < 0.04
    assert np.abs(expected[0, 1].imag / (levels[0] * levels[1])).max() > 0.5


def test_they_are_gaussian_and_stationary_and_do_not_wrap_round():
    original = block()
    drawn, expected = draws(original), covariance(original, 0, 1)
    measured = drawn[:, 0].T @ drawn[:, 1] / DRAWS
    np.testing.assert_allclose(measured, expected, atol=0.05 * expected.max())
    assert np.abs(stats.kurtosis(drawn, axis=(0, 2))).max() < 0.1


def test_each_block_keeps_its_own_level_and_the_seed_decides_the_rest():
    original = np.hstack([block(), 0 * block(), 100 * block()[:, :50]])
    first, again, other = (surrogate(original, RATE, np.random.default_rng(n)) for n in (0, 0, 1))
    assert first.shape == original.shape
    assert not first[:, SIZE : 2 * SIZE].any()
    assert first[:, 2 * SIZE :].std() > 30 * first[:, :SIZE].std()
    assert np.array_equal(first, again) and not np.allclose(first, other)
