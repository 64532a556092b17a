"""The paced daemon's CPU with one subscriber, against nara_wpe's online step. Linux only.

    python -m benchmarks.daemon_cost [--seconds 40] [CASE ...]

A case is `floor`, or SOUND-MICROPHONES-KHZ with `-8ms`, `-light` or `-device` after it. The floor
is a loop that only sleeps and sends as many messages. Costs are in ms per second, by thread.
"""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import soundfile as sf
import zmq
from scipy.signal import resample_poly

from benchmarks import rig
from benchmarks.apart import alone
from benchmarks.paced import paced_process
from benchmarks.speed import nara_step
from benchmarks.yardstick.scenes import add_options, scenes
from tests.support import capture_process

CASES = ["floor", "speech-6-16", "quiet-6-16", "speech-6-16-8ms", "speech-6-16-light"]
CASES += ["speech-6-16-device", "quiet-6-16-device"]
CASES += [f"speech-{mics}-{khz}" for khz in (16, 48) for mics in (2, 4, 8, 16)] + ["quiet-16-48"]


def write(path, sound, mics, rate, options):
    """The yardstick's two talkers at once, or only the microphones' own noise."""
    mix = sf.read(scenes("overlap" if mics == 6 else "wide", options)[0].mix)[0]
    mix = np.resize(mix, (round((options.seconds + 5) * 16000), mix.shape[1]))
    mix = mix[:, :: mix.shape[1] // mics]
    if sound == "quiet":
        mix = 1e-3 * np.random.default_rng(0).standard_normal(mix.shape)
    sf.write(path, resample_poly(mix, rate, 16000), rate)


def send_only(endpoint):
    socket, due = zmq.Context().socket(zmq.PUB), time.monotonic()
    socket.bind(endpoint)
    while True:
        due += 0.008
        time.sleep(max(0, due - time.monotonic()))
        for _ in range(4):
            socket.send(b"audio/0/", 2)
            socket.send(bytes(220), 2)
            socket.send(bytes(512))


@contextmanager
def running(case, options):
    """The endpoint, and the process that publishes there."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        if case == "floor":
            endpoint = f"ipc://{folder}/streams.sock"
            process = get_context("fork").Process(target=send_only, args=[endpoint])
            process.start()
            stack.callback(process.kill)
            yield endpoint, process.pid
            return
        sound, mics, khz, *more = case.split("-")
        path, rate = Path(folder, "mix.wav"), 1000 * int(khz)
        write(path, sound, int(mics), rate, options)
        arguments = ["--latency-ms", "8"] * ("8ms" in more) + ["--profile", "light"] * (
            "light" in more
        )
        if "device" in more:
            server = stack.enter_context(rig.sound_server(rate))
            daemon = stack.enter_context(rig.daemon(server, *arguments))
            rig.wait_until_ready(server)
            stack.callback(stack.enter_context(server.play(path)).terminate)
            yield rig.endpoint_of(server), daemon.pid
        else:
            yield stack.enter_context(paced_process(path, *arguments))


def threads_s(pid):
    spent = Counter()
    for task in Path(f"/proc/{pid}/task").iterdir():
        zeromq = (task / "comm").read_text().startswith("ZMQ")
        name = "audio" if task.name == str(pid) else "zeromq" if zeromq else "learner"
        spent[name] += int((task / "schedstat").read_text().split()[0]) / 1e9
    return spent


def measure(case, options):
    def spent_s():
        capture = threads_s(capture_process(pid)).total() if "device" in case else 0
        return threads_s(pid) + Counter(capture=capture)

    with (
        running(case, options) as (endpoint, pid),
        zmq.Context() as context,
        context.socket(zmq.SUB) as socket,
    ):
        socket.rcvtimeo = 300_000
        for topic in ("audio/", "event/", "status/"):
            socket.subscribe(topic)
        socket.connect(endpoint)
        while not socket.recv().startswith(b"audio/"):
            pass
        before, began = spent_s(), time.monotonic()
        while (seconds := time.monotonic() - began) < options.seconds:
            socket.recv()
        costs = {name: 1000 * s / seconds for name, s in (spent_s() - before).items()}
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return costs | {"all": sum(costs.values()), "mb": pages * os.sysconf("SC_PAGE_SIZE") / 1e6}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--seconds", type=float, default=40)
    add_options(parser)
    parser.set_defaults(count=1)
    options = parser.parse_args()
    nara = 1000 * alone(nara_step)["cpu"]
    print(json.dumps({"case": "nara_wpe's online step", "all": round(nara)}), flush=True)
    for case in options.cases:
        row = measure(case, options)
        row["times_faster"] = nara / row["all"]
        print(json.dumps({"case": case} | {k: round(v, 1) for k, v in row.items()}), flush=True)


if __name__ == "__main__":
    main()
