"""Drives a recogniser: retries, counts what is dropped, and puts the lines in order."""

import heapq
import logging
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from operator import attrgetter

import numpy as np

from streambss.clients.subscriber import Subscriber
from streambss.clients.transcription.backlog import Backlog
from streambss.clients.transcription.clip import Clip, Line, Merges, clips
from streambss.clients.transcription.order import LATEST_S, Order
from streambss.clients.transcription.recogniser import Recogniser, Unavailable
from streambss.clients.transcription.window import windows
from streambss.wire import Event, Message

log = logging.getLogger(__name__)

PEAK = 0.5  # arrays are often 30 dB quieter than recognisers expect
SILENT = 1e-6  # a peak under this is not worth amplifying
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 4.0


class Transcriber:
    def __init__(self, recognise: Recogniser, *, retry_s: float) -> None:
        self.dropped = 0  # utterances
        self._recognise, self._retry_s = recognise, retry_s

    def of_talkers(
        self, talkers: Iterable[Iterable[Message]], advance: Callable[[float], None]
    ) -> Iterator[Line]:
        """In order of time, from each talker's utterances, telling `advance` of the seconds heard.
        Raises `Unavailable` rather than drop anything."""

        def lines(own: Iterator[Clip]) -> Iterator[Line]:
            for window in windows(own) if self._recognise.times_words else ([c] for c in own):
                heard = self._lines(window)
                advance(sum(clip.seconds for clip in window))
                yield from heard

        return heapq.merge(*(lines(clips(own)) for own in talkers), key=attrgetter("start_s"))

    def all_of(self, messages: Iterable[Message]) -> Iterator[Line]:
        """The lines of `live` in order of time, from a source that can wait. Raises `Unavailable`
        rather than drop anything."""
        order, merges = Order(), Merges()
        for clip in clips(messages, merges):
            order.hold(self._lines([clip]))
            yield from merges.follow(order.release(clip.line.end_s - LATEST_S))
        yield from merges.follow(order.release())

    def live(
        self, subscriber: Subscriber, *, queue_s: float, in_order: bool = False
    ) -> Generator[Line, None, None]:
        """For a source that cannot wait. With `in_order`, a line waits for any utterance that may
        have begun before it. Close the iterator before the subscriber."""
        order, latest_s = Order(), LATEST_S if in_order else None
        merges = Merges()
        backlog = Backlog(
            clips(self._noting_losses(subscriber), merges),
            queue_s,
            lambda _: self._drop(1, "the recogniser did not get to it"),
        )
        try:
            for window in backlog:
                try:
                    order.hold(self._lines(window))
                except Unavailable:
                    self._drop(len(window), "the recogniser kept failing")
                    if backlog.ended:
                        raise
                yield from merges.follow(order.release(backlog.taken_until_s(latest_s)))
        except (Exception, KeyboardInterrupt):
            yield from merges.follow(order.release())
            raise
        else:
            yield from merges.follow(order.release())
        finally:
            subscriber.stop()
            backlog.close()

    def _lines(self, window: list[Clip]) -> list[Line]:
        loud = [
            replace(clip, samples=clip.samples * np.float32(PEAK / peak))
            for clip in window
            if (peak := np.abs(clip.samples).max(initial=0)) >= SILENT
        ]
        heard = self._hear(loud) if loud else []
        return [replace(line, text=text) for line in heard if (text := _one_line(line.text))]

    def _hear(self, window: list[Clip]) -> list[Line]:
        deadline, pause_s = time.monotonic() + self._retry_s, FIRST_RETRY_S
        while True:
            try:
                return self._recognise(window)
            except Unavailable as error:
                if time.monotonic() >= deadline:
                    raise Unavailable(f"{error}; check the server and its address") from None
                if pause_s == FIRST_RETRY_S:
                    log.warning("%s; trying again for %g s", error, self._retry_s)
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, LONGEST_RETRY_S)

    def _noting_losses(self, messages: Iterable[Message]) -> Iterator[Message]:
        for message in messages:
            match message:
                case Event(type="lost", details=lost) if lost["topic"].startswith("utterance/"):
                    self._drop(lost["messages"], "it never arrived")
            yield message

    def _drop(self, utterances: int, cause: str) -> None:
        self.dropped += utterances
        log.warning("dropped speech: %s (utterances dropped so far: %d)", cause, self.dropped)


def _one_line(text: str) -> str:
    """Control characters could steer a terminal, and line breaks forge a subtitle."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
