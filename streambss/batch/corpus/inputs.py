"""The recordings that folders and lists of files stand for."""

import codecs
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from streambss.audio.files import STDIN
from streambss.batch.results.folders import OURS, RESULT, folder_names
from streambss.errors import InputError

AUDIO = {".wav", ".flac", ".w64", ".rf64", ".aif", ".aiff", ".caf", ".ogg", ".opus", ".sph", ".mp3"}
RAW = {".raw", ".pcm"}
LONGEST_LIST = 1 << 28  # bytes; a few million names


def listed(file: Path) -> list[Path]:
    """One name a line, relative to the list's own folder. Blank lines and # comments are none."""
    try:
        with file.open("rb") as stream:
            data = stream.read(LONGEST_LIST + 1)
    except OSError as error:
        raise InputError(f"cannot read the list {file}: {error.strerror}; check --list") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    if b"\0" in data or len(data) > LONGEST_LIST:
        raise InputError(f"{file} is not a list of files; give text under 256 MB, a name a line")
    lines = [line.strip() for line in data.removeprefix(codecs.BOM_UTF8).splitlines()]
    names = [os.fsdecode(line) for line in lines if line and not line.startswith(b"#")]
    if not names:
        raise InputError(f"the list {file} names no file; write one name a line")
    return [file.absolute().parent / name for name in names]


def recordings(inputs: Sequence[Path], raw: bool) -> dict[Path, Path]:
    """Every file that the inputs name or hold, once, and the name of its result folder."""
    if STDIN in inputs:
        raise InputError("standard input cannot be one of several recordings; separate it alone")
    roots = [path for path in inputs if os.path.isdir(path)]  # noqa: PTH112 (never raises)
    files, folders = [], set(roots)
    for path in inputs:
        found = list(_walk(path, RAW if raw else AUDIO)) if path in folders else [path]
        if not found:
            kinds = "*.raw or *.pcm" if raw else "*.wav or *.flac"
            raise InputError(f"{path} holds no recordings; name a folder with {kinds} files in it")
        files += found
    unique = list({os.path.normpath(file.absolute()): file for file in files}.values())
    return dict(zip(unique, folder_names(unique, roots), strict=True))


def _walk(root: Path, suffixes: set[str]) -> Iterator[Path]:
    """Hidden files are no recordings, and neither are the results of earlier runs."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}; check its permissions")

    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        results = RESULT in names
        for name in sorted(names):
            ours = name.startswith(".") or (results and OURS.fullmatch(name))
            if not ours and Path(name).suffix.lower() in suffixes:
                yield Path(folder, name)
