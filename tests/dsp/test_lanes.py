import numba
import numpy as np
import pytest

from streambss.dsp.lanes import WIDTH, lanes, load, store, tile
from tests.models.sampling import assert_close, noise


@numba.njit
def formula(a, b, real, out):
    """Into the middle row of `out`."""
    held = tile(2, 3)
    for low in range(0, len(a), WIDTH):
        held[1, 2], held[0, 1] = load(a, (low,)), load(real, (low,))
        value = held[1, 2] * np.conj(load(b, (low,))) - np.real(held[1, 2]) * 3
        store(out, (1, low), value / np.sqrt(np.maximum(held[0, 1], 0.5)) + lanes(1))


@pytest.mark.parametrize("bins", [1, WIDTH - 1, WIDTH, 2 * WIDTH + 1])
@pytest.mark.parametrize("kind", [np.float32, np.complex64])
def test_lanes_compute_as_numpy_does_and_stay_within_their_row(bins, kind):
    a, b, c = noise((3, bins))
    out = np.full((3, bins), 7, kind)
    formula(a, b, c.real.copy(), out)
    expected = (a * b.conj() - 3 * a.real) / np.sqrt(np.maximum(c.real, 0.5)) + 1
    assert_close(out[1], expected.real if kind is np.float32 else expected)
    assert (out[::2] == 7).all()
