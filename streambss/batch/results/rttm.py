"""Who spoke when, in the format that diarisation tools read."""

import re
from pathlib import Path

from streambss import private
from streambss.batch.method import Speaker
from streambss.errors import printable

RTTM = "speakers.rttm"


def write_rttm(folder: Path, name: str, speakers: list[Speaker]) -> None:
    """RTTM has no quoting, so white space in a name becomes underscores."""
    name = _word(name) or "recording"
    labels = {s.stream: _word(s.name or f"speaker{s.stream}") for s in speakers}
    turns = sorted((start, end, s.stream) for s in speakers for start, end in s.turns)
    lines = [
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {labels[stream]} <NA> <NA>\n"
        for start, end, stream in turns
    ]
    with private.create(folder / RTTM) as file:
        file.write("".join(lines).encode())


def _word(name: str) -> str:
    return printable(re.sub(r"\s", "_", name))
