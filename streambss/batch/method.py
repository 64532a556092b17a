"""What a way of separating a recording is given, and what it reports."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from streambss.audio.files import STDIN, Recording
from streambss.batch.bootstrap import PLAIN, Bootstrap
from streambss.batch.turns import Turns
from streambss.config import Config
from streambss.voices.store import Store


@dataclass(frozen=True)
class Job:
    """One recording to separate. Plain data, so that it can be sent to another process."""

    inputs: tuple[Path, ...]  # several are the microphones of one recording
    folder: Path
    config: Config
    method: str = "auto"
    refined: bool = False
    raw: str | None = None
    overwrite: bool = False
    plot: bool = False
    bootstrap: Bootstrap = PLAIN

    def fingerprint(self) -> str:
        """The same for as long as the inputs are untouched and the options give the same files."""
        stats = [(path.name, path.stat()) for path in self.inputs if path != STDIN]
        files = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
        settings = self.config.model_dump_json(include={"array", "separation"})
        facts = files, settings, self.method, self.refined, self.raw, self.plot
        drawn = (self.bootstrap.fits, self.bootstrap.seed) if self.bootstrap.fits else ()
        enrolled = tuple(Store(self.config.voices.path).stamp())
        return hashlib.sha256(ascii(facts + drawn + enrolled).encode()).hexdigest()[:16]


@dataclass
class Speaker:
    """One entry of result.json's `speakers`: a stream that held someone."""

    stream: int
    file: str
    speaker_ids: list[int] = field(default_factory=list)
    seat: str | None = None
    azimuth_deg: float | None = None
    elevation_deg: float | None = None
    turns: Turns = field(default_factory=Turns)
    name: str | None = None

    def entry(self) -> dict[str, Any]:
        """The turns themselves go into the RTTM file."""
        entry = {name: value for name, value in vars(self).items() if name != "turns"}
        return entry | {"speech_s": round(self.turns.seconds, 3)}


class Method(Protocol):
    latency_ms: float | None

    def __init__(self, job: Job, recording: Recording) -> None:
        """Raises InputError, quickly, if the two do not suit it."""

    def prepare(self) -> None:
        """Compile. This is not counted as the cost of separating."""

    def separate(self, folder: Path, advance: Callable[[float], None]) -> list[Speaker]:
        """Write the speakers' files, telling `advance` of the seconds of audio just done."""
