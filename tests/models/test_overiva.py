import numpy as np
import pytest

from streambss.models import overiva
from tests.models.sampling import assert_close, noise, sources

FRAMES, SOURCES, MICS, BINS = 800, 2, 4, 12


@pytest.fixture(scope="module")
def scene():
    clean, mixing = sources(FRAMES, SOURCES, BINS), noise((SOURCES, MICS, BINS), 5)
    spectra = np.einsum("tkf,kif->tif", clean, mixing) + 0.05 * noise((FRAMES, MICS, BINS), 6)
    return spectra, clean, mixing


def algorithm_1(y, iterations):
    """As printed, on (bins, mics, frames), with every variance taken at an iteration's start."""
    k_, total = SOURCES, y @ y.conj().mT / FRAMES
    w = np.tile(np.eye(MICS, dtype=complex), (BINS, 1, 1))

    def background():
        cross = total @ w[:, :k_].conj().mT
        w[:, k_:, :k_] = cross[:, k_:] @ np.linalg.inv(cross[:, :k_])
        w[:, k_:, k_:] = -np.eye(MICS - k_)

    background()
    for _ in range(iterations):
        for k, r in enumerate(np.mean(np.abs(w[:, :k_] @ y) ** 2, axis=0)):
            weighted = (y / r) @ y.conj().mT / FRAMES
            column = np.linalg.inv(w @ weighted)[..., k : k + 1]
            w[:, k] = (column / np.sqrt(column.conj().mT @ weighted @ column)).conj()[..., 0]
            background()
    d = w[:, :k_] @ y
    return d * (y[:, :1] * d.conj()).sum(2, keepdims=True) / (np.abs(d) ** 2).sum(2, keepdims=True)


def separated(spectra, demix):
    demix = overiva.minimum_distortion(demix, overiva.mixture_of(spectra), 0)
    return np.einsum("tif,ikf->tkf", spectra, demix)


def test_the_fit_is_the_paper_s_algorithm(scene):
    spectra = scene[0]
    demix = overiva.fit(spectra, overiva.from_identity(spectra, SOURCES), 4, loading=0)
    assert_close(separated(spectra, demix), algorithm_1(spectra.T.astype(complex), 4).T, 5e-3)


@pytest.mark.parametrize("start", [overiva.from_identity, overiva.from_eigenvectors])
def test_the_sources_come_out_as_channel_0_hears_them(scene, start):
    spectra, clean, mixing = scene
    demix = overiva.fit(spectra, start(spectra, SOURCES), 100)
    found = separated(spectra, overiva.fit(spectra, demix, 3, overiva.local_variances))
    images = clean * mixing[:, 0]
    error = min(np.linalg.norm(found - images), np.linalg.norm(found[:, ::-1] - images))
    assert error < 0.1 * np.linalg.norm(images)


def test_eigenvectors_come_strongest_first(scene):
    spectra = scene[0]
    outputs = np.einsum("tif,ikf->ftk", spectra, overiva.from_eigenvectors(spectra, 3))
    expected = np.linalg.svd(spectra.transpose(2, 0, 1), compute_uv=False)[:, :3]
    assert_close(np.linalg.norm(outputs, axis=1), expected, 1e-3)


def test_least_squares_finds_the_filters_behind_an_estimate():
    spectra, demix = noise((FRAMES, MICS, BINS)), noise((MICS, SOURCES, BINS), 1)
    estimates = np.einsum("tif,ikf->tkf", spectra, demix)
    assert_close(overiva.least_squares(spectra, estimates), demix, 1e-3)


def test_each_source_s_covariance_is_weighted_by_its_inverse_variance(scene):
    spectra = scene[0]
    variance = overiva.local_variances(spectra, noise((MICS, SOURCES, BINS), 3)).swapaxes(0, 1)
    expected = np.einsum("tkf,tif,tjf->kijf", 1 / variance, spectra.conj(), spectra)
    assert_close(overiva.weighted_covariances(spectra, variance), expected)
