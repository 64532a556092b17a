"""Files and folders that other users must not see into: they would hear the room."""

import os
import tempfile
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from streambss.errors import InputError


def create(path: Path) -> BinaryIO:
    """A new file for its owner alone. Raises FileExistsError, also for a link."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def replace(path: Path, content: bytes) -> None:
    """A kill, a power cut or a full disk leaves the previous file whole."""
    partial = path.with_suffix(".partial")
    try:
        partial.unlink(missing_ok=True)
        with create(partial) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def make_folder(folder: Path) -> None:
    """It and any missing parents, for their owner alone. Those that exist stay as they are."""
    for path in reversed([folder, *takewhile(lambda parent: not parent.exists(), folder.parents)]):
        path.mkdir(mode=0o700, exist_ok=True)


def data_folder() -> Path:
    """The service's or the user's, for enrolled voices and their model."""
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd)
    home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111
    return Path(home, "streambss")


def runtime_folder() -> Path:
    """This user's private folder for sockets."""
    session = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    if session.is_dir():
        return session / "streambss"
    return Path(tempfile.gettempdir(), f"streambss-{os.getuid()}")


def own_runtime_folder() -> Path:
    """Create it. In a shared temporary folder, another user could have done so first."""
    folder = runtime_folder()
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise InputError(
            f"{folder} belongs to another user; set XDG_RUNTIME_DIR to your own folder"
        )
    return folder
