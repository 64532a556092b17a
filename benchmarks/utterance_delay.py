"""How long after its last audible sample an utterance reaches a subscriber of the paced daemon.

python -m benchmarks.utterance_delay scenes/*/meeting-*/mix.wav
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.paced import paced_daemon
from streambss import Subscriber
from streambss.wire import Utterance

AUDIBLE = 10 ** (-25 / 20)  # of the utterance's peak


def delays_s(recording: Path) -> Iterator[float]:
    with paced_daemon(recording) as endpoint, Subscriber(endpoint, kinds=[Utterance]) as subscriber:
        for message in subscriber:
            if isinstance(message, Utterance):
                size = np.abs(message.samples)
                spoken_s = np.flatnonzero(size >= AUDIBLE * size.max())[-1] / message.rate
                yield time.time() - message.time - spoken_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", type=Path, nargs="+")
    delays = [delay for path in parser.parse_args().recordings for delay in delays_s(path)]
    figures = np.percentile(delays, [50, 95, 100]).round(2).tolist()
    summary = dict(zip(("median_s", "p95_s", "max_s"), figures, strict=True))
    print(json.dumps({"utterances": len(delays), **summary}))


if __name__ == "__main__":
    main()
