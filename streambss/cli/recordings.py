"""The recordings that `separate` and `transcribe` are given."""

import os
from pathlib import Path
from typing import TextIO

from streambss.errors import printable

ALONE = Path()  # the name of a recording that is not one of a corpus


def recordings(
    inputs: list[Path], list_file: Path | None, *, mics: bool, raw: bool, out: TextIO
) -> dict[tuple[Path, ...], Path]:
    """The files and the name of each. Files that are passed over are named on `out`."""
    from streambss.batch.corpus.inputs import corpus, listed
    from streambss.batch.corpus.microphones import in_natural_order

    paths = [*inputs, *(listed(list_file) if list_file else [])]
    if not any(map(os.path.isdir, paths)) and (mics or (len(paths) == 1 and not list_file)):
        return {tuple(in_natural_order(paths)): ALONE}
    found = corpus(paths, raw=raw, mics=mics)
    if count := len(found.passed_over):
        print(f"passing over {count} file{'s' * (count != 1)}:", file=out)
    for path, reason in found.passed_over.items():
        print(f"  {printable(path)}: {reason}", file=out)
    return found.recordings
