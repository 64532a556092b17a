import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

from streambss import Separator
from streambss.demo import room
from tests.clients.support import finish
from tests.support import STREAMBSS, require

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(params=["python", "node"])
def example(request):
    if request.param == "python":
        return [sys.executable, EXAMPLES / "subscribe.py"]
    require("node")
    if subprocess.run(["node", "-e", "require('zeromq')"], capture_output=True).returncode:
        pytest.skip("needs zeromq for Node.js: source .ci/recognisers.sh")
    return ["node", EXAMPLES / "subscribe.cjs"]


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """A recording, and the start, the length and the level of each utterance in it."""
    mix, path = room.mix(room.speech(1)[:, : 10 * room.RATE]), tmp_path_factory.mktemp("room")
    sf.write(path / "room.wav", mix, room.RATE, "FLOAT")
    separator = Separator(6, room.RATE, utterances=True)
    utterances = separator.process(mix).utterances + separator.flush().utterances
    assert utterances
    return path / "room.wav", [
        [u.sample / u.rate, len(u.samples) / u.rate, 10 * np.log10(np.mean(u.samples**2))]
        for u in utterances
    ]


@pytest.mark.parametrize("format", ["f32le", "s16le"])
def test_an_example_reads_what_the_daemon_publishes(
    tmp_path, endpoint, spawn, example, format, said
):
    recording, expected = said
    (config := tmp_path / "config.yaml").write_text(f"output: {{format: {format}}}")
    pace = ["--wait-for-subscriber", "--speed", 0]  # which also makes it repeatable
    daemon = spawn(*STREAMBSS, "run", "--bind", endpoint, "--input", recording, "-c", config, *pace)
    lines = finish(spawn(*example, endpoint)).splitlines()
    finish(daemon)
    printed = [list(map(float, re.findall(r"-?\d+\.\d+", line))) for line in lines]
    np.testing.assert_allclose(printed, expected, atol=0.06)
