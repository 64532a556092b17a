"""Separating a recording as `streambss separate` does, and reading back the files it writes."""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.yardstick.score import read_streams
from streambss.batch import runner
from streambss.batch.bootstrap import Bootstrap
from streambss.batch.method import Job
from streambss.batch.results.rttm import RTTM
from streambss.cli.options import separation
from streambss.config import load_config


@dataclass(frozen=True)
class Separated:
    streams: np.ndarray  # (streams, samples)
    result: dict  # result.json
    directions: list[dict] | None  # the lines of directions.jsonl, if it was written
    rttm: str

    @property
    def speaker_ids(self) -> set[int]:
        return {number for speaker in self.result["speakers"] for number in speaker["speaker_ids"]}


def add_method_options(parser: argparse.ArgumentParser) -> None:
    """The options that `separate` reads."""
    parser.add_argument("--method", default=Job.method)
    parser.add_argument("--speakers", type=int)
    parser.add_argument("--latency-ms", type=float)
    parser.add_argument("--dereverb", action=argparse.BooleanOptionalAction)
    parser.add_argument("--profile")
    parser.add_argument("--bootstrap", type=int, default=0, metavar="B")
    parser.add_argument("--refined", action="store_true")


def separate(recording: Path, options: argparse.Namespace, **array: object) -> Separated:
    """`array` is that section of the configuration."""
    overrides = separation(options.speakers, options.latency_ms, options.dereverb, options.profile)
    config = load_config(None, overrides | {f"array.{key}": v for key, v in array.items()})
    with tempfile.TemporaryDirectory() as folder:
        job = Job(
            (recording,),
            Path(folder),
            config,
            options.method,
            options.refined,
            bootstrap=Bootstrap(options.bootstrap),
        )
        result, file = runner.run(job), job.folder / "directions.jsonl"
        rows = list(map(json.loads, file.read_text().splitlines())) if file.exists() else None
        return Separated(read_streams(job.folder), result, rows, (job.folder / RTTM).read_text())
