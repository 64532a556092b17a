"""The live engine's CPU against nara_wpe's online step, timed in the same run, and its memory.

python -m benchmarks.speed          # needs the yardstick's speech, and the `benchmarks` group

Each file runs in a process of its own, with all its threads counted and compilation left out.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import soundfile as sf

from benchmarks.apart import alone
from benchmarks.yardstick.scenes import add_options, scenes


def nara_step():
    """CPU seconds per second of audio: 6 channels, 10 taps, 513 bins, a step per 256 samples."""
    from nara_wpe.wpe import online_wpe_step
    from threadpoolctl import threadpool_limits

    rng = np.random.default_rng(0)
    frames = rng.standard_normal((14, 513, 12)).view(complex)
    state = np.stack([np.eye(60, dtype=complex)] * 513), np.zeros((513, 60, 6), complex)
    with threadpool_limits(1):
        began = time.process_time()
        for _ in range(125):
            _, *state = online_wpe_step(frames, np.ones(513), *state, 0.9999, 10, 3)
    return {"cpu": (time.process_time() - began) / 2}


def command(file, *options):
    """`streambss separate --method live`, by its own account."""
    with tempfile.TemporaryDirectory() as folder:
        words = sys.executable, "-m", "streambss", "separate", file, "-o", folder, *options
        subprocess.run([*words, "--method", "live"], check=True, capture_output=True)
        result = json.loads(Path(folder, "result.json").read_text())
    return {"cpu_s": result["cpu_seconds"], "audio_s": result["duration_s"]}


def blocks(file):
    """Block by block through the Python API, as the daemon does it, timing the learner apart."""
    from streambss.live.separator import Separator, warm_up

    warm_up()
    samples, rate = sf.read(file, dtype="float32")
    separator, began = Separator(samples.shape[1], rate, background=True), time.process_time()
    longest_s = 0
    for start in range(0, len(samples), rate // 125):
        separator.process(samples[start : start + rate // 125])
        if separator.learning_due:
            before = time.process_time()
            separator.learn()
            longest_s = max(longest_s, time.process_time() - before)
    figures = {"cpu_s": time.process_time() - began, "audio_s": len(samples) / rate}
    return figures | {"longest_step_ms": round(1000 * longest_s)}


def reshaped(source, target, mics, rate=16000, repeats=1, gain=1.0):
    """Evenly spaced microphones of a scene, with a little noise of their own."""
    from scipy import signal  # not in the measured processes, whose memory it would add to

    mix = sf.read(source, dtype="float32")[0]
    noise = 0.01 * mix.std() * np.random.default_rng(0).standard_normal((len(mix), mics))
    chosen = signal.resample_poly(mix[:, :: mix.shape[1] // mics] * gain + noise, rate, 16000)
    with sf.SoundFile(target, "w", rate, mics, "PCM_24") as file:
        for _ in range(repeats):
            file.write(chosen)
    return [target]


def cases(options, scratch):
    """Each one's name, function, files and settings."""

    def mixes(suite, count=None):
        return [scene.mix for scene in scenes(suite, options)[:count]]

    overlap = mixes("overlap")
    yield "overlap", command, overlap, []
    yield "overlap, 8 ms", command, overlap, ["--latency-ms", "8"]
    yield "overlap, light", command, overlap, ["--profile", "light"]
    if options.short:
        return
    yield "overlap, refined", command, overlap, ["--refined"]
    yield "overlap, Python, 8 ms at a time", blocks, overlap[:3], []
    for profile in "full", "light":
        long = reshaped(overlap[0], scratch, 6, repeats=10)
        yield f"ten times the length, {profile}", command, long, ["--profile", profile]
    yield "a quiet room", command, reshaped(overlap[0], scratch, 6, gain=0), []
    for suite in "solo", "meeting":
        yield suite, command, mixes(suite, 3), []
    (config := scratch.with_suffix(".yaml")).write_text("array: {playback_channels: [6]}")
    yield "echo", command, mixes("echo", 2), ["--config", config]
    for mics, rate in product((2, 4, 8, 16), (16000, 48000)):
        files = reshaped(mixes("wide", 1)[0], scratch, mics, rate)
        yield f"{mics} microphones at {rate // 1000} kHz", command, files, []
    yield "16 microphones at 48 kHz, light", command, files, ["--profile", "light"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--short", action="store_true", help="only the first three rows")
    options, rows, steps = parser.parse_args(), {}, [alone(nara_step)["cpu"]]
    with tempfile.TemporaryDirectory() as folder:
        for name, function, files, settings in cases(options, Path(folder, "mix.wav")):
            runs = [alone(function, file, *settings) for file in files]
            cpu = sum(run.pop("cpu_s") for run in runs) / sum(run.pop("audio_s") for run in runs)
            rows[name] = {"cpu": cpu} | {key: max(run[key] for run in runs) for key in runs[0]}
            if len(rows) % 4 == 1:
                steps.append(alone(nara_step)["cpu"])
    nara = np.median([*steps, alone(nara_step)["cpu"]])
    print(json.dumps({"case": "nara_wpe's online step", "cpu": round(nara, 3)}))
    for name, row in rows.items():
        ratio = {"cpu": round(row["cpu"], 4), "times_faster": round(nara / row["cpu"], 1)}
        print(json.dumps({"case": name, **row, **ratio}))


if __name__ == "__main__":
    main()
