"""Rendering scenes, once each, into a folder that keeps them."""

import argparse
import json
import os
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile as sf

from benchmarks.yardstick import still
from benchmarks.yardstick.lifelike import render as lifelike
from benchmarks.yardstick.suites import LIFELIKE, STILL, SUITES


@dataclass(frozen=True)
class Scene:
    """mix.wav has a channel per microphone. dry.wav has one per talker, aligned with the first
    arrival at the array. A still scene's early.wav has the first 50 ms of each one's response at
    microphone 0."""

    folder: Path

    @cached_property
    def facts(self) -> dict:
        return json.loads((self.folder / "scene.json").read_text())

    @property
    def mix(self) -> Path:
        return self.folder / "mix.wav"

    @property
    def rate(self) -> int:
        return sf.info(self.mix).samplerate

    @property
    def array(self) -> dict:
        """The `array` section of a configuration: only what cannot be done without."""
        suite = STILL.get(self.facts["suite"])
        return {"playback_channels": [suite.mics] if suite and suite.echo else []}

    def read(self, name: str = "mix") -> np.ndarray:
        """(channels, samples) of "mix", "dry" or "early"."""
        return sf.read(self.folder / f"{name}.wav", dtype="float32", always_2d=True)[0].T.copy()


def add_options(parser: argparse.ArgumentParser) -> None:
    """The options that `scenes` reads."""
    for name, meaning, default in [
        ("speech", "a folder of LibriSpeech", None),
        ("responses", "a folder of measured rooms", None),
        ("scenes", "where rendered scenes are kept", Path.home() / ".cache/streambss-scenes"),
    ]:
        variable = f"YARDSTICK_{name.upper()}"
        default = os.environ.get(variable, default)
        parser.add_argument(f"--{name}", type=Path, default=default, help=f"{meaning}; ${variable}")
    parser.add_argument("--count", type=int, help="scenes of each suite")
    parser.add_argument("--seed", type=int, default=7)


def scenes(name: str, options: argparse.Namespace, angle: int | None = None) -> list[Scene]:
    """`angle` fixes the maskers of a binaural suite."""
    if not options.speech:
        raise SystemExit("name a folder of LibriSpeech with --speech or $YARDSTICK_SPEECH")
    sources = zlib.crc32(os.fsencode(options.speech.resolve()))
    home = options.scenes / f"{sources:08x}-seed{options.seed}{f'-at{angle}' if angle else ''}"
    found = [Scene(home / f"{name}-{n:02d}") for n in range(options.count or SUITES[name].count)]
    for number, scene in enumerate(found):
        if not (scene.folder / "scene.json").exists():
            rng = np.random.default_rng([zlib.crc32(name.encode()), options.seed, number])
            if name in LIFELIKE:
                lifelike.render(name, rng, options.speech, scene.folder)
            else:
                still.render(name, rng, options.speech, options.responses, scene.folder, angle)
    return found
