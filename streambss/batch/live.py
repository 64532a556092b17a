"""`--method live`: the daemon's engine, run on the audio clock."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import compress, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from streambss.audio.files import Recording
from streambss.audio.recording import Clock
from streambss.batch.method import Job, Speaker
from streambss.batch.results.directions import directions_file
from streambss.batch.results.tracks import Track, track_name
from streambss.live.output import Output
from streambss.live.separator import Separator, warm_up

log = logging.getLogger(__name__)

NOTICE_S = 1.0  # within which a fault is announced


class Live:
    def __init__(self, job: Job, recording: Recording) -> None:
        self._recording, self._refined = recording, job.refined
        options: dict[str, Any] = job.config.engine_options() | {"utterances": job.refined}
        self._separator = Separator(recording.channels, recording.rate, **options)
        self._speakers = [Speaker(n, track_name(n)) for n in range(self._separator.streams)]
        self._names: dict[int, str | None] = {}  # by id
        self._faults: set[tuple[int, str]] = set()
        self.latency_ms: float | None = self._separator.latency_ms

    def prepare(self) -> None:
        warm_up()
        # Once glibc has freed a block this large, it reuses smaller ones and maps fewer afresh.
        np.empty(30 << 20, np.uint8)

    def separate(self, folder: Path, advance: Callable[[float], None]) -> list[Speaker]:
        separator, recording = self._separator, self._recording
        with ExitStack() as stack:
            tracks = [
                stack.enter_context(
                    closing(Track(folder / speaker.file, separator.rate, recording))
                )
                for speaker in self._speakers
            ]
            if separator.wiring.array.positions_m:
                self._locate = stack.enter_context(directions_file(folder))
            for samples in recording.chunks(recording.rate):
                self._take(separator.process(samples), tracks)
                advance(len(samples) / recording.rate)
            self._take(separator.flush(), tracks)
            recording.tell_clocks()
            kept = {0, *separator.used_streams}
            for speaker, track in zip(self._speakers, tracks, strict=True):
                if speaker.stream in kept:
                    track.finish()
        for speaker in self._speakers:
            names = {self._names.get(n) for n in speaker.speaker_ids}
            speaker.name = names.pop() if len(names) == 1 else None  # a shared stream is nobody's
            if speaker.stream not in kept:
                (folder / speaker.file).unlink()
            elif speaker.stream in separator.used_streams and not speaker.speaker_ids:
                log.info("%s holds someone who was heard too little for an id", speaker.file)
        return [speaker for speaker in self._speakers if speaker.speaker_ids]

    def _take(self, output: Output, tracks: list[Track]) -> None:
        if self._refined:
            for utterance in output.utterances:
                tracks[utterance.stream].add(utterance.sample, utterance.samples)
        else:
            for track, samples in zip(tracks, output.audio, strict=True):
                if samples.any():  # a stream that stays silent is never written
                    track.write(output.sample, samples)
        for report in output.directions:
            self._locate(report.sample / report.rate, report.sources)
        for event in output.events:
            if event.type in ("joined", "named"):
                self._names[event.details["speaker"]] = event.details["name"]
            if event.type == "joined":
                known = self._speakers[event.details["stream"]].speaker_ids
                if event.details["speaker"] not in known:
                    known.append(event.details["speaker"])
            elif event.type == "merged":
                gone, kept = event.details["speaker"], event.details["into"]
                for speaker in self._speakers:
                    ids = (kept if n == gone else n for n in speaker.speaker_ids)
                    speaker.speaker_ids = list(dict.fromkeys(ids))
            elif event.type == "channel_fault":
                self._mention(
                    event.details["channel"], event.details["fault"], event.sample / event.rate
                )
            elif event.type == "clock_drift":
                self._recording.clocks = [Clock(**clock) for clock in event.details["clocks"]]
            elif event.type == "channels_rotated":
                self._recording.tell_rotation(event.details["by"])
        start = output.sample
        for active, blocks in groupby(output.blocks, itemgetter(1)):
            end = start + sum(map(itemgetter(0), blocks))
            for speaker in compress(self._speakers, active):
                speaker.turns.add(start / output.rate, end / output.rate)
            start = end
        for stream, speaker in enumerate(self._speakers):
            if (label := self._separator.labels[stream]).speaker is not None:
                speaker.seat = label.seat
                speaker.azimuth_deg, speaker.elevation_deg = label.azimuth_deg, label.elevation_deg

    def _mention(self, channel: int, fault: str, time_s: float) -> None:
        """Not of a channel whose file has ended, or is yet to start."""
        span = [(time_s + step_s) * self._recording.rate for step_s in (-NOTICE_S, NOTICE_S)]
        if (channel, fault) not in self._faults and channel not in self._recording.absent(
            max(0, span[0]), span[1]
        ):
            self._faults.add((channel, fault))
            log.warning("%s: channel %d is faulty: %s", self._recording.name, channel, fault)
