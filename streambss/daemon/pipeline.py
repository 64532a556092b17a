"""One engine at work: chunks in, messages out, with its learner beside it."""

import logging
import time

from streambss.audio.recording import Clock
from streambss.audio.source import Chunk, Source
from streambss.config import Config
from streambss.daemon.dashboard.tap import Tap
from streambss.daemon.learner import LearnerThread
from streambss.daemon.monitor import Monitor
from streambss.daemon.publisher import Publisher
from streambss.daemon.state import StateFile
from streambss.live.output import Output
from streambss.live.separator import Separator
from streambss.wire import Event

log = logging.getLogger(__name__)

LOG_LEVELS = {
    "speech_start": logging.DEBUG,
    "speech_end": logging.DEBUG,
    "gap": logging.WARNING,
}


class Pipeline:
    """Creating one checks the configuration against the source, and changes nothing yet."""

    def __init__(
        self, config: Config, source: Source, publisher: Publisher, monitor: Monitor, tap: Tap
    ):
        assert source.shape
        self.separator = Separator(
            *source.shape, **config.engine_options(), background=source.real_time
        )
        self.learner: LearnerThread | None = None
        self.sample = 0  # the next to be published
        self._source, self._publisher, self._monitor = source, publisher, monitor
        self._tap = tap
        self._channels, self._input_rate = source.shape
        self._position = 0  # the next to be captured, at the input's rate
        self._block_s = self.separator.block / self.separator.rate
        self._moved = False
        key = source.state_key if config.state.enabled else None
        self._state = StateFile(config.state, key) if key else None

    def start(self, previous: "Pipeline | None" = None) -> None:
        """Begin from the saved state, or take over from a pipeline that has been finished."""
        separator, self._tap.wiring = self.separator, self.separator.wiring
        if previous:
            if previous.learner and previous.learner.is_alive():  # stuck, and may yet change it
                separator.restore(previous.separator.people(), whole=False, unbroken=True)
            else:
                separator.restore(previous.separator.state(), whole=False, unbroken=True)
            self._position = -(-previous.sample * self._input_rate // separator.rate)
            self.sample = previous.sample
            separator.skip(self._position)
        elif self._state:
            self._state.load(separator)
        shape = f"{self._channels} channels at {self._input_rate} Hz"
        log.info("separating %s (%s) into %d streams", self._source.name, shape, separator.streams)
        if self._source.real_time:
            self.learner = LearnerThread(separator, self._state)
            self.learner.start()
        # At an odd ratio of rates, blocks drift against the engine's; half blocks halve the wait.
        share = 2 if self._input_rate % separator.rate else 1
        self._source.start(round(self._block_s * self._input_rate / share))

    def process(self, chunk: Chunk) -> None:
        began, separator, monitor = time.time(), self.separator, self._monitor
        self._position += chunk.lost or 0
        self._publisher.origin = chunk.time - self._position / self._input_rate
        if chunk.lost is not None:
            monitor.gaps += 1
            monitor.lost_s += chunk.lost / self._input_rate
            self._publish(separator.skip(chunk.lost))
        self._tap.captured(self._position, self._input_rate, chunk.samples)
        self._publish(separator.process(chunk.samples))
        self._position += len(chunk.samples)
        ended = time.time()
        monitor.busy_s += max(0.0, ended - began)
        if self.learner:
            late_s = ended - chunk.time - len(chunk.samples) / self._input_rate
            monitor.deadline_misses += late_s > self._block_s
            if separator.learning_due:
                self.learner.wake()

    def finish(self) -> None:
        """Save the state and publish what the engine still holds."""
        if self.learner:
            self.learner.stop()
            self._monitor.earlier_restarts += self.learner.restarts
            if self.learner.is_alive():
                return
        self._publish(self.separator.flush())

    def _publish(self, output: Output) -> None:
        self._publisher.send_audio(output)
        self._tap.published(output)
        self.sample = output.sample + output.audio.shape[1]
        for event in output.events:
            self._publisher.send(event)
            self._notice(event)
        for message in (*output.directions, *output.utterances):
            self._publisher.send(message)

    def _notice(self, event: Event) -> None:
        details = " ".join(f"{k}={v}" for k, v in event.details.items() if v is not None)
        if event.type == "clock_drift":
            clocks = [f"{Clock(**clock)}, and is corrected" for clock in event.details["clocks"]]
            details = f"({'; '.join(clocks) or 'there is one clock after all'})"
        log.log(LOG_LEVELS.get(event.type, logging.INFO), "%s %s", event.type, details)
        if event.type in ("channel_fault", "channel_ok"):
            # Mostly copies: a mono or stereo source that a sound server has spread over the array.
            copies = list(self.separator.faults.values()).count("duplicate")
            was_moved, self._moved = self._moved, 2 * copies >= self._channels
            if self._moved and not was_moved:
                self._source.suspect()
