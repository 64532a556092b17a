"""Result folders: where they go, and how they appear whole or not at all."""

import fcntl
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from streambss import private
from streambss.errors import InputError

RESULT = "result.json"
OURS = re.compile(r"(speaker\d+|focus)\.wav|speakers\.(rttm|png)|directions\.jsonl|result\.json")
PARTIAL = ".streambss-partial-"


def folder_names(inputs: Sequence[Path], roots: Sequence[Path] = ()) -> list[Path]:
    """Each file's stem or, where stems repeat, as much of its path as tells them apart. Files
    that were found under `roots` always keep their paths, so that new ones rename none."""
    paths, tops = ([Path(os.path.normpath(p.absolute())) for p in ps] for ps in (inputs, roots))
    common = os.path.commonpath([*(path.parent for path in paths), *tops])
    relative = [path.relative_to(common) for path in paths]
    for names in (
        *([] if roots else [[Path(path.stem) for path in paths]]),
        [path.parent / path.stem for path in relative],
        relative,
    ):
        apart = set(names).isdisjoint(parent for name in names for parent in name.parents)
        if apart and len(set(names)) == len(names) and not any(".." in n.parts for n in names):
            return names
    raise InputError("an input is named twice; name each file once")


def check_folder(folder: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    if not os.path.lexists(folder):
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; choose another with -o")
    if not overwrite and any(not path.name.startswith(PARTIAL) for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose another with -o, or pass --overwrite")
    for path in map(Path.resolve, inputs):
        if OURS.fullmatch(path.name) and path.parent == folder.resolve():
            raise InputError(f"the results would replace the input {path}; choose another -o")


@contextmanager
def staged(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder to write in. On success its files become `folder`'s, result.json last."""
    existed = folder.is_dir()  # if so it may be a mount point or a shell's, and must stay
    stage = (folder if existed else folder.parent) / f"{PARTIAL}{secrets.token_hex(4)}"
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, stage, ignore_errors=True)
        try:
            private.make_folder(stage)
        except OSError as error:
            raise InputError(
                f"cannot write in {folder}: {error.strerror}; choose another -o"
            ) from None
        stack.callback(os.close, lock := os.open(stage, os.O_RDONLY))
        with suppress(OSError):  # a file system without locks is never swept either
            fcntl.flock(lock, fcntl.LOCK_SH)
        yield stage
        check_folder(folder, [], overwrite)  # another run may have got there meanwhile
        if not folder.is_dir():
            stage.rename(folder)
            return
        (folder / RESULT).unlink(missing_ok=True)
        for path in folder.iterdir():
            if OURS.fullmatch(path.name):
                path.unlink()
        for path in sorted(stage.iterdir(), key=lambda path: path.name == RESULT):
            path.rename(folder / path.name)


@contextmanager
def swept(folders: Sequence[Path]) -> Iterator[None]:
    """On the way out, removes the stages of these folders whose writers have died."""
    try:
        yield
    finally:
        for home in {*folders, *(folder.parent for folder in folders)}:
            with suppress(OSError):
                for stage in list(home.glob(f"{PARTIAL}*")):
                    _remove_if_unlocked(stage)


def _remove_if_unlocked(stage: Path) -> None:
    lock = os.open(stage, os.O_RDONLY)
    try:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(stage)
    finally:
        os.close(lock)
