"""Turns what the tap holds into the page's messages."""

from base64 import b64encode
from collections import deque
from typing import Any, TypeVar

import numpy as np

from streambss import wire
from streambss.daemon.dashboard.spectrogram import BANDS, Spectrogram
from streambss.daemon.dashboard.tap import Tap
from streambss.daemon.dashboard.tracks import Tracks
from streambss.dsp import TINY, Real
from streambss.live.output import Output
from streambss.live.wiring import Wiring

MOMENTS = ("speech_start", "speech_end", "gap", "merged", "named")  # the timeline's
HISTORY = 5000  # of them, for a page that opens later

Message = dict[str, Any]
T = TypeVar("T")


class Feed:
    def __init__(self, tap: Tap) -> None:
        self._tap = tap
        self._history: deque[Message] = deque(maxlen=HISTORY)
        self._status: dict[str, Any] = {}
        self._tracks: Tracks | None = None
        self._spectrogram: Spectrogram | None = None
        self._signals: Real | None = None

    def greeting(self) -> Message:
        return {"moments": list(self._history), **self._state()}

    def tick(self) -> Message:
        """What is new since the last call."""
        tap, message, self._signals = self._tap, {}, None
        if moments := [_moment(event) for event in _drain(tap.events) if event.type in MOMENTS]:
            self._history.extend(moments)
            message["moments"] = moments
        if tap.status is not self._status:
            self._status = tap.status
            message |= self._state()
        return message | (self._picture(tap.wiring) if tap.wiring else {})

    def sound(self, track: int) -> Message:
        """The last tick's samples of that track, then those of the microphone."""
        if self._signals is None or track >= len(self._signals):
            return {}
        return {"sound": b64encode(wire.to_pcm(self._signals[[track, 0]], "f32le")).decode()}

    def _state(self) -> Message:
        state: Message = {"status": self._status} if self._status else {}
        if wiring := self._tap.wiring:
            state["now_s"] = self._tap.sample / wiring.rate
            state["array"] = {
                "rate": wiring.rate,
                "microphones": wiring.microphones,
                "reference": self._reference(wiring),
                "playback": wiring.playback,
                "positions_m": wiring.array.positions_m,
                "seats": list(wiring.array.seats.items()),
            }
        return state

    def _reference(self, wiring: Wiring) -> int:
        """The microphone to show: the first that works."""
        return min(wiring.microphones, key=lambda mic: mic in self._status.get("faults", ()))

    def _picture(self, wiring: Wiring) -> Message:
        items = _drain(self._tap.audio)
        self._tracks = self._tracks or Tracks(wiring.rate)
        self._signals = signals = self._tracks.join(items, self._reference(wiring))
        if signals is None:
            return {}
        if not self._spectrogram or self._spectrogram.tracks != len(signals):
            self._spectrogram = Spectrogram(len(signals), wiring.rate)
        last = next(item for item in reversed(items) if isinstance(item, Output))
        _, active, labels = last.blocks[-1]
        levels_db = 10 * np.log10(signals.var(axis=1, dtype=np.float64) + TINY)
        return {
            "now_s": (last.sample + last.audio.shape[1]) / last.rate,
            "streams": [
                label.fields() | {"active": bool(on)}
                for label, on in zip(labels, active, strict=True)
            ],
            "levels_db": levels_db.round(1).tolist(),
            "bands": BANDS,
            "pixels": b64encode(self._spectrogram.process(signals).tobytes()).decode(),
        }


def _moment(event: wire.Event) -> Message:
    return {"type": event.type, "at_s": event.sample / event.rate, **event.details}


def _drain(queue: deque[T]) -> list[T]:
    return [queue.popleft() for _ in range(len(queue))]
