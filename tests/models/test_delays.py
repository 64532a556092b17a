import numpy as np

from streambss.dsp.linalg import covariance
from streambss.models.delays import direct_path


def test_delays_from_the_low_bins_give_the_phases_of_the_high_ones():
    rng, turns = np.random.default_rng(0), np.outer([0, 2.25, -5.5], np.arange(513)) / 1024
    path = np.exp(-2j * np.pi * turns)[None]
    heard = path + 0.3 * rng.standard_normal((1, 3, 513, 2)).view(complex)[..., 0]
    heard[..., 224:] = heard[:, ::-1, 224:]
    expected = covariance(path) - np.eye(3)[..., None]
    found = direct_path(covariance(heard), slice(20, 224), 513)
    np.testing.assert_allclose(found, expected, atol=0.4)
