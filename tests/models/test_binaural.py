"""The PHAT histogram, the three cues and their mixtures, on points whose owners are known."""

import numpy as np
import pytest
from scipy import stats

from streambss.batch.paper import smm_fit
from streambss.dsp.linalg import power
from streambss.models import interaural, messl, phat, sawada
from streambss.models.bagging import Bag
from streambss.models.mixing_vector import LEAST_VARIANCE, Lines, whitened, whitener
from streambss.models.permutation import match, reorder
from tests.models.sampling import assert_close, by_bin, noise

DELAYS, LEVELS_DB = np.array([-5.25, 0, 3.5], np.float32), np.array([-6, 0, 4])
FRAMES, BINS = 300, 129


def sampled(seed=0):
    """(frames, 2, bins) spectra and each point's owner. One talker has most of each frame."""
    rng = np.random.default_rng(seed)
    leaders = np.random.default_rng(99).integers(3, size=(FRAMES, 1))
    owners = np.where(
        rng.random((FRAMES, BINS)) < 0.7, leaders, rng.integers(3, size=(FRAMES, BINS))
    )
    later = np.exp(-1j * DELAYS[owners] * np.linspace(0, np.pi, BINS))
    steering = np.stack([np.ones(owners.shape), 10 ** (-LEVELS_DB[owners] / 20) * later], axis=1)
    spectra = noise((FRAMES, 1, BINS), seed) * steering + 0.05 * noise((FRAMES, 2, BINS), seed + 9)
    return spectra.astype(np.complex64), owners


def test_the_histogram_finds_and_counts_the_delays():
    found = phat.peaks(sampled()[0], 16000)
    assert found.talkers == 3
    np.testing.assert_allclose(np.sort(found.delays[:3]), DELAYS, atol=0.25)
    assert phat.peaks(noise((FRAMES, 2, BINS)), 16000).talkers == 0
    assert phat.peaks(np.zeros((5, 2, BINS), np.complex64), 16000).talkers == 0


def test_a_round_of_em_is_the_plain_sum_over_points_and_delays():
    spectra = sampled()[0][:80]
    before, masks = messl.fit(spectra, DELAYS)
    level, phase = before.level, before.phase
    levels, sectors = interaural.differences(spectra)
    angles = sectors * 2 * np.pi / interaural.SECTORS
    residuals = np.angle(np.exp(1j * (angles - phase.means[:, :, None])))
    joint = stats.norm.pdf(residuals, 0, np.sqrt(phase.variances[:, :, None]))
    joint = np.maximum(joint * phase.priors[..., None, None], np.exp(-30))
    of_level = stats.norm.pdf(levels, level.means[:, None], np.sqrt(level.variances[:, None]))
    joint *= of_level[:-1, None]
    garbage = of_level[-1] * (1 - phase.priors.sum()) / (2 * np.pi)
    nu = joint / (joint.sum(axis=(0, 1)) + garbage)
    assert_close(masks[:-1], nu.sum(axis=1), 2e-3)

    after = before.refit(spectra, [1])[0]
    reliable = messl.reliability(spectra)
    nu *= reliable
    offsets = (nu * residuals).sum(axis=2) / nu.sum(axis=2)
    spreads = (nu * (residuals - offsets[:, :, None]) ** 2).sum(axis=2) / nu.sum(axis=2)
    assert_close(after.phase.priors, nu.sum(axis=(2, 3)) / reliable.sum(), 2e-3)
    assert_close(after.phase.means - phase.means, offsets, 1e-2)
    assert_close(after.phase.variances, np.maximum(spreads, interaural.LEAST_PHASE_SD**2), 1e-2)
    means = (nu * levels).sum(axis=(1, 2)) / nu.sum(axis=(1, 2))
    assert_close(after.level.means[:-1], means, 2e-3)


def test_a_line_is_the_principal_eigenvector():
    spectra, owners = sampled()
    unit = whitened(spectra, whitener(spectra))
    lines = Lines.fit(unit, (owners == 0)[None].astype(np.float32))
    frames = by_bin(unit * (owners == 0)[:, None])
    vectors = np.linalg.eigh(frames.conj().swapaxes(1, 2) @ frames)[1][..., -1:]
    assert_close(by_bin(lines.projectors[0]), vectors @ vectors.conj().swapaxes(1, 2), 1e-3)
    distances = 1 - power(by_bin(unit) @ vectors)[..., 0].T
    variances, total = lines.variances[0], np.zeros((1, FRAMES, BINS), np.float32)
    spreads = np.average(distances, axis=0, weights=owners == 0)
    assert_close(variances, np.maximum(spreads, LEAST_VARIANCE), 1e-3)
    lines.add_log_density(unit, total)
    assert_close(total[0], -distances / variances - np.log(variances), 1e-3)


@pytest.mark.parametrize("joint", [False, True])
def test_messl_recovers_the_levels_and_the_owners_from_rough_delays(joint):
    spectra, owners = sampled()
    model, masks = messl.fit(spectra, DELAYS + np.float32(0.5), joint=joint)
    np.testing.assert_allclose(np.median(model.level.means[:3], axis=1), LEVELS_DB, atol=0.3)
    assert (masks.argmax(axis=0) == owners).mean() > 0.9
    np.testing.assert_allclose(masks.sum(axis=0), 1, atol=1e-5)
    assert (model.masks(noise(spectra.shape, 5)).argmax(axis=0) == 3).mean() > 0.7


def test_sawada_recovers_the_owners_in_one_order_for_all_bins():
    spectra, owners = sampled()
    model, masks = sawada.fit(spectra, 3)
    labels = masks.argmax(axis=0)
    names = np.array([np.bincount(owners[labels == k]).argmax() for k in range(3)])
    assert (names[labels] == owners).mean() > 0.9
    assert_close(model.masks(spectra), masks)


@pytest.mark.parametrize("fit", [sawada.fit, smm_fit])
def test_a_replica_takes_the_labels_of_the_masks_it_is_given(fit):
    spectra, other = sampled()[0], sampled(1)[0]
    model, masks = fit(spectra, 3)
    wanted = masks.copy()
    wanted[:2] = masks[1::-1]
    replica, own = model.replica(other, wanted)
    for found in own, replica.masks(other):
        assert (match(found, wanted) == np.arange(len(masks))[:, None]).mean() > 0.95


def test_matching_undoes_a_shuffle():
    rng = np.random.default_rng(0)
    masks = rng.random((4, 50, 9), np.float32)
    order = rng.permuted(np.repeat(np.arange(4)[:, None], 9, axis=1), axis=0)
    shuffled = np.take_along_axis(masks, order[:, None], axis=0)
    reorder(match(shuffled, masks), shuffled)
    np.testing.assert_array_equal(shuffled, masks)


def test_bags_add_up_to_the_mean_of_parameters_and_of_masks():
    a, b, c = (Bag(*messl.fit(sampled(n)[0][:40], DELAYS, joint=True)) for n in range(3))
    total = a + (b + c)
    assert (total.fits, total.model.pair) == (3, (0, 1))
    for part in (lambda x: x.masks, lambda x: x.model.lines.projectors):
        assert_close(part(total), (part(a) + part(b) + part(c)) / 3)
