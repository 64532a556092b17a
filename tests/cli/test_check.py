import shutil
from pathlib import Path

import pytest

from streambss.cli.check import command as check
from streambss.curve import add_client
from streambss.errors import InputError
from tests.support import assert_refused, streambss

EXAMPLES = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_are_valid(tmp_path, example, capsys):
    add_client(tmp_path / "keys", "laptop")
    check(Path(shutil.copy(example, tmp_path)))
    assert "is valid" in capsys.readouterr().out


@pytest.mark.parametrize(
    "content",
    [
        "input: {channels: 2}\narray: {microphone_channels: [0, 2]}",
        "input: {channels: 4}\narray: {microphone_channels: [1, 4]}",
        "array: {microphone_channels: [0, 1, 2], positions_m: [[0, 0, 0], [1, 0, 0]]}",
        "output: {bind: 'tcp://*:5870'}",
        "output: {keys: absent}",
    ],
)
def test_settings_that_do_not_fit_together_are_refused(tmp_path, content):
    (tmp_path / "room.yaml").write_text(content)
    with pytest.raises(InputError, match=r"room\.yaml"):
        check(tmp_path / "room.yaml")


@pytest.mark.parametrize("command", [["check"], ["run", "--config"]])
def test_a_bad_file_gets_one_line(tmp_path, command):
    (tmp_path / "room.yaml").write_text("input:\n  devise: array")
    assert_refused(streambss(*command, tmp_path / "room.yaml"), "line 2", "'input.device'")
