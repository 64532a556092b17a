"""The methods that look ahead: a window at a time, joined into one stream per talker."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from itertools import compress
from pathlib import Path
from typing import IO

import numpy as np
from threadpoolctl import threadpool_limits

from streambss.audio.files import Recording
from streambss.batch import binaural, paper
from streambss.batch.bootstrap import PLAIN, Bootstrap
from streambss.batch.method import Job, Speaker
from streambss.batch.offline import echo
from streambss.batch.offline.auto import Auto
from streambss.batch.offline.people import Listener, Part, Person, with_streams
from streambss.batch.offline.places import Places
from streambss.batch.offline.seating import seated, whereabouts
from streambss.batch.offline.split import Splitter
from streambss.batch.offline.windows import Window, windows
from streambss.batch.results.directions import directions_file
from streambss.batch.results.tracks import Track, track_name
from streambss.dsp import Real
from streambss.dsp.whole import level
from streambss.errors import InputError
from streambss.live.separator import warm_up
from streambss.live.wiring import Wiring

log = logging.getLogger(__name__)

BOOTSTRAPPED: dict[str, Callable[[Bootstrap], Splitter]] = {
    "smm": lambda bootstrap: paper.splitter(partial(paper.smm, bootstrap=bootstrap)),
    **{name: partial(binaural.splitter, name) for name in binaural.FITS},
}
SPLITTERS: dict[str, Splitter] = {
    "iva": paper.splitter(paper.iva),
    "smm-iva": paper.splitter(paper.smm_iva),
    **{name: splitter(PLAIN) for name, splitter in BOOTSTRAPPED.items()},
}
MOST_STREAMS = 32  # without `--speakers`
FADE_S = 0.1  # from one window's filters to the next's


class Offline:
    """Each part's audio waits in a temporary file until it is known whose stream it is."""

    latency_ms: float | None = None

    def __init__(self, job: Job, recording: Recording) -> None:
        self._recording, self._method, self._bootstrap = recording, job.method, job.bootstrap
        self._settings = settings = job.config.separation
        wiring = Wiring.of(recording.channels, recording.rate, settings.speakers, job.config.array)
        if wiring.by_masks and job.method not in ("auto", *binaural.FITS):
            mics = len(wiring.microphones)
            raise InputError(
                f"with --method {job.method}, {wiring.streams} speakers need as many microphones,"
                f" and the input has {mics}; ask for {mics} or fewer, or use --method auto"
            )
        self._wiring, self._rate = wiring, wiring.rate
        self._most = settings.speakers or MOST_STREAMS
        self._listener: Listener = (
            Auto(wiring, settings, job.config.voices.path)
            if job.method == "auto"
            else Places(wiring, settings, self._splitter)
        )

    def prepare(self) -> None:
        warm_up()
        if self._method != "auto":
            _load_kernels(self._method if self._method in binaural.FITS else "smm-iva")

    def separate(self, folder: Path, advance: Callable[[float], None]) -> list[Speaker]:
        with tempfile.TemporaryFile(dir=folder) as spool, threadpool_limits(1):
            pieces = []
            for window in windows(self._recording, self._wiring):
                length = window.kept.stop - window.kept.start
                with _in_shares(advance, length / self._rate) as advance_share:
                    parts, audio = self._hear(window, advance_share)
                np.save(spool, audio)
                pieces.append((length, parts))
            people = self._people()
            speakers = seated(people, self._wiring.array.seats, self._most)
            spool.seek(0)
            files = [folder / speaker.file for speaker in speakers] or [folder / track_name(0)]
            self._write(files, self._streams(people, pieces, spool))
        if not (first := folder / track_name(0)).exists():  # an empty seat's
            self._write([first], iter(()))
        if self._wiring.array.positions_m:
            duration_s = self._recording.position / self._recording.rate
            with directions_file(folder) as write:
                for line in whereabouts(people, speakers, self._wiring.array.seats, duration_s):
                    write(*line)
        return sorted(speakers, key=lambda speaker: speaker.stream)

    def _splitter(self, advance: Callable[[float], None]) -> Splitter:
        if self._bootstrap.fits:
            return BOOTSTRAPPED[self._method](replace(self._bootstrap, advance=advance))
        return SPLITTERS[self._method]

    def _hear(self, window: Window, advance: Callable[[float], None]) -> tuple[list[Part], Real]:
        """The parts in a window and their audio; with none, the first microphone's."""
        heard, rate, kept = self._listener.hear(window, advance), self._rate, window.kept
        real = np.ones(len(heard.parts), bool)
        if window.played.any() and heard.parts:
            played = window.played[:, : heard.audio.shape[1]]
            real = ~echo.follows(heard.audio / level(window.heard), played / level(played), rate)
        parts = list(compress(heard.parts, real))
        for part, speaking in zip(parts, heard.speaking[real], strict=True):
            part.turns.mark(speaking[kept], window.start + kept.start, rate)
        audio = heard.audio[real] if parts else echo.cancel(window.heard[:1], window.played, rate)
        return parts, audio[:, kept.start : kept.stop + int(FADE_S * rate)]

    def _people(self) -> list[Person]:
        people, left_out = with_streams(self._listener.people(), self._most)
        if left_out:
            log.warning(
                "%s: %.1f s of speech found no stream and is left out; raise --speakers or omit it",
                self._recording.name,
                sum(person.turns.seconds for person in left_out),
            )
        return people

    def _streams(
        self, people: list[Person], pieces: list[tuple[int, list[Part]]], spool: IO[bytes]
    ) -> Iterator[Real]:
        """(streams, samples), piece by piece. If nobody was found, the microphone is passed on
        rather than lost."""
        fading, start = np.zeros((max(1, len(people)), 0), np.float32), 0
        for length, parts in pieces:
            audio = np.load(spool)
            if people:
                audio = np.stack([self._own(person, parts, audio, start) for person in people])
            streams, rise = audio[: len(fading)], np.linspace(0, 1, fading.shape[1])
            streams[:, : len(rise)] = streams[:, : len(rise)] * rise + fading * (1 - rise)
            fading, start = streams[:, length:], start + length
            yield streams[:, :length]

    def _own(self, person: Person, parts: list[Part], audio: Real, start: int) -> Real:
        """Their share of the `parts`' audio, which begins at that sample."""
        own = np.zeros(audio.shape[1], np.float32)
        for part in person.parts:
            if (whole := part.whole or part) in parts:
                edges = np.clip(np.multiply(part.span_s, self._rate) - start, 0, len(own))
                span = slice(*np.rint(edges).astype(int))
                own[span] += audio[parts.index(whole), span]
        return own

    def _write(self, files: list[Path], pieces: Iterator[Real]) -> None:
        with ExitStack() as stack:
            tracks = [
                stack.enter_context(closing(Track(file, self._rate, self._recording)))
                for file in files
            ]
            sample = 0
            for streams in pieces:
                for track, samples in zip(tracks, streams, strict=True):
                    track.write(sample, samples)
                sample += streams.shape[1]
            for track in tracks:
                track.finish()


@contextmanager
def _in_shares(
    advance: Callable[[float], None], seconds: float
) -> Iterator[Callable[[float], None]]:
    """Advances by shares of these seconds, and in the end by all that is left of them."""
    left = seconds

    def advance_share(share: float) -> None:
        nonlocal left
        left -= share * seconds
        advance(share * seconds)

    yield advance_share
    advance(left)


@cache
def _load_kernels(method: str) -> None:
    """A burst from one place takes a method through its kernels."""
    import_module("scipy.optimize")  # the only one that it may not reach
    burst = np.random.default_rng(0).standard_normal((2, 12000), np.float32)
    burst[:, 4000:8000] += 100 * burst[0, :4000]
    SPLITTERS[method](burst, 8000, 2, True)
