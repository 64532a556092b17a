"""Lost blocks, added latency and CPU, through PortAudio and with many subscribers. Linux only.

    python -m benchmarks.capture --minutes 20 --subscribers 20 [options of `streambss run`]

Added latency is a frame's arrival, minus its `time`, minus the algorithmic latency. `time` follows
PortAudio's promptest deliveries, so a constant delay inside the sound server is not included.
"""

import argparse
import json
import os
import time
from array import array
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import soundfile as sf
import zmq
from scipy.signal import resample_poly

from benchmarks import rig
from streambss.demo import room
from tests.support import capture_process

SETTLE_S = 3  # for the subscribers to connect


def subscribe(endpoint, start, stop):
    """Each frame's age on arrival, the frames missing, and the last status."""
    ages_s, lost, status, next_seq = array("f"), 0, None, {}
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo = 10_000
        socket.subscribe(b"audio/")
        socket.subscribe(b"status/")
        socket.connect(endpoint)
        while True:
            topic, text, _ = socket.recv(), socket.recv(), socket.recv()
            now, header = time.time(), json.loads(text)
            if now > stop + 0.1:  # the others may still be measuring, and leaving takes CPU
                return np.array(ages_s), lost, status
            if topic == b"status/":
                status = header
            elif start < now < stop:
                ages_s.append(now - header["time"])
                lost += header["seq"] - next_seq.get(topic, header["seq"])
                next_seq[topic] = header["seq"] + 1


def usage(pid):
    """CPU seconds and resident MB."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu_s = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return cpu_s, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--subscribers", type=int, default=20)
    parser.add_argument("--rate", type=int, default=16000)
    options, run_options = parser.parse_known_args()
    with (
        rig.sound_server(options.rate) as server,
        rig.daemon(server, *run_options) as daemon,
        ProcessPoolExecutor(options.subscribers, get_context("fork")) as pool,
    ):
        endpoint, path = rig.endpoint_of(server), server.folder / "mix.wav"
        mix = resample_poly(room.mix(room.speech()), options.rate, room.RATE)
        sf.write(path, mix, options.rate)
        rig.wait_until_ready(server)
        start = time.time() + SETTLE_S
        stop = start + 60 * options.minutes
        jobs = [pool.submit(subscribe, endpoint, start, stop) for _ in range(options.subscribers)]
        time.sleep(max(0, start - time.time()))
        pids = {"daemon": daemon.pid, "capture process": capture_process(daemon.pid)}
        before = {name: usage(pid) for name, pid in pids.items()}
        while time.time() < stop:
            with server.play(path) as player:
                while player.poll() is None and time.time() < stop:
                    time.sleep(0.2)
                player.terminate()
        after = {name: usage(pid) for name, pid in pids.items()}
        ages_s, lost, statuses = zip(*(job.result() for job in jobs), strict=True)

    added_ms = 1000 * np.concatenate(ages_s) - statuses[0]["latency_ms"]
    print(f"{options.minutes:g} minutes, {options.subscribers} subscribers, {options.rate} Hz")
    print(f"frames received {len(added_ms)}, lost {sum(lost)}; input {statuses[0]['losses']}")
    for percent in (50, 99, 99.9, 100):
        print(f"added latency, percentile {percent:<4}: {np.percentile(added_ms, percent):6.2f} ms")
    for name in pids:
        share = (after[name][0] - before[name][0]) / (stop - start)
        print(f"{name}: {share:.1%} of a core, {after[name][1]:.0f} MB")


if __name__ == "__main__":
    main()
