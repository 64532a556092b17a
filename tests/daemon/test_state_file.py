import errno
import os
from types import SimpleNamespace

from streambss.config import StateConfig
from streambss.daemon.state import StateFile


def test_a_failed_save_leaves_only_the_previous_file(tmp_path, monkeypatch, caplog):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = StateFile(StateConfig(folder=tmp_path), "room")
    file.save(SimpleNamespace(state=lambda: b"old"))
    monkeypatch.setattr(os, "fsync", full)
    file.save(SimpleNamespace(state=lambda: b"new"))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {file.path: b"old"}
    assert "No space left" in caplog.text
