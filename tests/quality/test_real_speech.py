"""The live engine on real speech. docs/benchmarks.md describes the figures and the data."""

import os
from math import inf
from pathlib import Path

import pytest

from benchmarks.real import __main__ as real
from benchmarks.real import score as real_score
from benchmarks.yardstick import __main__ as yardstick
from benchmarks.yardstick.measure import measure, summarise
from benchmarks.yardstick.scenes import scenes

AT_LEAST = {
    "real": {"recordings": 15, "counted_right": 14, "sdr_apart": 9.0, "least_kept_pct": 90},
    "chat": {"sdr_best": 9.6, "colour_db": -3.0, "counted_right": 1},
    "crosstalk": {"sdr_best": 8.7, "colour_db": -3.0, "counted_right": 1},
    "walk": {"sdr_best": 6.0, "colour_db": -3.0},
}
AT_MOST = {
    "chat": {"harmed_pct": 1, "lost_pct": 0.5},
    "crosstalk": {"harmed_pct": 1, "lost_pct": 0.5},
    "walk": {"harmed_pct": 1.5, "lost_pct": 1, "most_excess_ids": 1},
}


@pytest.fixture
def data():
    if not (folder := os.environ.get("STREAMBSS_TEST_DATA")):
        pytest.skip("needs real speech in $STREAMBSS_TEST_DATA")
    return Path(folder)


def out_of_bounds(name, figures):
    least, most = AT_LEAST.get(name, {}), AT_MOST.get(name, {})
    return [k for k in least | most if not least.get(k, -inf) <= figures[k] <= most.get(k, inf)]


def test_real_recordings(data):
    options = real.parser().parse_args(["--method=live"])
    scores = {r.name: real.from_file(r, options) for r in real_score.recordings(data / "real")}
    figures = real_score.summarise(list(scores.values()))
    print(*scores.items(), figures, sep="\n")
    assert not out_of_bounds("real", figures), figures


@pytest.mark.parametrize("suite", ["chat", "crosstalk", "walk"])
def test_a_lifelike_scene(data, suite, tmp_path):
    folders = [f"--speech={data / 'speech'}", f"--scenes={tmp_path}"]
    options = yardstick.parser().parse_args(
        [suite, "--method=live", "--seed=0", "--count=1", *folders]
    )
    figures = summarise([measure(scene, options) for scene in scenes(suite, options)])
    print(figures)
    assert not out_of_bounds(suite, figures), figures
