from itertools import islice, permutations

import numpy as np
import pytest

from streambss.models import cacg
from tests.models.sampling import assert_close, by_bin, noise

CLASSES, FRAMES, MICS, BINS = 3, 1500, 4, 24


@pytest.fixture(scope="module")
def sample():
    """Spectra drawn from the model, its shapes, its priors and each point's class."""
    rng = np.random.default_rng(0)
    roots = noise((CLASSES, MICS, MICS, BINS)) * np.float32([1, 0.3, 0.2, 0.2])[:, None, None]
    shapes = np.einsum("kaif,kajf->kijf", roots.conj(), roots)
    priors = rng.dirichlet(np.full(CLASSES, 0.2), FRAMES).T.astype(np.float32)
    labels = (rng.random((FRAMES, BINS)) > priors.cumsum(axis=0)[:-1, :, None]).sum(axis=0)
    drawn = np.einsum("taf,kaif->ktif", noise((FRAMES, MICS, BINS), 1), roots)
    spectra = np.take_along_axis(drawn, labels[None, :, None], axis=0)[0]
    return spectra, shapes / np.einsum("kiif->kf", shapes)[:, None, None], priors, labels


def densities(spectra, shapes):
    """The cACG's, up to a constant, and the quadratic forms."""
    unit = spectra / np.linalg.norm(spectra, axis=1, keepdims=True)
    inverses = np.linalg.inv(by_bin(shapes))
    forms = np.einsum("tif,fkij,tjf->ktf", unit, inverses, unit.conj(), optimize=True).real
    return np.linalg.det(inverses).real.T[:, None] * forms**-MICS, forms


def test_the_steps_are_the_paper_s_equations(sample):
    spectra, shapes, priors, _ = sample
    loading = 1e-5  # of the mean diagonal; the shapes have unit trace
    density, forms = densities(spectra, shapes + loading / MICS * np.eye(MICS)[..., None])
    joint = density * (priors[..., None] + cacg.PRIOR_FLOOR)
    unit = cacg.directions(spectra)
    masks, our_forms = cacg.posteriors(unit, shapes, priors, loading)
    assert_close(masks, joint / joint.sum(axis=0), 2e-3)
    assert_close(our_forms, forms, 2e-3)
    sums = np.einsum("ktf,tif,tjf->kijf", masks / our_forms, unit.conj(), unit)
    expected = sums / np.einsum("kiif->kf", sums)[:, None, None]
    assert_close(cacg.shapes(unit, masks, our_forms), expected)


def test_the_likelihood_rises(sample):
    spectra = sample[0]
    start = np.random.default_rng(1).dirichlet(np.ones(CLASSES), (BINS, FRAMES)).T
    likelihoods = [
        np.log((densities(spectra, model.shapes)[0] * model.priors[..., None]).sum(axis=0)).mean()
        for model in islice(cacg.steps(spectra, start.astype(np.float32), loading=1e-6), 12)
    ]
    assert np.all(np.diff(likelihoods) > 0)


def test_a_blind_fit_recovers_the_parameters_in_every_bin(sample):
    spectra, shapes, priors, labels = sample
    model = cacg.fit_blind(spectra, CLASSES, 30, loading=1e-6)
    orders = map(list, permutations(range(CLASSES)))
    order = min(orders, key=lambda order: np.abs(model.priors[order] - priors).sum())
    assert np.abs(model.shapes[order] - shapes).max() < 0.08
    assert np.abs(model.priors[order] - priors).mean() < 0.06
    assert np.mean(model.masks[order].argmax(axis=0) == labels) > 0.93


def test_priors_settle_which_class_is_which(sample):
    spectra, _, priors, labels = sample
    assert np.mean(cacg.fit(spectra, priors, 5).argmax(axis=0) == labels, axis=0).min() > 0.88


def test_sixteen_channels_and_silence_stay_finite():
    spectra = noise((50, 1, 8)) * noise((1, 16, 8), 1)
    spectra[:10] = spectra[..., 0] = 0
    np.testing.assert_allclose(cacg.fit_blind(spectra, 3, 5, 1e-6).masks.sum(axis=0), 1, atol=1e-5)
