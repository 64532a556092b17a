"""Lines as a coloured transcript, JSON Lines or subtitles, each printed as soon as it is known."""

import html
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import groupby
from typing import TextIO

from rich.console import Console
from rich.text import Text

from streambss.clients.palette import colour
from streambss.clients.transcription.clip import Line

SUBTITLES = ("srt", "vtt")
SHORTEST_CUE_S = 0.1
# SubRip has no escapes, and players obey <tags> and {\overrides}.
_SRT_LOOKALIKES = str.maketrans("<>{}", "\u2039\u203a()")


def write(lines: Iterable[Line], format: str, out: TextIO, recording: str | None = None) -> None:
    """Text and JSON Lines name the `recording`, if it is one of several."""
    console = Console(file=out, soft_wrap=not out.isatty())
    if format == "vtt":
        print("WEBVTT\n", file=out, flush=True)
    elif format == "text" and recording:
        print(f"==> {recording} <==", file=out, flush=True)
    for number, line in enumerate(_cues(lines) if format in SUBTITLES else lines, 1):
        name = " ".join((line.name or line.seat or "").split())
        name = name or f"Speaker {'?' if line.speaker is None else line.speaker}"
        match format:
            case "jsonl":
                named = {"recording": recording} if recording else {}
                entry = json.dumps(named | asdict(line), ensure_ascii=False)
            case "srt":
                words = f"{name}: {line.text}".translate(_SRT_LOOKALIKES)
                entry = f"{number}\n{_span(line, ',')}\n{words}\n"
            case "vtt":
                voice, words = html.escape(name, False), html.escape(line.text, False)
                entry = f"{_span(line, '.')}\n<v {voice}>{words}\n"
            case _:
                clock, style = _clock(line.start_s).partition(".")[0], colour(line.speaker)
                text = Text.assemble((clock, "dim"), " ", (name, style), ": ", line.text)
                with console.capture() as coloured:  # `out` may print above a progress bar
                    console.print(text, end="")
                entry = coloured.get()
        print(entry, file=out, flush=True)


def paragraphs(lines: Iterable[Line]) -> Iterator[Line]:
    """Joins consecutive lines that are known to be one person's."""
    for _, group in groupby(lines, lambda line: line if line.speaker is None else line.speaker):
        own = list(group)
        yield replace(own[0], end_s=own[-1].end_s, text=" ".join(line.text for line in own))


def _cues(lines: Iterable[Line]) -> Iterator[Line]:
    """No cue may start before the one above it, so one that came too late is shown later."""
    start_s = 0.0
    for line in lines:
        start_s = max(start_s, line.start_s)
        end_s = start_s + max(line.end_s - line.start_s, SHORTEST_CUE_S)
        yield replace(line, start_s=start_s, end_s=end_s)


def _clock(seconds: float) -> str:
    minutes, ms = divmod(max(0, round(1000 * seconds)), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{ms / 1000:06.3f}"


def _span(line: Line, point: str) -> str:
    return f"{_clock(line.start_s)} --> {_clock(line.end_s)}".replace(".", point)
