import numpy as np
import pytest

from streambss.models import bearings
from streambss.models.gcc_phat import Gcc, pairs, phases


def places(delays_ms, levels_db):
    return np.stack([delays_ms, levels_db], axis=1).astype(np.float32)


def test_levels_count_only_where_there_is_no_delay():
    found = bearings.from_places(places([[0, 0], [0, 0.5]], [[0, 12], [0, 12]]), 16000)
    np.testing.assert_allclose(found, [[[0, 0], [0, 2]], [[0, 8], [0, 0]]], atol=1e-6)
    assert list(map(bearings.nearest, found)) == [1, 0]


def test_a_direct_shape_has_its_bearings_delays():
    delays_ms = [[0.1, -0.2, 0.1], [-0.3, 0, 0.3]]
    shapes = bearings.direct_shapes(
        bearings.from_places(places(delays_ms, [[0] * 3] * 2), 16000), 65
    )
    gcc = Gcc(np.linspace(0, 16 * np.pi, 65, dtype=np.float32), 1, 1 / 512)
    assert gcc.delays(phases(pairs(shapes))) == pytest.approx(np.array(delays_ms), abs=0.005)
