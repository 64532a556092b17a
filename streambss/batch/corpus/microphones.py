"""One file per microphone: their order, and which of them make one recording."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

log = logging.getLogger(__name__)

NUMBERED = re.compile(r"(.*?)\d+", re.DOTALL)
MARKER = re.compile(r"(?i)[-_. ]*((?<![a-z])(ch|chan|channel|mic|microphone|tr|track)[-_. ]*)?$")


def in_natural_order(paths: Sequence[Path]) -> list[Path]:
    """A shell sorts ch10 before ch2. Any other order is the user's own, and is kept."""
    given, natural = list(paths), sorted(paths, key=_natural)
    alike = len({re.sub(r"\d+", "0", str(path)) for path in given}) == 1
    shells = sorted(given, key=str), sorted(given, key=_without_punctuation)
    if not alike or given == natural or given not in shells:
        return given
    log.warning("taking the microphones in natural order: %s", " ".join(map(str, natural)))
    return natural


def grouped(files: Sequence[Path], roots: Sequence[Path]) -> dict[Path, tuple[Path, ...]]:
    """Files of one folder that differ only in a final number, under the path that one file of
    them all would have. A file that has no such partner is in no group."""
    found: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        if numbered := NUMBERED.fullmatch(file.stem):
            found[file.with_name(f"{numbered[1]}N{file.suffix}")].append(file)
    groups = {key: tuple(sorted(own, key=_natural)) for key, own in found.items() if len(own) > 1}
    short = {key: _without_marker(key, roots) for key in groups}
    uses = Counter(short.values())
    return {short[key] if uses[short[key]] == 1 else key: own for key, own in groups.items()}


def _without_marker(key: Path, roots: Sequence[Path]) -> Path:
    """a/talk.CHN.wav is a/talk.wav, and a/talk/chN.wav too."""
    if stem := MARKER.sub("", key.stem[:-1], 1):
        return key.with_name(stem + key.suffix)
    folder = key.parent
    name = (folder.resolve().name or "recording") + key.suffix
    return folder / name if folder in roots or not roots else folder.parent / name


def _natural(path: Path) -> list[str | int]:
    parts = re.split(r"(\d+)", str(path))
    return [int(part) if n % 2 else part for n, part in enumerate(parts)]


def _without_punctuation(path: Path) -> str:
    """How most locales sort: ch10.wav even before ch1.wav."""
    return re.sub(r"[\W_]", "", str(path))
