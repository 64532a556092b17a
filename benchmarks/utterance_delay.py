"""How long after its last audible sample an utterance is handed to the recogniser.

    python -m benchmarks.utterance_delay scenes/*/meeting-*/mix.wav [--model base]

Without a model the recogniser is always free. With one, waiting for it to finish counts too.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.paced import paced_daemon
from streambss import Subscriber
from streambss.clients.transcription.recogniser import Recogniser
from streambss.clients.transcription.transcriber import Transcriber
from streambss.wire import Message, Utterance

AUDIBLE = 10 ** (-25 / 20)  # of the utterance's peak


class ClockedSubscriber(Subscriber):
    origin = 0.0  # Unix time of sample 0

    def __iter__(self) -> Iterator[Message]:
        for message in super().__iter__():
            if isinstance(message, Utterance):
                self.origin = message.time - message.sample / message.rate
            yield message


def delays_s(recording: Path, recogniser: Recogniser | None) -> Iterator[float]:
    def stamp(samples: np.ndarray, rate: int) -> str:
        """The time now, plus the quiet tail, so that the delay counts from the end of speech."""
        now = time.time()
        if recogniser:
            recogniser(samples, rate)
        tail = np.argmax(np.abs(samples[::-1]) > AUDIBLE * np.abs(samples).max())
        return str(now + tail / rate)

    with (
        paced_daemon(recording) as endpoint,
        ClockedSubscriber(endpoint, kinds=[Utterance]) as subscriber,
    ):
        for line in Transcriber(stamp, retry_s=0).live(subscriber, queue_s=120):
            yield float(line.text) - subscriber.origin - line.end_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--model")
    args = parser.parse_args()
    recogniser = None
    if args.model:
        from streambss.clients.transcription.whisper import Whisper

        recogniser = Whisper(args.model)
    delays = [delay for path in args.recordings for delay in delays_s(path, recogniser)]
    figures = np.percentile(delays, [50, 95, 100]).round(2).tolist()
    summary = dict(zip(("median_s", "p95_s", "max_s"), figures, strict=True))
    print(json.dumps({"utterances": len(delays), **summary}))


if __name__ == "__main__":
    main()
