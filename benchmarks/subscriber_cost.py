"""What a `Subscriber` costs: its import, and its share of a core on four live streams.

python -m benchmarks.subscriber_cost [--seconds 20]
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import soundfile as sf
import zmq

from benchmarks.paced import paced_daemon
from streambss import Subscriber
from streambss.demo import room

IMPORT = (
    "import time; start = time.perf_counter(); from streambss import Subscriber; "
    "print(time.perf_counter() - start)"
)


def import_s() -> float:
    runs = (subprocess.check_output([sys.executable, "-c", IMPORT]) for _ in range(9))
    return statistics.median(map(float, runs))


def count_blocking(subscriber: Subscriber) -> int:
    return sum(1 for _ in subscriber)


def count_asyncio(subscriber: Subscriber) -> int:
    async def count() -> int:
        return sum([1 async for _ in subscriber])

    return asyncio.run(count())


def count_plain(socket: zmq.Socket) -> int:
    """The least that any Python client does, as a measure of how fast the machine is just now."""
    messages = 0
    while json.loads(socket.recv_multipart()[1]).get("type") != "end":
        messages += 1
    return messages


def measure(name: str, count: Callable[[], int]) -> None:
    cpu, wall = time.process_time(), time.monotonic()  # ZeroMQ's thread included
    messages = count()
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    figures = {"core_pct": round(100 * cpu / wall, 2), "messages_per_s": round(messages / wall)}
    print(json.dumps({"client": name, **figures}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="for each client")
    length = round(parser.parse_args().seconds * room.RATE)
    print(json.dumps({"import_s": round(import_s(), 3)}))
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        sf.write(file.name, room.mix(room.speech(3))[:length], room.RATE)
        daemon = partial(paced_daemon, Path(file.name), "--speakers", "4")
        for name, count in (("blocking", count_blocking), ("asyncio", count_asyncio)):
            with daemon() as endpoint, Subscriber(endpoint) as subscriber:
                subscriber.receive()
                measure(name, partial(count, subscriber))
        with daemon() as endpoint, zmq.Context() as context, context.socket(zmq.SUB) as socket:
            socket.subscribe("")
            socket.connect(endpoint)
            socket.poll()
            measure("plain pyzmq", partial(count_plain, socket))


if __name__ == "__main__":
    main()
