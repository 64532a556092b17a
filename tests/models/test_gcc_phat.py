from itertools import combinations

import numpy as np
import pytest

from streambss.models.gcc_phat import Gcc, pairs, phases, steering

RADIANS = np.arange(8, 232, dtype=np.float32) * np.float32(2 * np.pi / 32)  # per millisecond
SPACING_MS = 1 / 32


def noise(*shape):
    return np.random.default_rng(shape).standard_normal((*shape, 2)).view(complex)[..., 0]


def heard(delays_ms, levels):
    """The covariance of sounds with these (sounds, microphones) delays, and of sensor noise."""
    paths = np.exp(-1j * np.multiply.outer(delays_ms, RADIANS))
    spectra = np.einsum("k,ktf,kmf->tmf", levels, noise(len(levels), 20, len(RADIANS)), paths)
    spectra += 0.3 * noise(*spectra.shape)
    return np.einsum("tif,tjf->ijf", spectra.conj(), spectra)


def test_the_correlation_is_the_inverse_fourier_sum():
    gcc, cross = Gcc(RADIANS, 1, SPACING_MS), noise(2, 3, len(RADIANS))
    assert gcc.lags == pytest.approx(np.linspace(-1, 1, 65))
    slow = [(cross * np.exp(1j * RADIANS * lag)).real.sum(axis=-1) for lag in gcc.lags]
    np.testing.assert_allclose(gcc.correlate(cross), np.stack(slow, axis=-1), atol=1e-3)


def test_pairs_phases_and_steering_match_their_definitions():
    matrix, delays = noise(4, 4, 5), np.float32([0.3, -0.2])
    np.testing.assert_array_equal(pairs(matrix), [matrix[i, j] for i in range(4) for j in range(i)])
    np.testing.assert_allclose(phases(matrix), np.exp(1j * np.angle(matrix)), atol=1e-6)
    assert not phases(np.zeros(3, np.complex64)).any()
    expected = np.exp(-1j * np.outer(delays, RADIANS))
    np.testing.assert_allclose(steering(delays, RADIANS), expected, atol=1e-5)


@pytest.mark.parametrize("mics", [2, 3, 4, 8])
@pytest.mark.parametrize("levels", [[1], [1, 0.6], [0.6, 1]])
def test_the_strongest_sounds_delays_are_recovered(mics, levels):
    delays = np.random.default_rng(mics).uniform(-1, 1, (len(levels), mics))
    [found] = Gcc(RADIANS, 3, SPACING_MS).delays(phases(pairs(heard(delays, levels)))[None])
    strongest = delays[np.argmax(levels)]
    assert found == pytest.approx(strongest - strongest.mean(), abs=SPACING_MS)


def test_the_search_finds_what_an_exhaustive_one_does():
    gcc, truths = Gcc(RADIANS, 1, SPACING_MS), np.random.default_rng(0).uniform(-0.2, 0.2, (5, 3))
    covariances = phases(np.stack([heard(truth[None], [1]) for truth in truths]))
    grid = np.stack(np.meshgrid(0, gcc.lags[16:-16], gcc.lags[16:-16]), axis=-1).reshape(-1, 3)
    for found, matrix in zip(gcc.delays(pairs(covariances)), covariances, strict=True):
        scores = sum(
            (np.exp(1j * np.outer(grid[:, j] - grid[:, i], RADIANS)) @ matrix[i, j]).real
            for i, j in combinations(range(3), 2)
        )
        best = grid[np.argmax(scores)]
        assert found == pytest.approx(best - best.mean(), abs=SPACING_MS)
