"""directions.jsonl: where everyone is, ten times a second."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streambss import private
from streambss.wire import to_json

Write = Callable[[float, list[dict[str, Any]]], object]  # the time, and the sources then


@contextmanager
def directions_file(folder: Path) -> Iterator[Write]:
    with private.create(folder / "directions.jsonl") as file:
        yield lambda time_s, sources: file.write(
            to_json({"time_s": round(time_s, 6), "sources": sources}).encode() + b"\n"
        )
