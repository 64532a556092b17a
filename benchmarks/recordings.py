"""The CPU and memory of the methods for recordings, against microphones, rate and length.

python -m benchmarks.recordings     # needs the yardstick's speech, and the `benchmarks` group

Each row runs in a process of its own. `times_first` is its cost per second of audio against the
first row's, and the SDR shows what the cost buys.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

import streambss
from benchmarks.apart import alone
from benchmarks.yardstick.scenes import Scene, add_options, scenes
from benchmarks.yardstick.score import read_streams, score, summarise
from streambss.batch import runner
from streambss.batch.method import Job
from streambss.config import Config

WAYS = ["auto", "python", "smm", "iva", "smm-iva"]  # "python" is `streambss.separate`, with `auto`
# Microphones, rate, and length in scenes of about 30 s.
SHAPES = [
    (4, 16000, 1),
    (2, 16000, 1),
    (8, 16000, 1),
    (16, 16000, 1),
    (4, 48000, 1),
    (16, 48000, 1),
    (4, 16000, 0.125),
    (4, 16000, 5),
]


def write(scene: Scene, file: Path, mics: int, rate: int, length: float) -> float:
    """Evenly spaced microphones of the scene's ring. Returns the seconds."""
    mix = scene.read()
    mix = signal.resample_poly(mix[:: len(mix) // mics].T, rate, scene.rate)
    sf.write(file, np.resize(mix, (int(length * len(mix)), mics)), rate, "PCM_24")
    return sf.info(file).duration


def separate(file: Path, way: str, folder: Path) -> dict:
    if way != "python":
        return {"cpu_s": runner.run(Job((file,), folder, Config(), way))["cpu_seconds"]}
    samples, rate = sf.read(file, dtype="float32")
    streambss.separate(samples[: 3 * rate], rate)  # loads the kernels
    began = time.process_time()
    streambss.separate(samples, rate)
    return {"cpu_s": time.process_time() - began}


def measure(scene: Scene, way: str, mics: int, rate: int, length: float) -> dict:
    with tempfile.TemporaryDirectory() as name:
        file, folder = Path(name, "mix.wav"), Path(name, "out")
        seconds = write(scene, file, mics, rate, length)
        figures = alone(separate, file, way, folder)
        row = {"way": way, "mics": mics, "rate": rate, "seconds": round(seconds)}
        row |= {"cpu": round(figures["cpu_s"] / seconds, 4), "peak_mb": figures["peak_mb"]}
        if length >= 1 and way != "python":
            streams = signal.resample_poly(read_streams(folder), scene.rate, rate, axis=1)
            row["sdr"] = summarise([score(scene, streams)])["sdr"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--ways", nargs="+", default=WAYS, choices=WAYS)
    options = parser.parse_args()
    scene, first = scenes("wide", options)[0], None
    for way in options.ways:
        for shape in SHAPES:
            row = measure(scene, way, *shape)
            first = first or row["cpu"]
            print(json.dumps(row | {"times_first": round(row["cpu"] / first, 2)}), flush=True)


if __name__ == "__main__":
    main()
