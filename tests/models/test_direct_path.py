import numpy as np
import pytest

from streambss.models import direct_path
from streambss.models.direct_path import DIRECT, MOST_ODDS, PRIORS

FRAMES, MICS, BINS = 3, 4, 224
RADIANS = np.arange(8, 8 + BINS, dtype=np.float32) * np.float32(2 * np.pi / 32)  # per millisecond
WHITE = np.eye(MICS, dtype=np.complex64)[..., None].repeat(BINS, axis=2)
# Delays in milliseconds, and gains.
ONE = np.float32([[0.12, -0.05, -0.12, 0.05], [1.2, 1, 0.75, 1]])
TWO = np.float32([[-0.1, -0.1, 0.1, 0.1], [0.9, 0.9, 1.1, 1.1]])
NOWHERE = np.float32([[0.3, 0.3, -0.9, 0.3], [1, 1, 1, 1]])
NUDGE = np.float32([[0.01, -0.01, 0.005, -0.005], [0, 0, 0, 0]])
LEAST, NEAR_MS = 9.0, 0.015


def noise(*shape):
    values = np.random.default_rng(shape).standard_normal((*shape, 2), np.float32)
    return np.ascontiguousarray(values.view(np.complex64)[..., 0])


def steering(place):
    return (place[1, :, None] * np.exp(-1j * np.outer(place[0], RADIANS))).astype(np.complex64)


def forms(unit, inverse):
    return np.einsum("tif,ijf,tjf->tf", unit, inverse, unit.conj()).real


def heard(*places, inverse=WHITE, weights=None):
    """A window in which each point is one of these sounds', and whose it is."""
    owners = np.random.default_rng(0).choice([0, 0, 0, 1, 1], (FRAMES, BINS)) % max(len(places), 1)
    spectra = 0.1 * noise(FRAMES, MICS, BINS)
    for n, place in enumerate(places):
        spectra += (noise(FRAMES, BINS) * (owners == n))[:, None] * steering(place)
    unit = spectra / np.sqrt(np.mean(np.abs(spectra) ** 2, axis=1, keepdims=True))
    weights = np.ones((FRAMES, BINS), np.float32) if weights is None else weights
    return (unit, weights, np.ascontiguousarray(forms(unit, inverse)), inverse, RADIANS), owners


def peel(window, *guesses):
    """From those delays, and equal gains."""
    candidates = np.stack(guesses)
    candidates[:, 1] = 1
    return direct_path.peel(window, candidates, LEAST, NEAR_MS)


def assert_near(found, truth, gain_error=0.06):
    assert found[0] - found[0].mean() == pytest.approx(truth[0], abs=0.003)
    assert found[1] == pytest.approx(truth[1], abs=gain_error)


def test_cross_spectra_match_their_definition():
    units, less = noise(2, FRAMES, MICS, BINS), noise(MICS, MICS, BINS)
    weights, tilt = np.abs(noise(2, FRAMES, BINS)), np.sqrt(RADIANS)
    cross, gains = direct_path.cross_spectra(units, weights, less, tilt)
    sums = np.einsum("stif,stjf,stf->sijf", units.conj(), units, weights)
    slow = (sums - less * weights.sum(axis=1)[:, None, None]) * tilt
    np.testing.assert_allclose(cross, slow[:, *np.tril_indices(MICS, -1)], atol=1e-3)
    levels = np.einsum("siif->si", sums).real
    np.testing.assert_allclose(gains**2, levels / levels.mean(axis=1, keepdims=True), rtol=1e-4)


def test_the_gain_and_shares_are_those_of_a_mixture_of_angular_gaussians():
    mixing = noise(BINS, MICS, 3 * MICS)
    background = mixing @ mixing.conj().swapaxes(1, 2) / (6 * MICS)
    inverse = np.ascontiguousarray(np.linalg.inv(background).transpose(1, 2, 0))
    weights = np.random.default_rng(1).random((FRAMES, BINS), np.float32)
    window, _ = heard(ONE, inverse=inverse, weights=weights)
    [place], [gain], [shares] = peel(window, ONE)

    def density(shape):
        quadratic = forms(window[0], np.linalg.inv(shape).transpose(1, 2, 0))
        return 1 / np.linalg.det(shape).real / quadratic**MICS

    direct = np.einsum("if,jf->fij", steering(place).conj(), steering(place))
    odds = np.minimum(density(background + DIRECT * direct) / density(background), MOST_ODDS)
    chance = weights * PRIORS[2]  # a lone sound has the highest prior
    mixture = 1 - chance + chance * odds
    assert gain == pytest.approx(np.log(mixture).sum(), rel=1e-3)
    np.testing.assert_allclose(shares, chance * odds / mixture, atol=1e-3)


def test_one_sound_is_recovered_once_from_rough_guesses():
    [found], _, _ = peel(heard(ONE)[0], NOWHERE, ONE - NUDGE / 2, ONE + NUDGE / 2)
    assert_near(found, ONE)


def test_two_sounds_are_recovered_with_their_points_strongest_first():
    window, owners = heard(ONE, TWO)
    found, gains, shares = peel(window, TWO + NUDGE, NOWHERE, ONE + NUDGE)
    assert gains[0] > gains[1] > LEAST
    for n, truth in enumerate([ONE, TWO]):
        assert_near(found[n], truth, 0.12)  # at low frequencies they share their points
        assert shares[n][owners == n].mean() > 0.85
    assert shares[1][owners == 0].mean() < 0.25  # the first was weighed without the second


def test_nothing_is_found_in_the_background():
    found, _, _ = peel(heard()[0], ONE, TWO)
    assert not len(found)
