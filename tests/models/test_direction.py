import numpy as np
import pytest

from streambss.models.direction import Geometry

RING = [(0.05 * np.cos(a), 0.05 * np.sin(a), 0) for a in np.arange(4) * np.pi / 2]
SOLID = [*RING, (0, 0, 0.06)]
LINE = [(0, y, 0) for y in (-0.03, -0.01, 0.01, 0.03)]


def heard(positions, azimuth_deg, elevation_deg):
    a, e = np.radians([azimuth_deg, elevation_deg])
    early_s = np.array(positions) @ [np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)] / 343
    return Geometry(positions).direction(-1000 * early_s)


@pytest.mark.parametrize("azimuth", [3, 77, 200, 331])
def test_azimuth_runs_anticlockwise_from_x_and_elevation_needs_a_solid_array(azimuth):
    assert heard(RING, azimuth, 30) == (pytest.approx(azimuth, abs=1), None)
    assert heard(SOLID, azimuth, -20) == pytest.approx((azimuth, -20), abs=2)


def test_a_line_gives_the_mirror_image_on_its_positive_side():
    assert heard(LINE, 30, 0) == heard(LINE, 150, 0) == (pytest.approx(30, abs=1), None)


@pytest.mark.parametrize("positions", [[(0, 0, 0)] * 3, [(0, 0, 0), (0, 0, 0.1)]])
def test_some_geometries_tell_nothing(positions):
    assert heard(positions, 40, 0) == (None, None)
