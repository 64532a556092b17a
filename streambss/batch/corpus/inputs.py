"""The recordings that folders and lists of files stand for."""

import codecs
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from streambss.audio.files import STDIN
from streambss.batch.corpus.microphones import grouped
from streambss.batch.results.folders import OURS, PARTIAL, RESULT, folder_names
from streambss.errors import InputError

AUDIO = {
    *(".wav", ".bwf", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".caf", ".sph", ".flac"),
    *(".ogg", ".oga", ".opus", ".mp3", ".aac", ".m4a", ".mp4", ".mov", ".mka", ".mkv", ".webm"),
}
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


@dataclass(frozen=True)
class Corpus:
    recordings: dict[tuple[Path, ...], Path]  # each one's files, and the name of its result folder
    passed_over: dict[Path, str]  # and why


def corpus(inputs: Sequence[Path], *, raw: bool, mics: bool = False) -> Corpus:
    """Every file that the inputs name or hold, once. With `mics`, each is one microphone."""
    if STDIN in inputs:
        raise InputError("standard input cannot be one of several recordings; separate it alone")
    roots = [path for path in inputs if os.path.isdir(path)]  # noqa: PTH112 (never raises)
    files, folders = [], set(roots)
    passed_over: dict[Path, str] = {}
    for path in inputs:
        found = dict(_walk(path, RAW if raw else AUDIO)) if path in folders else {path: None}
        if all(found.values()):
            kinds = "*.raw or *.pcm" if raw else "*.wav or *.flac"
            raise InputError(f"{path} holds no recordings; name a folder with {kinds} files in it")
        files += [file for file, reason in found.items() if not reason]
        passed_over |= {file: reason for file, reason in found.items() if reason}
    unique = list({os.path.normpath(file.absolute()): file for file in files}.values())
    groups = grouped(unique, roots) if mics else {file: (file,) for file in unique}
    if not groups:
        raise InputError(
            "no files differ only in a final number, as talk.CH1.wav and talk.CH2.wav do; "
            "name one recording's files after --mics, or leave it out"
        )
    taken = {file for group in groups.values() for file in group}
    passed_over |= dict.fromkeys(unique, "no other microphone's file is beside it")
    return Corpus(
        dict(zip(groups.values(), folder_names(list(groups), roots), strict=True)),
        {file: reason for file, reason in passed_over.items() if file not in taken},
    )


def _walk(root: Path, suffixes: set[str]) -> Iterator[tuple[Path, str | None]]:
    """All but the results of earlier runs, each with the reason why it is no recording, if any."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}; check its permissions")

    for folder, folders, names in os.walk(root, onerror=refuse):
        links = [name for name in folders if Path(folder, name).is_symlink()]
        hidden = [name for name in folders if name.startswith(".")]
        folders[:] = sorted({*folders} - {*hidden})
        results = RESULT in names
        for name in sorted({*names, *links, *hidden}):
            path = Path(folder, name)
            if name.startswith(PARTIAL) or (results and OURS.fullmatch(name)):
                continue
            if name.startswith("."):
                yield path, "hidden"
            elif name in links:
                yield path, "a link to a folder"
            else:
                yield path, None if path.suffix.lower() in suffixes else "not named as a recording"
