"""Each kernel against NumPy in double precision, at sizes on both sides of a tile's edge."""

import numpy as np
import pytest

from streambss.dsp import linalg
from tests.models.sampling import delayed

SHAPES = [(1, 1, 1), (5, 2, 63), (17, 6, 65), (40, 16, 130)]  # frames, channels, bins


def noise(*shape):
    rng = np.random.default_rng(shape)
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)


def assert_close(ours, reference, tolerance=1e-4):
    np.testing.assert_allclose(ours, reference, atol=tolerance * np.abs(reference).max())


@pytest.mark.parametrize("shape", SHAPES)
def test_covariance(shape):
    x = noise(*shape)
    weights = np.abs(noise(shape[0], shape[2]))
    reference = np.einsum("tif,tf,tjf->ijf", x.conj(), weights.astype(float), x)
    assert_close(linalg.covariance(x, weights), reference)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("flat", [False, True])
def test_several_covariances_at_once(shape, flat):
    x, weights = noise(*shape), np.abs(noise(3, shape[0], 1 if flat else shape[2]))
    full = np.broadcast_to(weights.astype(float), (3, *shape[::2]))
    assert_close(linalg.covariance(x, weights), np.einsum("ktf,tif,tjf->kijf", full, x.conj(), x))


@pytest.mark.parametrize("shape", SHAPES)
def test_several_quadratics_and_powers_at_once(shape):
    x, filters = noise(*shape), noise(shape[1], 3, shape[2])
    reference = np.abs(np.einsum("tif,ikf->ktf", x, filters.astype(complex))) ** 2
    assert_close(linalg.powers(x, filters), reference)
    assert_close(linalg.powers(x, filters, pooled=True), reference.sum(axis=2, keepdims=True))
    assert_close(
        linalg.quadratic(x, np.einsum("ikf,jkf->kijf", filters, filters.conj())), reference
    )


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_lags_need_no_stack(shape):
    x, weights, lags = noise(*shape), np.abs(noise(*shape[::2])), [2, 3, 4, 0]
    stack, filters = delayed(x, lags), noise(len(lags) * shape[1], 2, shape[2])
    assert_close(linalg.matmul(x, filters, lags), np.einsum("tif,ikf->tkf", stack, filters))
    reference = np.einsum("tf,tif,tjf->ijf", weights, stack.conj(), stack)
    assert_close(linalg.covariance(x, weights, lags), reference)


def test_covariance_of_no_frames_is_zero():
    assert not linalg.covariance(noise(0, 3, 70)).any()


@pytest.mark.parametrize("shape", SHAPES)
def test_matmul_and_quadratic(shape):
    x, filters = noise(*shape), noise(shape[1], 3, shape[2])
    assert_close(linalg.matmul(x, filters), np.einsum("tif,ijf->tjf", x, filters.astype(complex)))
    matrix = linalg.covariance(noise(4, *shape[1:]))
    reference = np.einsum("tif,ijf,tjf->tf", x, matrix.astype(complex), x.conj()).real
    assert_close(linalg.quadratic(x, matrix), reference)


@pytest.mark.parametrize("shape", SHAPES)
def test_solve_and_invert(shape):
    matrix, right = linalg.covariance(noise(*shape)), noise(shape[1], 2, shape[2])
    loaded = linalg.loaded(matrix, 0.01).astype(complex).transpose(2, 0, 1)
    reference = np.linalg.solve(loaded, right.transpose(2, 0, 1)).transpose(1, 2, 0)
    assert_close(linalg.solve(matrix, right, 0.01), reference)
    inverse, log_determinant = linalg.invert(matrix, 0.01)
    assert_close(inverse, np.linalg.inv(loaded).transpose(1, 2, 0))
    assert_close(log_determinant, np.linalg.slogdet(loaded)[1])


@pytest.mark.parametrize("frames", [0, 1])
def test_a_singular_matrix_gives_a_finite_solution(frames):
    matrix = linalg.covariance(noise(frames, 8, 70))
    assert np.isfinite(linalg.solve(matrix, matrix, 1e-5)).all()


def test_regrouping_keeps_old_channels_and_isolates_a_new_one():
    x = noise(20, 4, 5)
    result = linalg.regrouped(linalg.covariance(x), [2, 0, -1])
    assert_close(result[:2, :2], linalg.covariance(x[:, [2, 0]]))
    assert not result[2, :2].any()
    assert not result[:2, 2].any()
    assert_close(result[2, 2], (np.abs(x) ** 2).sum(axis=0).mean(axis=0))


@pytest.mark.parametrize("size", [16, 64])
def test_a_matrix_that_rounding_made_indefinite_gives_a_modest_solution(size):
    """One sound on all channels, as in a small array's lowest bins."""
    matrix, right = linalg.covariance(noise(2000, 1, 9) * noise(1, size, 9)), noise(size, 1, 9)
    ridge = 1e-6 * linalg.trace(matrix) / size
    assert (np.abs(linalg.solve(matrix, right, 1e-6)) * ridge).max() < 100 * np.abs(right).max()
